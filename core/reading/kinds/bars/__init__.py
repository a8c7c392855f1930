"""Vertical and horizontal bars: single, grouped, stacked and diverging."""

from ....charts.grammar import GROUPS
from ...describe.series import of_table
from ...kind import ChartKind
from .reading import read_bars

_LEADS = ("list", "counted range", "count")

BARS = ChartKind(
    ("vertical_bar", "horizontal_bar"),
    read_bars,
    of_table,
    lambda _: _LEADS,
    "categories",
    places=GROUPS,
)
