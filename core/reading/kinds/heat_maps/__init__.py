"""Heat maps."""

from ...kind import ChartKind
from .reading import read_heat_map

HEAT_MAPS = ChartKind(("heat_map",), read_heat_map, lambda _: (), lambda _: (), "cells")
