"""FigCAP, generated: a chart's data, picture and captions, each decided by a seed and an index alone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..chart import FIGCAP_TYPES, Chart, ChartType
from ..grammar import Detail, references
from .data import make_chart
from .drawing import DrawnChart, draw
from .style import choose_style
from .varied.figure import VariedFigure

DRAWING_VERSION = 1
"""Raise it with any change to the data or the pictures, so that old pictures are not taken for new ones."""

_DATA, _STYLE, _CAPTIONS = range(3)


@dataclass(frozen=True)
class Figure:
    seed: int
    index: int
    type: ChartType
    swapped: bool = False

    @cached_property
    def chart(self) -> Chart:
        return make_chart(self.type, self._rng(_DATA), self.swapped)

    def draw(self) -> DrawnChart:
        return draw(self.chart, choose_style(self.chart, self._rng(_STYLE)))

    def captions(self, detail: Detail, count: int) -> list[str]:
        return references(self.chart, detail, self._rng(_CAPTIONS), count)

    def _rng(self, purpose: int) -> np.random.Generator:
        """A stream for each purpose, so that other captions leave the data and the picture alone."""
        return np.random.default_rng([self.seed, self.index, purpose])


def figure_of(
    style: Literal["figcap", "varied", "grouped"], seed: int, index: int, turn: int, swapped: bool = False
) -> Figure | VariedFigure:
    """A style's types take turns. Only FigCAP has colours to swap."""
    if style == "grouped":
        return VariedFigure(seed, index, "horizontal_bar" if turn % 2 else "vertical_bar", grouped=True)
    type = FIGCAP_TYPES[turn % len(FIGCAP_TYPES)]
    return Figure(seed, index, type, swapped) if style == "figcap" else VariedFigure(seed, index, type)
