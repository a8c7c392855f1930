"""Finds a chart's legend: names in rows or columns, each beside a sample of its series."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..charts.geometry import Rectangle
from .table import Name

SampleKind = Literal["patch", "dot", "line", "marked_line", "text"]


@dataclass(frozen=True, eq=False)
class Entry:
    name: Name
    colour: NDArray[np.float64]
    """RGB, from 0 to 255: a patch's filling, the heart of a dot or a line, or the ink of coloured text."""
    kind: SampleKind
    sample: Rectangle


@dataclass(frozen=True)
class Legend:
    entries: list[Entry]
    """In reading order."""
    box: Rectangle
    """Around its samples, its names and its title."""
    confidence: float
    """That it is a legend, and that no entry was missed."""
