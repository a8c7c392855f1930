"""Scatter plots."""

from ...kind import ChartKind
from .reading import read_scatter

SCATTER = ChartKind(("scatter",), read_scatter, lambda _: (), lambda _: (), "points")
