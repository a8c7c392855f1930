"""Heat maps."""

from ....charts.grammar import COLUMNS
from ...kind import ChartKind
from .describe import describe_heat_map
from .reading import read_heat_map

HEAT_MAPS = ChartKind(("heat_map",), read_heat_map, describe_heat_map, series="rows", places=COLUMNS)
