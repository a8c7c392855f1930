"""Runs the cells of a sweep that are due. Any number of processes may do so at once."""

import gc
import sys
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ...artifacts.storage.files import file_lock
from ...artifacts.storage.record import Provenance, digest_of
from ...core.errors import Busy, CaptError, InputError, StoppedEarly, counted, listing
from ...core.progress import QUIET, Progress
from ..engine.freshness import StageStatus, assess
from ..engine.plan import plan, refusal, stages_before
from ..engine.stage import Stage
from ..score import score
from ..workspace import Workspace
from .plan import Sweep, SweepCell
from .results import resampled_scores
from .sharing import reuse, runs_in

_POLL_SECONDS = 1.0


@dataclass(frozen=True)
class CellStatus:
    """How far a cell has come."""

    cell: SweepCell
    statuses: list[StageStatus] = field(default_factory=list)
    error: Exception | None = None

    @property
    def due(self) -> list[StageStatus]:
        return [status for status in self.statuses if status.due]

    @property
    def finished(self) -> bool:
        return self.error is None and not self.due


def status_of(sweep: Sweep, cell: SweepCell) -> CellStatus:
    try:
        return CellStatus(cell, _statuses(sweep.workspace(cell)))
    except InputError as error:
        return CellStatus(cell, error=_without_locals(error))


def _statuses(workspace: Workspace) -> list[StageStatus]:
    statuses = plan(workspace).statuses
    if score.skipped(workspace):
        raise InputError(
            f"The {workspace.selection} images have no captions, and a sweep scores its rows against them. "
            "Choose others with --split."
        )
    return statuses


def run_cells(
    sweep: Sweep,
    statuses: Sequence[CellStatus],
    source_runs: Sequence[Path] = (),
    *,
    force: bool = False,
    progress: Progress = QUIET,
) -> Iterator[CellStatus]:
    """Tells of each unfinished cell as it ends or fails. One that another process has is left to it."""
    due = [status for status in statuses if not status.finished]
    if not force:
        check_nothing_is_lost(sweep, due)
    if due:
        score.preflight(sweep.workspace(due[0].cell))
    worker = Worker(sweep, source_runs, lambda workspace, stage: force, progress)
    for number, status in enumerate(due, 1):
        cell = status.cell
        run_dir = sweep.directory / cell.name
        progress.note(f"[{number}/{len(due)}] {cell.row.name}, seed {cell.seed}: {run_dir}")
        try:
            with ExitStack() as stack:
                if _claim(stack, run_dir):
                    worker.run(cell)
                    status = CellStatus(cell)
                else:
                    progress.note("Another process is running it.")
        except StoppedEarly:
            raise
        except Exception as error:
            status = CellStatus(cell, error=_without_locals(error))
        _release_memory()
        yield status


def finished_cells(sweep: Sweep, known: Mapping[str, CellStatus]) -> list[SweepCell]:
    """Those not known to have ended are looked at again, since another process may have run them."""

    def finished(cell: SweepCell) -> bool:
        status = known.get(cell.name)
        return (status if status and not status.due else status_of(sweep, cell)).finished

    return list(filter(finished, sweep.cells()))


def check_source_runs(source_runs: Sequence[Path]) -> None:
    for source_run in source_runs:
        if not runs_in(source_run):
            raise InputError(
                f"{source_run} is neither a run directory nor a sweep's. Check the path after --reuse."
            )


def check_nothing_is_lost(sweep: Sweep, due: Sequence[CellStatus]) -> None:
    guarded = [(each.cell, found) for each in due if (found := [v for v in each.statuses if v.destroys])]
    if guarded:
        (cell, statuses), *more = guarded
        also = f" The same goes for {counted(len(more), 'more cell')}: see --dry-run." if more else ""
        raise InputError(f"{refusal(sweep.workspace(cell), statuses)}{also}")


@dataclass(frozen=True)
class Worker:
    sweep: Sweep
    source_runs: Sequence[Path]
    may_replace: Callable[[Workspace, Stage], bool]
    progress: Progress
    failed: dict[str, Path] = field(default_factory=dict)
    """Where each training has failed, so that the cells that share it do not repeat it."""

    def run(self, cell: SweepCell) -> None:
        workspace = self.sweep.workspace(cell)
        for stage in [status.stage for status in _statuses(workspace) if status.state != "given"]:
            if self._is_due(workspace, stage):
                self._make(workspace, stage)
        resampled_scores(workspace)

    def catch_up(self, cell: SweepCell, stage: Stage) -> None:
        """All that comes before a stage, and what others have of the stage itself, which is not run."""
        workspace = self.sweep.workspace(cell)
        own = [status.stage for status in _statuses(workspace) if status.state != "given"]
        for earlier in stages_before(workspace, stage):
            if earlier in own and self._is_due(workspace, earlier):
                self._make(workspace, earlier)
        if self._is_due(workspace, stage):
            self._reuse(workspace, stage, stage.provenance(workspace))

    def _is_due(self, workspace: Workspace, stage: Stage) -> bool:
        status = assess(workspace, stage)
        if status.destroys and not self.may_replace(workspace, stage):
            raise refusal(workspace, [status])
        return status.due

    def _reuse(self, workspace: Workspace, stage: Stage, wanted: Provenance) -> StageStatus:
        """→ the stage's state afterwards"""
        source_runs = [run for folder in [self.sweep.directory, *self.source_runs] for run in runs_in(folder)]
        with file_lock(stage.path(workspace), "capt sweep"):
            givers = reuse(workspace, stage, wanted, source_runs)
        status = assess(workspace, stage)
        if givers:
            how = "goes on from" if status.due else "shared with"
            self.progress.note(f"{stage.name}: {how} {listing(givers, 2)}")
        return status

    def _make(self, workspace: Workspace, stage: Stage) -> None:
        wanted = stage.provenance(workspace)
        work = _name_of_work(stage, wanted)
        force = self.may_replace(workspace, stage)
        with self._turn(work):
            due = self._reuse(workspace, stage, wanted).due
            if due and work in self.failed:
                raise CaptError(f"It needs the {stage.name} that failed in {self.failed[work]}. Mend that.")
            try:
                # Where nothing is left to do, this only has the directory remember its settings.
                outcome = stage(workspace, force=force and due, progress=self.progress)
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


def _name_of_work(stage: Stage, wanted: Provenance) -> str:
    """Datasets that differ can still have pictures in common, so they are drawn one after another."""
    return stage.name if stage.name == "synthesize" else f"{stage.name}-{digest_of(asdict(wanted))[:12]}"


def _claim(stack: ExitStack, path: Path) -> bool:
    """Holds the lock on `path` until the stack closes, unless another process has it."""
    try:
        stack.enter_context(file_lock(path, "capt sweep"))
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
