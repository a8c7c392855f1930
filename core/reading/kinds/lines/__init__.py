"""Line charts, with or without markers, and plots of dots that stand at shared places."""

from ....charts.grammar import POINTS
from ...kind import ChartKind
from .describe import describe_lines, leads_of_line
from .reading import read_lines

LINES = ChartKind(("line", "dot_line"), read_lines, describe_lines, leads_of_line, POINTS, "lines")
