"""`build-graphs`: regions → relationship graphs. It opens no dataset, so it cannot see a caption."""

from contextlib import suppress

from ...artifacts.graphs import GRAPHS
from ...artifacts.storage.record import Provenance, Record, digest_of, digest_of_items
from ...core.errors import InputError
from ..engine.consistency import check_rows
from ..engine.stage import Artifact, Input, Sharding, Stage
from ..settings.flags import FILES, HARDWARE, Flag
from ..workspace import Workspace

GRAPHS_AT_ONCE = 16


class _Graphs(Artifact):
    def record(self, workspace: Workspace) -> Record:
        workspace.graphs().check_parts()
        return workspace.graphs().record

    def digest(self, workspace: Workspace, split: str | None) -> str:
        """Their numbers mean something only with the detector's vocabularies."""
        graphs = workspace.graphs()
        return digest_of(
            [graphs.source["mil"], graphs.digest(e.name for e in workspace.entries(split or "all"))]
        )

    def check(self, workspace: Workspace, reader: Stage) -> None:
        check_rows(workspace, reader, self.name)

    def outdated(self, workspace: Workspace) -> tuple[list[str], list[str]]:
        held = {id: row.key for id, row in workspace.graphs().rows.items()}
        return [id for id, row in workspace.features().rows.items() if held.get(id) != row.digest], []


def _agreed(workspace: Workspace) -> Provenance:
    rows = workspace.features().rows
    return Provenance({}, {"the features": digest_of_items((id, row.digest) for id, row in rows.items())})


class BuildGraphs(Stage):
    """Build each image's relationship graph."""

    output = _Graphs("graphs", GRAPHS)
    kind = "inference"
    sharding = Sharding(_agreed, lambda _: GRAPHS_AT_ONCE)
    flags = (
        Flag("--edges", "graphs.edges"),
        Flag("--threshold", "graphs.threshold", "SHARE"),
        *HARDWARE,
        *FILES,
    )

    def inputs(self, workspace: Workspace) -> list[Input]:
        return [Input("features", per_image=True), Input("mil")]

    def params(self, workspace: Workspace) -> Provenance:
        """A control's graph depends on which other images there are."""
        others: dict[str, str | None] = {}
        if workspace.settings.graphs.control:
            others["the features"] = None
            with suppress(InputError):
                others["the features"] = workspace.features().record.digest
        return Provenance(workspace.settings.flat("graphs"), others)

    def unused(self, workspace: Workspace) -> str | None:
        needs = workspace.decoding_needs() if workspace.settings.files.model else workspace.needs
        return None if "graphs" in needs else "the model reads no graph"


build_graphs = BuildGraphs()
