"""Runs the cells of a sweep that are due. Any number of processes may do so at once."""

import gc
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...artifacts.storage.files import sole_writer
from ...artifacts.storage.record import Origin, digest_of
from ...core.errors import Busy, CaptError, InputError, StoppedEarly, counted, listing
from ...core.metrics.scorer import check_can_run
from ...core.progress import QUIET, Progress
from ..engine.catalog import Stage, wanted_origin
from ..engine.dependencies import stages_before
from ..engine.freshness import Verdict, assess
from ..engine.running import refusal, run_stage
from ..runner import status
from ..workspace import Workspace
from .plan import Cell, Sweep
from .resampling import resampled_scores
from .sharing import borrow, runs_in

_POLL_SECONDS = 1.0


@dataclass(frozen=True)
class Standing:
    """How far a cell has come."""

    cell: Cell
    verdicts: list[Verdict] = field(default_factory=list)
    error: Exception | None = None

    @property
    def due(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.due]

    @property
    def finished(self) -> bool:
        return self.error is None and not self.due


def standing_of(sweep: Sweep, cell: Cell) -> Standing:
    try:
        return Standing(cell, _verdicts(sweep.workspace(cell)))
    except InputError as error:
        return Standing(cell, error=_without_locals(error))


def _verdicts(workspace: Workspace) -> list[Verdict]:
    verdicts = status(workspace)
    if verdicts[-1].stage.name != "score":
        raise InputError(
            f"The {workspace.selection} images have no captions, and a sweep scores its rows against them. "
            "Choose others with --split."
        )
    return verdicts


def run_cells(
    sweep: Sweep,
    standings: Sequence[Standing],
    donors: Sequence[Path] = (),
    *,
    force: bool = False,
    progress: Progress = QUIET,
) -> Iterator[Standing]:
    """Tells of each unfinished cell as it ends or fails. One that another process has is left to it."""
    due = [standing for standing in standings if not standing.finished]
    if not force:
        check_nothing_is_lost(sweep, due)
    if due:
        score = sweep.settings(due[0].cell.row).score
        check_can_run(score.metrics, score.engine, score.corenlp_dir)
    worker = Worker(sweep, donors, lambda workspace, stage: force, progress)
    for number, standing in enumerate(due, 1):
        cell = standing.cell
        progress.note(
            f"[{number}/{len(due)}] {cell.row.name}, seed {cell.seed}: {sweep.directory / cell.name}"
        )
        try:
            with ExitStack() as stack:
                if _claim(stack, sweep.directory / cell.name):
                    worker.run(cell)
                    standing = Standing(cell)
                else:
                    progress.note("Another process is running it.")
        except StoppedEarly:
            raise
        except Exception as error:
            standing = Standing(cell, error=_without_locals(error))
        _release_memory()
        yield standing


def finished_cells(sweep: Sweep, known: Mapping[str, Standing]) -> list[Cell]:
    """Those not known to have ended are looked at again, since another process may have run them."""

    def finished(cell: Cell) -> bool:
        standing = known.get(cell.name)
        return (standing if standing and not standing.due else standing_of(sweep, cell)).finished

    return list(filter(finished, sweep.cells()))


def check_donors(donors: Sequence[Path]) -> None:
    for donor in donors:
        if not runs_in(donor):
            raise InputError(
                f"{donor} is neither a run directory nor a sweep's. Check the path after --reuse."
            )


def check_nothing_is_lost(sweep: Sweep, due: Sequence[Standing]) -> None:
    guarded = [(each.cell, found) for each in due if (found := [v for v in each.verdicts if v.destroys])]
    if guarded:
        (cell, verdicts), *more = guarded
        also = f" The same goes for {counted(len(more), 'more cell')}: see --dry-run." if more else ""
        raise InputError(f"{refusal(sweep.workspace(cell), verdicts)}{also}")


