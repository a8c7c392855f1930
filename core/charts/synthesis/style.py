"""How a generated chart looks: everything about its picture that its data do not decide."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..chart import Chart
from ..dice import Dice
from .canvas import Dashes, Font

Side = Literal["right", "left", "top", "bottom"]

HEIGHT = 400
_LONGEST_LABEL = 135
"""In pixels. A long label takes a smaller font, so that the data keep most of the picture."""

_FONTS = [
    ("DejaVuSans", "DejaVuSans-Bold"),
    ("DejaVuSans", "DejaVuSans"),
    ("DejaVuSans-Bold", "DejaVuSans-Bold"),
    ("DejaVuSans-Oblique", "DejaVuSans-BoldOblique"),
    ("DejaVuSerif", "DejaVuSerif-Bold"),
    ("DejaVuSansMono", "DejaVuSansMono-Bold"),
    ("STIXGeneral", "STIXGeneralBol"),
    ("cmss10", "cmss10"),
]
"""For the text, and for the title."""
_DASHES: list[Dashes] = [(), (), (4, 1.5), (1.2, 1), (5, 1.2, 1.2, 1.2)]
_MEASURES = ["Value", "Score", "Sales", "Revenue", "Output", "Demand", "Growth", "Cost", "Weight", "Usage"]
_UNITS = ["", "", "", " (units)", " (kg)", " (millions)", " per day", " index"]
_GROUPS = ["Category", "Group", "Team", "Product", "Model", "Variant", "Brand", "Series"]
_STEPS = ["Time", "Step", "Day", "Week", "Distance (km)", "Age", "Trial", "Time (s)"]
_TITLES = [
    "{measure}",
    "{measure} by {group}",
    "{measure} of each {group}",
    "Average {lower}",
    "Total {lower} per {group}",
    "Survey results",
    "Figure {number}: {measure}",
    "{measure} compared",
]


@dataclass(frozen=True)
class Style:
    width: int
    font: Font
    ink: str
    title: str
    """Empty for none, as are the names of the axes."""
    title_font: Font
    title_centred: bool
    value_name: str
    category_name: str
    """Of the other axis: the bars', or x."""
    panel: str
    framed: bool
    grid: Literal["none", "values", "both"]
    grid_dashes: Dashes
    ticks: int
    """At most so many steps along an axis."""
    headroom: float
    """The share of the values' span that an axis adds beyond them."""
    direct_labels: bool
    """Beside the bars or slices, if they fit there, in place of a legend."""
    label_angle: int
    """For the labels beneath bars, when they do not fit side by side."""
    legend_side: Side
    legend_inside: bool
    """In a corner of the plot, if the lines leave one free."""
    legend_framed: bool
    bar_width: float
    outlined: bool
    first_angle: float
    line_width: float
    joined: bool
    """Whether a thin line runs through the dots."""
    dashes: list[Dashes]
    markers: list[str]


def choose_style(chart: Chart, rng: np.random.Generator) -> Style:
    one_of, chance = Dice(rng).one_of, Dice(rng).chance
    file, title_file = one_of(_FONTS)
    font = Font(file, one_of(range(11, 16)))
    while font.size > 11 and font.widest(chart.labels) > _LONGEST_LABEL:
        font = Font(file, font.size - 1)
    measure, group, step = one_of(_MEASURES), one_of(_GROUPS), one_of(_STEPS)
    title = one_of(_TITLES).format(
        measure=measure, lower=measure.lower(), group=group.lower(), number=one_of(range(1, 10))
    )
    category_name = group if not chart.has_lines else "Year" if chart.x[0] > 1900 else step
    mixed = chance(0.5)
    return Style(
        width=one_of(range(HEIGHT, 2 * HEIGHT + 1)),
        font=font,
        ink=one_of(["black", "#222222", "#444444"]),
        title=title if chance(0.7) else "",
        title_font=Font(title_file, font.size + one_of(range(1, 6))),
        title_centred=chance(0.7),
        value_name=measure + one_of(_UNITS) if chance(0.7) else "",
        category_name=category_name if chance(0.6) else "",
        panel=one_of(["white", "white", "white", "#f6f6f6"]),
        framed=chance(0.5),
        grid=one_of(("none", "values", "both")),
        grid_dashes=one_of([(), (), (4, 3), (1, 2)]),
        ticks=one_of(range(4, 9)),
        headroom=rng.uniform(0.04, 0.1),
        direct_labels=chance(0.5 if chart.type == "pie" else 0.85),
        label_angle=one_of([30, 45, 45, 60, 90, 90]),
        legend_side=one_of(("right", "right", "right", "left", "top", "bottom", "bottom")),
        legend_inside=chance(0.5),
        legend_framed=chance(0.5),
        bar_width=rng.uniform(0.5, 0.9),
        outlined=chance(0.3),
        first_angle=rng.uniform(0, 360),
        line_width=rng.uniform(2.5, 4),
        joined=chance(0.5),
        dashes=[one_of(_DASHES) if mixed else () for _ in chart.series],
        markers=[one_of("osD^v") if mixed else "o" for _ in chart.series],
    )
