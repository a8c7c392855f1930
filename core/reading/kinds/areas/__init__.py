"""Areas: one, or several that are stacked or overlap."""

from ....charts.grammar import POINTS
from ...kind import ChartKind
from ..lines.describe import describe_lines, leads_of_line
from .reading import read_areas

AREAS = ChartKind(("area",), read_areas, describe_lines, leads_of_line, POINTS)
