"""Line charts, with or without markers, and plots of dots that stand at shared places."""

from ....charts.grammar import POINTS
from ...describe.series import of_table
from ...kind import ChartKind
from .describe import leads_of_line
from .reading import read_lines

LINES = ChartKind(("line", "dot_line"), read_lines, of_table, leads_of_line, POINTS, "lines")
