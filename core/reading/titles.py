"""A chart's title and the names of its axes, told from subtitles, sources and buttons."""

from collections.abc import Sequence

from ..charts.geometry import Rectangle
from .axes import Side
from .page import Page
from .table import Name
from .text import Text


def read_title(page: Page, plot: Rectangle, used: Sequence[Text]) -> Name | None:
    """`used` are the texts of the axes, the legend and the marks."""
    raise NotImplementedError


def read_axis_name(page: Page, side: Side, plot: Rectangle, used: Sequence[Text]) -> Name | None:
    raise NotImplementedError
