"""Scatter plots."""

from ...kind import ChartKind
from .describe import describe_scatter
from .reading import read_scatter

SCATTER = ChartKind(("scatter",), read_scatter, describe_scatter)
