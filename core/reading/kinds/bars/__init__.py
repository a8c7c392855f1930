"""Vertical and horizontal bars: single, grouped, stacked and diverging."""

from ....charts.grammar import GROUPS
from ...kind import ChartKind
from .describe import describe_bars
from .reading import read_bars

_LEADS = ("list", "counted range", "count")

BARS = ChartKind(
    ("vertical_bar", "horizontal_bar"),
    read_bars,
    describe_bars,
    lambda _: _LEADS,
    "categories",
    places=GROUPS,
)
