"""The state of every stage, counting what the stages before it are about to change."""

from contextlib import suppress
from dataclasses import replace

from ...artifacts.checkpoints import state_path
from ...artifacts.dataset import SPLITS
from ...core.errors import InputError, listing
from ...core.progress import SILENT
from ..prepare.building import build_dataset
from ..workspace import Workspace
from .catalog import STAGES, Stage, pipeline
from .consistency import MADE_FROM, check_images
from .freshness import StageStatus, State, assess, describe, outdated_images


def plan(workspace: Workspace, until: str | None) -> tuple[list[StageStatus], Workspace]:
    statuses: dict[str, StageStatus] = {}
    outdated: dict[str, list[str]] = {}
    for stage in _stages(workspace, until):
        if stage.name == "score" and _uncaptioned(workspace):
            continue
        if _is_given(workspace, stage):
            status = StageStatus(stage, "given", [str(workspace.path(stage.output))])
            outdated |= _outdated_in_given(workspace, stage.output, statuses)
        else:
            status = _with_upstream(workspace, assess(workspace, stage), statuses)
            status = _with_given(workspace, status, outdated)
        if stage.name == "prepare" and status.due:
            # Preparing is cheap, so do it in memory and see exactly what the new dataset changes.
            with suppress(InputError):
                dataset = build_dataset(workspace, SILENT)
                workspace, status = (
                    replace(workspace, expected_dataset=dataset),
                    replace(status, changes=frozenset()),
                )
        statuses[stage.output] = status
    return list(statuses.values()), workspace


def _stages(workspace: Workspace, until: str | None) -> list[Stage]:
    stages = pipeline(workspace)
    names = [stage.name for stage in stages]
    if until is not None and until not in names:
        problem = "These settings have no use for" if until in STAGES else "There is no stage"
        raise InputError(f"{problem} {until}. Choose from {', '.join(names)}.")
    return stages[: names.index(until) + 1] if until else stages


def _uncaptioned(workspace: Workspace) -> bool:
    """Images without references, such as a test server's, are captioned and not scored."""
    with suppress(InputError):
        return not any(entry.captions for entry in workspace.entries(workspace.selection))
    return False


def _is_given(workspace: Workspace, stage: Stage) -> bool:
    if stage.name == "prepare" and not workspace.settings.data.sources and workspace.path("dataset").exists():
        return True
    return workspace.given(stage.output) is not None


def _outdated_in_given(
    workspace: Workspace, artifact: str, earlier: dict[str, StageStatus]
) -> dict[str, list[str]]:
    """The images that given features or graphs lack, unless this run is about to change what it asks for."""
    if artifact in MADE_FROM:
        foreseen = artifact == "features" and workspace.expected_dataset
        if foreseen or not earlier[MADE_FROM[artifact]].due:
            with suppress(InputError):
                return {artifact: outdated_images(workspace, artifact)[0]}
    return {}


def _with_given(workspace: Workspace, status: StageStatus, outdated: dict[str, list[str]]) -> StageStatus:
    try:
        for artifact in filter(outdated.get, outdated):
            check_images(workspace, status.stage, artifact, outdated[artifact])
    except InputError as error:
        state: State = "missing" if status.state == "missing" else "stale"
        cause = str(error).split(". ")[0]
        return replace(status, state=state, reasons=[cause], changes=frozenset(SPLITS), obstacle=str(error))
    return status


def _with_upstream(workspace: Workspace, status: StageStatus, earlier: dict[str, StageStatus]) -> StageStatus:
    stage = status.stage
    whole = {"features": ["dataset"], "graphs": ["features"]}.get(stage.output, [])
    changing: dict[str, frozenset[str]] = {}
    for facet in [*stage.facets(workspace), *whole]:
        artifact, _, split = facet.partition(".")
        source = earlier.get("scst", earlier.get("xe")) if artifact == "model" else earlier.get(artifact)
        if source and source.changes and (split in source.changes or split not in SPLITS):
            changing[facet] = source.changes if facet in whole else frozenset(SPLITS)
    if not changing:
        return status
    output = workspace.path(stage.output)
    trained = stage.kind == "training" and (output.exists() or state_path(output).exists())
    return StageStatus(
        stage,
        "missing" if status.state == "missing" else "stale",
        status.reasons
        if status.due and not trained
        else [*status.reasons * status.due, _will_change(changing)],
        status.changes.union(*changing.values()),
        status.destroys or trained,
    )


def _will_change(facets: dict[str, frozenset[str]]) -> str:
    return f"{listing(map(describe, facets))} will change"


def why_stale(workspace: Workspace, stage: Stage) -> str | None:
    """For a stage that has done all it can alone: whether what it reads is itself out of date."""
    with suppress(InputError):
        *earlier, own = plan(replace(workspace, images_only=False), stage.name)[0]
        for first in [status for status in earlier if own.due and status.due and status.changes]:
            path, reasons = workspace.path(first.stage.output), "; ".join(first.reasons)
            return f"it comes from {path}, which is out of date ({reasons}). `capt run` makes both again"
    return None
