"""Ties the numbers that are printed on a chart to its marks, and keeps those that agree with what was measured."""

from collections.abc import Sequence
from typing import Literal

from ..charts.geometry import Rectangle
from .page import Page
from .table import Mark, Number
from .text import Text

Shape = Literal["vertical_bar", "horizontal_bar", "point"]


def with_printed(
    page: Page, marks: Sequence[Mark], boxes: Sequence[Rectangle], shape: Shape, ignore: Sequence[Text] = ()
) -> list[Mark]:
    """The marks with `printed` filled in. `boxes` are the bars, or small boxes round the points of a line.

    Ignore the texts of the axes and the legend. A mark's `value` is the check where it has one, and else its `size`.
    """
    raise NotImplementedError


def agreeing(marks: Sequence[Mark], numbers: Sequence[Number | None]) -> list[Number | None]:
    """Of numbers already tied to marks, as a pie's are, those that fit their `value`, or else are in line with their `size`."""
    raise NotImplementedError
