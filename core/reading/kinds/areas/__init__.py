"""Areas: one, or several that are stacked or overlap."""

from ....charts.grammar import POINTS
from ...describe.series import of_table
from ...kind import ChartKind
from ..lines.describe import leads_of_line
from .reading import read_areas

AREAS = ChartKind(("area",), read_areas, of_table, leads_of_line, POINTS)
