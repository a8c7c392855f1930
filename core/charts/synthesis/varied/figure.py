"""A varied chart's data, picture and captions, each decided by a seed and an index alone."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...chart import Chart, ChartType
from ...dice import Dice
from ...facts import defect
from ...grammar import Detail, references
from ..drawing import DrawnChart
from .content import Content, make_content
from .design import Design, choose_design
from .page import draw_page
from .sheet import Crowded
from .theme import choose_theme

_CONTENT, _DESIGN, _CAPTIONS = range(10, 13)
_THEMES = 3
"""Tried on each design, so that the designs which need more room do not become rare."""
_DESIGNS = 100


@dataclass(frozen=True)
class VariedFigure:
    seed: int
    index: int
    type: ChartType
    grouped: bool = False

    @cached_property
    def content(self) -> Content:
        return make_content(self.type, self._dice(_CONTENT), self.grouped)

    @property
    def chart(self) -> Chart:
        return self.content.chart

    def design(self, attempt: int = 0) -> Design:
        """Each attempt gives another, on a slightly larger page."""
        return choose_design(self.content, self._dice(_DESIGN, attempt), 1 + 0.02 * attempt)

    def draw(self) -> DrawnChart:
        """In the first design that can be read."""
        for attempt in range(_DESIGNS):
            design = self.design(attempt)
            for turn in range(1, _THEMES + 1):
                theme = choose_theme(self.content, design, self._dice(_DESIGN, attempt, turn))
                with suppress(Crowded):
                    return draw_page(self.content, design, theme)
        raise Crowded(f"no design suits {self}")

    def captions(self, detail: Detail, count: int) -> list[str]:
        detail = "high-level" if defect(self.chart) else detail
        return references(self.chart, detail, self._dice(_CAPTIONS).rng, count)

    def _dice(self, *purpose: int) -> Dice:
        return Dice(np.random.default_rng([self.seed, self.index, *purpose]))
