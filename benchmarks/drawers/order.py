"""One figure, flattened into what a drawing library is told. It goes to JavaScript and R as JSON."""

import math
from dataclasses import dataclass, replace

import numpy as np

from capt.core.charts.chart import Chart
from capt.core.charts.synthesis.varied.content import Content
from capt.core.charts.synthesis.varied.design import Design
from capt.core.charts.synthesis.varied.figure import VariedFigure

_LETTER, _LINE = 7.2, 22
"""Rough pixels for a letter, and for a row of a legend."""


@dataclass(frozen=True)
class Order:
    chart: Chart
    design: Design
    subtitle: str
    source: str
    several: bool
    stepped: bool
    places: list[str]
    names: list[str]
    """Of the rows. A single row's is empty."""
    rows: list[list[float]]
    written: list[list[str]]
    """Each value as it is printed."""
    percent: bool
    legend_title: str
    palette_places: list[int]
    """Which of the library's own colours each of the chart's series takes."""
    every: int
    angle: int
    """How to thin or turn the labels beneath the plot, for a library that cannot decide."""
    low: float | None
    """Where a cut axis starts."""
    look: int
    """Chooses among the library's themes."""
    zoom: float

    @classmethod
    def of(cls, figure: VariedFigure, attempt: int) -> "Order":
        content, design = figure.content, figure.design(attempt)
        rng = np.random.default_rng([figure.seed, figure.index])
        if content.chart.type != "pie" and not content.several:
            design = replace(design, key="axis")
        design = replace(
            design, dark=figure.design().dark, width=design.width + 40, height=design.height + 50
        )
        rows, least = content.rows, float(content.rows.min())
        written = [[content.notation.write(value) for value in row] for row in rows.tolist()]
        if content.chart.type == "pie" and design.as_shares:
            written = [[f"{share:.1%}" for share in rows[0] / rows.sum()]]
        grain = 10.0 ** math.floor(math.log10(np.ptp(rows) or abs(least)))
        low = max(math.floor((least - 0.2 * np.ptp(rows)) / grain), 0) * grain
        every, angle = _crowding(content, design)
        return cls(
            chart=content.chart,
            design=design,
            subtitle=content.subtitle,
            source=content.source,
            several=content.several,
            stepped=content.stepped,
            places=content.places,
            names=content.chart.labels if content.several else [""],
            rows=rows.tolist(),
            written=written,
            percent=content.notation.suffix == "%",
            legend_title=content.series_name if design.legend_titled else "",
            palette_places=_palette_places(content, design, rng),
            every=every,
            angle=angle,
            low=None if least < 0 else 0 if design.from_zero else round(low, 6),
            look=int(rng.integers(1000)),
            zoom=float(rng.choice([1, 1, 1, 1.5])),
        )

    @property
    def level(self) -> bool:
        return self.chart.type == "horizontal_bar"

    @property
    def prints(self) -> bool:
        return self.design.printed != "none"

    @property
    def side(self) -> str:
        """For a legend that must stand outside the plot."""
        return self.design.key if self.design.key in ("left", "top", "bottom") else "right"

    def theme(self, light: list[str], dark: list[str]) -> str:
        themes = dark if self.design.dark and dark else light
        return themes[self.look % len(themes)]

    def colours(self, palette: list[str]) -> list[str]:
        return [palette[place % len(palette)] for place in self.palette_places]

    def limits(self, inner_legend: bool = False) -> tuple[float, float]:
        """Of the axis of values, with room for printed values, or for a legend in the upper corner."""
        values = np.cumsum(self.rows, axis=0) if self.chart.stacked else np.array(self.rows)
        spare = (0.18 if self.level else 0.1) if self.prints else 0.05
        span = values.max() - (values.min() if self.low is None else self.low)
        low, high = values.min() - spare * span if self.low is None else self.low, values.max() + spare * span
        if inner_legend:
            beneath = np.array_split(values, 2, axis=1)[self.free_corner == "right"].max()
            taken = min(_LINE * (len(self.names) + 1.5) / (self.design.height - 110), 0.7)
            high = max(high, low + (beneath - low) / (1 - taken))
        return float(low), float(high)

    @property
    def free_corner(self) -> str:
        left, right = (half.max() for half in np.array_split(np.array(self.rows), 2, axis=1))
        return "left" if left < right else "right"


def _crowding(content: Content, design: Design) -> tuple[int, int]:
    step = (design.width - (220 if content.several else 90)) / len(content.places)
    needed = _LETTER * (max(map(len, content.places)) + 1)
    if content.chart.type in ("pie", "horizontal_bar") or needed <= step:
        return 1, 0
    every = math.ceil(needed / step)
    if design.crowding == "skip" and every < len(content.places) / 2:
        return every, 0
    return math.ceil(18 / step) if content.stepped else 1, 90 if design.angle > 45 or step < 24 else 45


def _palette_places(content: Content, design: Design, rng: np.random.Generator) -> list[int]:
    count = len(content.chart.series)
    if design.key != "axis" or (design.colouring == "distinct" and count <= 8):
        return list(range(count))
    if design.colouring == "signs":
        return [int(value < 0) for value in content.rows[0]]
    chosen = int(rng.integers(count)) if design.colouring == "highlight" else None
    return [int(place == chosen) for place in range(count)]
