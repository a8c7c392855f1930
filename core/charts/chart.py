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
MOST_MARKS = 60
"""That a model can attend to and name in one chart."""
Arrangement = Literal["single", "grouped", "stacked", "diverging"]
BOX_LEVELS = ("lower whisker", "lower quartile", "median", "upper quartile", "upper whisker")
"""The names of a box plot's series."""

Relation = Literal[
    "minimum", "maximum", "low_median", "high_median", "less", "greater",
    "min_area", "max_area", "smoothest", "roughest", "lowest_value", "highest_value", "intersects",
    "equals", "second_highest", "tied_maximum", "tied_minimum",
    "always_highest", "mostly_highest", "ends_highest", "ends_lowest", "overtakes",
    "rises", "falls", "spans", "x_spans", "mode",
    "positive_correlation", "negative_correlation", "no_correlation",
]  # fmt: skip
RELATIONS: tuple[Relation, ...] = get_args(Relation)
FIGCAP_RELATIONS = RELATIONS[:13]
"""Those that the generator claims. Only alt text has the others."""
TOTAL, EACH = "(total)", "(each)"
"""In place of a series' name: the sum of all series, and every one of them."""
VALUE = "value"
"""Scores count a stated value as a claim of its own, under this name."""


@dataclass(frozen=True)
class Series:
    label: str
    values: list[float]
    """One for a bar, a slice or a point of a single line. Otherwise one for each x or category."""
    x: list[float] = field(default_factory=list)
    """Its own, if not the chart's: of a scatter plot's points, or the places that a shorter series has.

    Categories stand at the chart's x, or else at 0, 1, 2 and so on.
    """


@dataclass(frozen=True)
class Chart:
    type: ChartType
    series: list[Series]
    """In the order of the axis or the legend."""
    x: list[float] = field(default_factory=list)
    """Shared by all the lines, and rising. Bars and pies have none. Of a histogram, the edges of its bins."""
    categories: list[str] = field(default_factory=list)
    """What each place of several series is called: groups of bars, x labels, boxes or columns."""
    stacked: bool = False
    title: str = ""
    value_name: str = ""
    """The name of the axis of values."""
    category_name: str = ""
    diverging: bool = False

    @property
    def labels(self) -> list[str]:
        return [series.label for series in self.series]

    @property
    def places(self) -> list[str]:
        return self.categories or [f"{x:g}" for x in self.x]

    @property
    def has_lines(self) -> bool:
        return self.type in ("line", "dot_line", "area")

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
    series = ", ".join(
        f"Series(label={each.label!r}, values={each.values!r}{f', x={each.x!r}' if each.x else ''})"
        for each in chart.series
    )
    return (
        f"Chart(type={chart.type!r}, series=[{series}], x={chart.x!r}, categories={chart.categories!r}, "
        f"stacked={chart.stacked!r}, title={chart.title!r}, value_name={chart.value_name!r}, "
        f"category_name={chart.category_name!r}{', diverging=True' if chart.diverging else ''})"
    )


class Claim(NamedTuple):
    relation: Relation
    subject: str
    """Empty where the claim is about all the values of its series, as a range or a correlation is."""
    object: str | None = None
    """For less, greater, intersects and overtakes."""
    series: str | None = None
    """Its scope: a series whose categories are compared, a category whose series are, `TOTAL` or `EACH`."""
