"""Histograms."""

from ...kind import ChartKind
from .reading import read_histogram

HISTOGRAMS = ChartKind(("histogram",), read_histogram, lambda _: (), lambda _: (), "bins")
