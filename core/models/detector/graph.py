"""An image's relationship graph (Shi et al., section 2.1.2), as plain arrays."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

UNNAMED = ""
"""The first of every vocabulary of names: a region that nothing is known about."""

EdgeChoice = Literal["pairs", "predicates", "retrieved"]


def ordered_pairs(regions: int) -> NDArray[np.intp]:
    """(n(n - 1), 2): subject and object, in the order in which the pair network scores them."""
    return np.argwhere(~np.eye(regions, dtype=bool))


class Graph(NamedTuple):
    names: NDArray[np.int32]
    """(regions,): each object node's word."""
    edges: NDArray[np.int32]
    """(edges, 3): subject region, predicate and object region. Each is one predicate node."""
    probabilities: NDArray[np.float32]
    """(edges,), the likeliest first."""

    def with_predicates_of(self, other: "Graph") -> "Graph":
        """A control. The other's are repeated if it has fewer, and if it has none, neither has the result."""
        count = len(self.edges) if len(other.edges) else 0
        edges = self.edges[:count].copy()
        edges[:, 1] = np.resize(other.edges[:, 1], count)
        return Graph(self.names, edges, np.resize(other.probabilities, count))
