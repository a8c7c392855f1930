"""What a drawing library is told. It goes to JavaScript and R as JSON."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from matplotlib.colors import to_rgb
from PIL import Image

from capt.core.charts.chart import Arrangement, ChartType
from capt.core.charts.geometry import Rectangle


@dataclass(frozen=True)
class Series:
    """Bars, a line, a layer, points of one colour, a heat map's row, or one level of the boxes."""

    name: str
    values: list[float]
    """As a table would give them."""
    x: list[float]
    """Along the axis of categories, on which the labels stand at 0, 1, 2; or along one of numbers."""
    low: list[float]
    high: list[float]
    """Where each mark starts and ends on the axis of values. A point stands at `high`."""
    spread: list[float]
    """Half the length of each error bar, or the half width of a band. Empty if there is none."""


@dataclass(frozen=True)
class Note:
    """Text within the plot, placed as the marks are."""

    x: float
    y: float
    text: str
    series: int
    side: Literal["within", "above", "left", "right"]


@dataclass(frozen=True)
class Panel:
    chart_type: ChartType
    labels: list[str]
    series: list[Series]
    category_name: str = ""
    value_name: str = ""
    title: str = ""
    arrangement: Arrangement = "single"
    axis: Literal["labels", "numbers", "dates"] = "labels"
    ticks: list[int] = field(default_factory=list)
    """The labels that are printed."""
    angle: int = 0
    level: bool = False
    """The values run from left to right."""
    thickness: float = 0.7
    """Of a bar, a bin or a box, in the units of `x`."""
    reach: tuple[float, float] | None = None
    limits: tuple[float, float] | None = None
    """Of `x` and of the values, where the library's own would leave no room for text."""
    legend: bool = False
    notes: list[Note] = field(default_factory=list)
    outliers: list[tuple[float, float]] = field(default_factory=list)
    value_axis: bool = True
    suffix: str = ""
    log: bool = False
    hatched: bool = False
    hole: float = 0


@dataclass(frozen=True)
class Figure:
    name: str
    style: str
    panels: list[Panel]
    columns: int
    width: int
    height: int
    zoom: float
    title: str
    subtitle: str
    source: str
    font: str
    font_size: int
    """In pixels."""
    side: Literal["right", "top", "bottom", "inside"]
    """Of the legends. One within a plot has room in the upper right corner."""
    shared_legend: bool
    shared_axis: bool
    """Only the first panel of each row has labels at its left."""
    look: int
    """Chooses among the library's themes."""
    quality: int | None
    """Of a JPEG file."""

    @property
    def rows(self) -> int:
        return len(self.panels) // self.columns

    def choose(self, options: list):
        return options[self.look % len(options)]


class Drawn(NamedTuple):
    image: Image.Image
    plots: list[Rectangle] | None = None


def ink_on(fill: str | tuple[float, ...]) -> str:
    red, green, blue = to_rgb(fill)
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.53 else "white"
