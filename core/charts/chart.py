"""What a chart shows, and what can be claimed of it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

ChartType = Literal["vertical_bar", "horizontal_bar", "pie", "line", "dot_line"]
CHART_TYPES: tuple[ChartType, ...] = get_args(ChartType)

Relation = Literal[
    "minimum", "maximum", "low_median", "high_median", "less", "greater",
    "min_area", "max_area", "smoothest", "roughest", "lowest_value", "highest_value", "intersects",
]  # fmt: skip
RELATIONS: tuple[Relation, ...] = get_args(Relation)


@dataclass(frozen=True)
class Series:
    label: str
    values: list[float]
    """One for a bar or a slice. A line has one for each x."""


@dataclass(frozen=True)
class Chart:
    type: ChartType
    series: list[Series]
    """In the order of the axis or the legend."""
    x: list[float] = field(default_factory=list)
    """Shared by all the lines, and rising. Bars and pies have none."""

    @property
    def labels(self) -> list[str]:
        return [series.label for series in self.series]

    @property
    def has_lines(self) -> bool:
        return self.type in ("line", "dot_line")


class Claim(NamedTuple):
    relation: Relation
    subject: str
    object: str | None = None
    """For less, greater and intersects."""
