"""Inputs of the usual sizes. The time of a step does not depend on what they show."""

import numpy as np

from ..models.detector.graph import Graph
from ..vision.regions import Regions

EDGES, NAMES, PREDICATES = 20, 500, 200


def random_regions(random: np.random.Generator, count: int, width: int, map_side: int = 0) -> Regions:
    """Never negative, as after a ReLU."""
    return Regions(
        features=random.normal(size=(count, width)).clip(0).astype(np.float16),
        boxes=np.sort(random.random((count, 2, 2), np.float32), 1).reshape(count, 4),
        classes=["thing"] * count,
        confidences=np.ones(count, np.float32),
        map=random.normal(size=(map_side, map_side, width)).clip(0).astype(np.float16),
    )


def random_graph(random: np.random.Generator, regions: int) -> Graph:
    pairs = [random.choice(regions, 2, replace=False) for _ in range(EDGES)]
    edges = np.array([(i, random.integers(PREDICATES), j) for i, j in pairs], np.int32)
    return Graph(random.integers(NAMES, size=regions, dtype=np.int32), edges, np.ones(EDGES, np.float32))
