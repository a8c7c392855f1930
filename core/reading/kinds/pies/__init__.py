"""Pies and doughnuts."""

from ...kind import ChartKind
from .describe import describe_pie
from .reading import read_pie

# Only an axis puts labels in an order that a range could stand for.
PIES = ChartKind(("pie",), read_pie, describe_pie, lambda _: ("list", "count"), "slices")
