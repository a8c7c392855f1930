"""What was read from a chart: a small table of marks, each with its doubts."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ..charts.chart import BOX_LEVELS as BOX_LEVELS
from ..charts.chart import Arrangement, ChartType
from ..charts.geometry import Rectangle

_WHOLE_IMAGE = Rectangle(0, 0, 1, 1)

Rgb = tuple[float, ...]
"""Red, green and blue, from 0 to 255."""


class Estimate(NamedTuple):
    value: float
    error: float
    """One standard deviation."""


@dataclass(frozen=True)
class Name:
    """A label or a title."""

    text: str
    confidence: float
    """That the text is right to the letter, whole, and belongs to what bears it."""
    printed: bool = True
    """False for a place that was counted off along an evenly stepped axis."""


@dataclass(frozen=True)
class Number:
    text: str
    """As it is printed, with any currency sign or unit: "$1,200", "44.5%"."""
    value: float
    step: float
    """The worth of its last digit, which bounds what rounding hid."""
    confidence: float


@dataclass(frozen=True)
class Mark:
    """A bar, a slice, a point, a bin, a cell of a heat map, or one of the five levels of a box."""

    place: float
    """Where it stands among the others: pixels along the axis of categories, or degrees round a pie."""
    size: Estimate
    """Grows with the value, and needs no scale: signed pixels from the baseline, or a share of the pie."""
    label: Name | None = None
    """Its category, its place on a line's x axis, a bin's range, or a heat map's column."""
    series: int = 0
    """An index into the reading's series."""
    value: Estimate | None = None
    """Measured against the axis, in the units of its ticks. For a slice, in percent."""
    printed: Number | None = None
    """The number beside it, kept only if it agrees with what was measured."""
    x: Estimate | None = None
    """Of a scatter plot's point, or of a bin's middle, in the units of the other axis."""
    box: Rectangle | None = None
    """Round a bar, a slice or a point of a line, in the pixels of the page."""
    colour: Rgb | None = None
    """Of a bar, a slice or a point of a line."""


@dataclass(frozen=True)
class Trace:
    """A series: a line, a layer, bars or points of one colour, a heat map's row, or a level of boxes."""

    name: Name | None = None
    whole: float = 1.0
    """The confidence that all its marks were found, are its own, and that none is cut off or made up."""


@dataclass(frozen=True)
class Reading:
    type: ChartType | None
    """None for a chart of a kind that is not known."""
    confidence: float
    """That the picture is one chart, of this type and arrangement."""
    plot: Rectangle
    marks: list[Mark] = field(default_factory=list)
    """By series, and then in reading order. Series have the same `place` for a category, and may lack some.

    A stack's marks are its parts, and not their running totals.
    """
    series: list[Trace] = field(default_factory=lambda: [Trace()])
    all_series: float = 1.0
    """The confidence that no series was missed."""
    arrangement: Arrangement = "single"
    """Of bars and areas. Diverging bars go both ways from a baseline, and keep the sign that is printed."""
    title: Name | None = None
    """Of one of several panels, its own."""
    subtitle: Name | None = None
    figure_title: Name | None = None
    """The title over several panels."""
    value_name: Name | None = None
    category_name: Name | None = None
    unit: str = "{}"
    """How the axis of values prints a number: "{}%", "${}"."""
    box: Rectangle = _WHOLE_IMAGE
    """The plot again, as shares of the upright image."""
    page: Rectangle = _WHOLE_IMAGE
    """The whole picture, in the pixels that it was read at."""
