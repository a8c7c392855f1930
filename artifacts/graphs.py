"""`graphs.h5`: each image's relationship graph, in parts."""

from pathlib import Path

from ..core.models.detector.graph import Graph
from .storage.parts import PartReader
from .storage.record import Format

GRAPHS = Format("capt.graphs", 1, "build-graphs")


class Graphs(PartReader):
    """An image's key is the digest of the features that its graph was built from."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, GRAPHS)
        self.names: list[str] = self.about["names"]
        self.predicates: list[str] = self.about["predicates"]

    def __getitem__(self, id: str) -> Graph:
        return Graph(**self.arrays(id))
