"""Which stages must have ended before another can begin. The rest may run side by side."""

from ..workspace import Workspace
from .catalog import Stage, pipeline


def stages_before(workspace: Workspace, stage: Stage) -> list[Stage]:
    """Those whose artifacts it reads, and theirs in turn, in order. `score` ends a run, so it follows all."""
    stages = pipeline(workspace)
    needed, found = _artifacts_read(workspace, stage), []
    for earlier in reversed(stages[: stages.index(stage)]):
        if (earlier.output in needed or stage.name == "score") and not workspace.given(earlier.output):
            needed |= _artifacts_read(workspace, earlier)
            found.append(earlier)
    return found[::-1]


def _artifacts_read(workspace: Workspace, stage: Stage) -> set[str]:
    read = {facet.partition(".")[0] for facet in stage.facets(workspace)} | {"dataset"}
    read |= {"features"} if stage.output == "graphs" else set()
    return read | {"xe", "scst"} if "model" in read else read
