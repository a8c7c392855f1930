"""Pies and doughnuts."""

from ...describe.sentences import of_points
from ...kind import ChartKind
from .reading import read_pie

# Only an axis puts labels in an order that a range could stand for.
PIES = ChartKind(("pie",), read_pie, of_points, lambda _: ("list", "count"), "slices")