@dataclass(frozen=True)
class Worker:
    sweep: Sweep
    donors: Sequence[Path]
    may_replace: Callable[[Workspace, Stage], bool]
    progress: Progress
    failed: dict[str, Path] = field(default_factory=dict)
    """Where each training has failed, so that the cells that share it do not repeat it."""

    def run(self, cell: Cell) -> None:
        workspace = self.sweep.workspace(cell)
        for stage in [verdict.stage for verdict in _verdicts(workspace) if verdict.state != "given"]:
            if self._is_due(workspace, stage):
                self._make(workspace, stage)
        resampled_scores(workspace)

    def catch_up(self, cell: Cell, stage: Stage) -> None:
        """All that comes before a stage, and what others have of the stage itself, which is not run."""
        workspace = self.sweep.workspace(cell)
        own = [verdict.stage for verdict in _verdicts(workspace) if verdict.state != "given"]
        for earlier in stages_before(workspace, stage):
            if earlier in own and self._is_due(workspace, earlier):
                self._make(workspace, earlier)
        if self._is_due(workspace, stage):
            self._borrow(workspace, stage, wanted_origin(workspace, stage))

    def _is_due(self, workspace: Workspace, stage: Stage) -> bool:
        verdict = assess(workspace, stage)
        if verdict.destroys and not self.may_replace(workspace, stage):
            raise refusal(workspace, [verdict])
        return verdict.due

    def _borrow(self, workspace: Workspace, stage: Stage, wanted: Origin) -> Verdict:
        """→ the stage's state afterwards"""
        donors = [run for folder in [self.sweep.directory, *self.donors] for run in runs_in(folder)]
        with sole_writer(workspace.path(stage.output), "capt sweep"):
            givers = borrow(workspace, stage, wanted, donors)
        verdict = assess(workspace, stage)
        if givers:
            how = "goes on from" if verdict.due else "shared with"
            self.progress.note(f"{stage.name}: {how} {listing(givers, 2)}")
        return verdict

    def _make(self, workspace: Workspace, stage: Stage) -> None:
        wanted = wanted_origin(workspace, stage)
        work = _name_of_work(stage, wanted)
        force = self.may_replace(workspace, stage)
        with self._turn(work):
            due = self._borrow(workspace, stage, wanted).due
            if due and work in self.failed:
                raise CaptError(f"It needs the {stage.name} that failed in {self.failed[work]}. Mend that.")
            try:
                # Where nothing is left to do, this only has the directory remember its settings.
                outcome = run_stage(stage.name, workspace, force=force and due, progress=self.progress)
            except Exception:
                if stage.kind == "training":
                    self.failed[work] = workspace.run_dir
                raise
        for line in [*outcome.summary, f"wrote {outcome.path}"] if outcome.ran else []:
            self.progress.note(f"{stage.name}: {line}")

    @contextmanager
    def _turn(self, work: str) -> Iterator[None]:
        """Waits for any other process that is doing the same work, whose result can then be shared."""
        with ExitStack() as stack:
            if not _claim(stack, self.sweep.directory / work):
                self.progress.note("Waiting for another process, which is making what this cell needs.")
                while not _claim(stack, self.sweep.directory / work):
                    time.sleep(_POLL_SECONDS)
            yield


def _name_of_work(stage: Stage, wanted: Origin) -> str:
    """Datasets that differ can still have pictures in common, so they are drawn one after another."""
    return stage.name if stage.name == "synthesize" else f"{stage.name}-{digest_of(asdict(wanted))[:12]}"


def _claim(stack: ExitStack, path: Path) -> bool:
    """Holds the lock on `path` until the stack closes, unless another process has it."""
    try:
        stack.enter_context(sole_writer(path, "capt sweep"))
    except Busy:
        return False
    return True


def _without_locals(error: Exception) -> Exception:
    """A traceback's frames would keep a failed cell's model alive."""
    link: BaseException | None = error
    while link:
        traceback.clear_frames(link.__traceback__)
        link = link.__context__
    return error


def _release_memory() -> None:
    gc.collect()
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
