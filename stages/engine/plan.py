"""What is due, and in which order. `run`, `status`, `submit` and `sweep` all plan here."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ...artifacts.checkpoints import state_path
from ...artifacts.dataset import SPLITS
from ...core.errors import InputError, listing
from .. import pipeline
from ..workspace import Workspace
from .consistency import check_rows
from .destination import check_destination
from .freshness import StageStatus, assess, cause_of
from .stage import Stage, describe


@dataclass(frozen=True)
class Plan:
    statuses: list[StageStatus]
    """Each counts what the stages before it are about to change."""
    workspace: Workspace
    """With the dataset that is about to be written, if that is known."""

    @property
    def due(self) -> list[StageStatus]:
        return [status for status in self.statuses if status.due]

    def unsettled(self) -> list[Stage]:
        """The stages that are due, and those that will be if a lost artifact comes out differently."""
        stages, lost = [], set[Stage]()
        for status in self.statuses:
            stage = status.stage
            if status.due or (status.state != "given" and lost & {*stages_before(self.workspace, stage)}):
                stages.append(stage)
            if status.due and not status.changes and not status.foreseen:
                lost.add(stage)
        return stages

    def check_forced(self, force: bool) -> None:
        """Refuses to replace expensive work unasked."""
        if (destroying := [status for status in self.statuses if status.destroys]) and not force:
            for status in destroying:
                check_destination(self.workspace, status.stage)  # Or --force would be advised in vain.
            raise refusal(self.workspace, destroying)

    def preflight(self) -> None:
        """What can be known now should not end a run after an hour of extraction."""
        workspace, due = self.workspace, [status.stage for status in self.due]
        for status in self.statuses:
            output = status.stage.output
            if status.obstacle:
                raise InputError(status.obstacle)
            if status.due:
                check_destination(workspace, status.stage)
            if status.state == "given" and (due or f"files.{output.name}" in workspace.newly_set):
                output.record(workspace)
        if workspace.settings.files.model and (due or "files.model" in workspace.newly_set):
            workspace.captioners()
        unknown = [s.stage for s in self.due if s.stage.output.name == "dataset" and not s.foreseen]
        for stage in unknown:
            stage.foresee(workspace)  # for its error
        for stage in due:
            stage.preflight(workspace)
        for stage in [] if unknown else due:
            stage.check_dataset(workspace)


def used_stages(workspace: Workspace) -> list[Stage]:
    """Those that `capt run` goes through, in order."""
    return [stage for stage in pipeline.stages().values() if not stage.skipped(workspace)]


def plan(workspace: Workspace, until: str | None = None) -> Plan:
    if until is not None and until not in pipeline.NAMES:
        raise InputError(f"There is no stage {until}. Choose from {', '.join(pipeline.NAMES)}.")
    statuses: dict[str, StageStatus] = {}
    outdated: dict[str, list[str]] = {}
    for stage in pipeline.stages().values():
        name = stage.output.name
        if stage.skipped(workspace):
            pass
        elif stage.given(workspace):
            statuses[name] = StageStatus(stage, "given", [str(stage.path(workspace))])
            outdated[name] = _outdated_in_given(workspace, stage, statuses)
        else:
            status = _with_upstream(workspace, assess(workspace, stage), statuses)
            statuses[name] = status = _with_given(workspace, status, outdated)
            with suppress(InputError):
                if status.due and (foreseen := stage.foresee(workspace)):
                    workspace, statuses[name] = foreseen, replace(status, changes=frozenset(), foreseen=True)
        if stage.name == until:
            break
    return Plan(list(statuses.values()), workspace)


def stages_before(workspace: Workspace, stage: Stage) -> list[Stage]:
    """Those whose artifacts it reads, and theirs in turn, in order. The rest may run beside it.

    The stage that makes the scores follows all before it, so that a run with scores is whole.
    """
    order = list(pipeline.stages().values())
    needed, found = _files_read(workspace, stage), []
    for earlier in reversed(order[: order.index(stage)]):
        wanted = earlier.output.name in needed or "scores" in (*needed, stage.output.name)
        if wanted and not earlier.skipped(workspace) and not workspace.given(earlier.output.name):
            needed |= _files_read(workspace, earlier)
            found.append(earlier)
    return found[::-1]


def why_stale(workspace: Workspace, stage: Stage) -> str | None:
    """For a stage that has done all it can alone: whether what it reads is itself out of date."""
    with suppress(InputError):
        due = plan(replace(workspace, images_only=False), stage.name).due
        for first in [status for status in due[:-1] if due[-1].stage is stage and status.changes]:
            path, reasons = first.stage.path(workspace), "; ".join(first.reasons)
            return f"it comes from {path}, which is out of date ({reasons}). `capt run` makes both again"
    return None


def refusal(workspace: Workspace, statuses: Sequence[StageStatus]) -> InputError:
    files = listing(status.stage.path(workspace) for status in statuses)
    kept = ", which keeps each previous checkpoint" * any(s.stage.kind == "training" for s in statuses)
    return InputError(
        f"This would replace {files}: {listing(statuses[0].reasons)}. "
        f"Use another --run-dir, or go ahead with --force{kept}."
    )


def _files_read(workspace: Workspace, stage: Stage) -> set[str]:
    return {"dataset", *(file for each in stage.inputs(workspace) for file in each.files)}


def _outdated_in_given(workspace: Workspace, stage: Stage, earlier: dict[str, StageStatus]) -> list[str]:
    """The images that a given artifact lacks, unless this run is about to change what it asks for."""
    for source in [each.artifact for each in stage.inputs(workspace) if each.per_image]:
        if (source == "dataset" and workspace.expected_dataset) or not earlier[source].due:
            with suppress(InputError):
                return stage.output.outdated(workspace)[0]
    return []


def _with_given(workspace: Workspace, status: StageStatus, outdated: dict[str, list[str]]) -> StageStatus:
    try:
        for artifact in filter(outdated.get, outdated):
            check_rows(workspace, status.stage, artifact, outdated[artifact])
    except InputError as error:
        return replace(status.due_for([cause_of(error)]), changes=frozenset(SPLITS), obstacle=str(error))
    return status


def _with_upstream(workspace: Workspace, status: StageStatus, earlier: dict[str, StageStatus]) -> StageStatus:
    stage, changing = status.stage, {}
    for each in stage.inputs(workspace):
        changes = next((earlier[file].changes for file in reversed(each.files) if file in earlier), None)
        if changes and (each.split in changes or each.split not in SPLITS):
            changing[each.key] = changes if each.per_image else frozenset(SPLITS)
    if not changing:
        return status
    output = stage.path(workspace)
    trained = stage.kind == "training" and (output.exists() or state_path(output).exists())
    will_change = [] if status.due and not trained else [f"{listing(map(describe, changing))} will change"]
    return replace(
        status.due_for(status.reasons * status.due + will_change),
        changes=status.changes.union(*changing.values()),
        destroys=status.destroys or trained,
    )
