"""Histograms."""

from ...kind import ChartKind
from .describe import describe_histogram
from .reading import read_histogram

HISTOGRAMS = ChartKind(("histogram",), read_histogram, describe_histogram)
