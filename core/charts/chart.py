"""What a chart shows, and what can be claimed of it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

ChartType = Literal[
    "vertical_bar", "horizontal_bar", "pie", "line", "dot_line",
    "area", "scatter", "histogram", "box", "heat_map",
]  # fmt: skip
CHART_TYPES: tuple[ChartType, ...] = get_args(ChartType)
FIGCAP_TYPES = CHART_TYPES[:5]
"""Those that the generator draws, and that the chart model knows."""
Arrangement = Literal["single", "grouped", "stacked", "diverging"]

Relation = Literal[
    "minimum", "maximum", "low_median", "high_median", "less", "greater",
    "min_area", "max_area", "smoothest", "roughest", "lowest_value", "highest_value", "intersects",
]  # fmt: skip
RELATIONS: tuple[Relation, ...] = get_args(Relation)
VALUE = "value"
"""Scores count a stated value as a claim of its own, under this name."""


@dataclass(frozen=True)
class Series:
    label: str
    values: list[float]
    """One for a bar, a slice or a point of a single line. Otherwise one for each x or category."""


@dataclass(frozen=True)
class Chart:
    type: ChartType
    series: list[Series]
    """In the order of the axis or the legend."""
    x: list[float] = field(default_factory=list)
    """Shared by all the lines, and rising. Bars and pies have none."""
    categories: list[str] = field(default_factory=list)
    """What each place of several series is called: the groups of bars, or the x labels of lines."""
    stacked: bool = False
    title: str = ""
    value_name: str = ""
    """The name of the axis of values."""
    category_name: str = ""

    @property
    def labels(self) -> list[str]:
        return [series.label for series in self.series]

    @property
    def has_lines(self) -> bool:
        return self.type in ("line", "dot_line")

    def alone(self, series: Series) -> "Chart":
        """The chart that one of several series would make, with its categories for labels."""
        pairs = zip(self.categories, series.values, strict=True)
        return Chart(self.type, [Series(category, [value]) for category, value in pairs])


def digest_text(chart: Chart | None) -> str:
    """What stands for a chart in digests and signatures. Stored runs depend on every letter of it.

    A new field may be appended only where it differs from its default.
    """
    if chart is None:
        return "None"
    series = ", ".join(f"Series(label={each.label!r}, values={each.values!r})" for each in chart.series)
    return (
        f"Chart(type={chart.type!r}, series=[{series}], x={chart.x!r}, categories={chart.categories!r}, "
        f"stacked={chart.stacked!r}, title={chart.title!r}, value_name={chart.value_name!r}, "
        f"category_name={chart.category_name!r})"
    )


class Claim(NamedTuple):
    relation: Relation
    subject: str
    object: str | None = None
    """For less, greater and intersects."""
    series: str | None = None
    """Of grouped bars: the series whose bars are compared."""
