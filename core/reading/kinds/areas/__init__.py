"""Areas: one, or several that are stacked or overlap."""

from ...kind import ChartKind
from .reading import read_areas

AREAS = ChartKind(("area",), read_areas, lambda _: (), lambda _: (), "points")
