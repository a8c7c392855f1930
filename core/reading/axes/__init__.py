"""What is printed along a side of the plot: a scale of values, or the names of categories.

`plot` need not be exact. The box round the marks will do: labels are looked for from its side outwards, and
ticks also well beyond its ends.
"""

from .categories import Categories, axis_labels, read_categories
from .rows import AxisLabel, Side
from .ruler import Ruler, read_ruler
from .scale import Scale, read_scale

__all__ = [
    "AxisLabel",
    "Categories",
    "Ruler",
    "Scale",
    "Side",
    "axis_labels",
    "read_categories",
    "read_ruler",
    "read_scale",
]
