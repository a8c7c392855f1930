"""Makes up a panel in each style."""

from collections.abc import Callable
from functools import partial

from ..figure import Panel
from .bars import bars, diverging, stacked
from .brief import Brief
from .lines import areas, dated, lines, named_ends, slope
from .others import boxes, heat_map, histogram, pie, scatter

STYLES: dict[str, Callable[[Brief], Panel]] = {
    "bar": partial(bars, tiny=True),
    "grouped": partial(bars, most_series=4),
    "stacked": stacked,
    "diverging": diverging,
    "hatched": partial(bars, most_series=3, hatched=True),
    "errors": partial(bars, most_series=3, errors=True),
    "printed": partial(bars, most_series=2, printed=True),
    "lines": lines,
    "ends": named_ends,
    "bands": partial(lines, least=1, most=3, bands=True),
    "late": partial(lines, late=True),
    "log": partial(lines, least=1, most=4, log=True),
    "dates": dated,
    "slope": slope,
    "area": areas,
    "stacked_area": partial(areas, least=2, most=5),
    "pie": pie,
    "scatter": scatter,
    "histogram": histogram,
    "box": boxes,
    "heat_map": heat_map,
}
