"""What `capt caption` says of each input: a line of text or JSON."""

import json
from dataclasses import asdict, dataclass, field
from typing import Literal

from ..core.charts.chart import Arrangement, ChartType, Relation
from .caption_cells import as_cell

Status = Literal["ok", "partial", "no_chart", "error"]


@dataclass(frozen=True)
class Candidate:
    caption: str
    log_probability: float


@dataclass(frozen=True)
class Node:
    name: str
    box: list[float]
    """Left, top, right and bottom, as shares of the upright image."""


@dataclass(frozen=True)
class Edge:
    subject: int
    """An index into the graph's objects."""
    predicate: str
    object: int
    probability: float


@dataclass(frozen=True)
class SceneGraph:
    objects: list[Node]
    edges: list[Edge]


@dataclass(frozen=True)
class Assertion:
    relation: Relation
    subject: str | None
    """None where the claim is about all the values of its series, as a range or a correlation is."""
    object: str | None
    series: str | None
    """A series whose categories are compared, or a category whose series are.

    Without one, categories of several series are compared by their totals if stacked, or else in each series.
    """
    confidence: float
    value: float | None = None
    """The subject's, as the text states it. Without a subject, where a trend or a range begins."""
    share: float | None = None
    """Or a slice's measured share of the pie, from 0 to 1."""
    exact: bool | None = None
    """Whether that number was printed on the chart. One that was measured is called "about"."""
    object_value: float | None = None
    """The object's, or where that trend or range ends."""
    object_exact: bool | None = None
    panel: int = 0
    """An index into the row's panels."""


@dataclass(frozen=True)
class Cell:
    """A bar, a slice, a point, a bin, a cell of a heat map, or one level of a box."""

    label: str | None
    label_confidence: float | None
    label_printed: bool | None
    series: str | None
    value: float | None
    """In the units of the axis, or for a slice in percent."""
    error: float | None
    """One standard deviation of that."""
    printed: float | None
    """The number that stands beside it."""
    size: float
    """From -1 to 1, relative to the largest. It needs no axis."""
    size_error: float
    x: float | None = None
    """Of a scatter plot's point, of a bin's middle, or of a line's point on an axis of numbers."""
    row: int = 0
    column: int = 0
    """Its place in the chart's table, from 0: categories go down, and series across. Names may be missing."""
    series_confidence: float | None = None


@dataclass(frozen=True)
class Panel:
    """One chart of a figure."""

    chart_type: ChartType | None
    box: list[float]
    """Of its plot: left, top, right and bottom, as shares of the upright image."""
    caption: str | None
    description: str
    labels: list[str]
    claims: list[Assertion]
    table: "Table"
    description_claims: list[Assertion] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    confidence: float
    """That it is a chart of this type."""
    complete: float
    """The confidence that no mark was missed."""
    arrangement: Arrangement
    title: str | None
    value_name: str | None
    category_name: str | None
    marks: list[Cell]
    subtitle: str | None = None
    unit: str | None = None
    """How a value is written, with braces for the number: "{}%", "${}"."""


@dataclass(frozen=True)
class Row:
    image: str
    status: Status
    caption: str | None = None
    reason: str | None = None
    log_probability: float | None = None
    words: list[str] = field(default_factory=list)
    tags: list[str] | None = None
    """For each word "object", "predicate" or "none". None from a model with no tag head."""
    graph: SceneGraph | None = None
    alternatives: list[Candidate] = field(default_factory=list)
    """The rest of the n best, or of the samples."""
    model: str | None = field(default=None, kw_only=True)
    """What made the row: "reader", or a model's name. None for an error."""


@dataclass(frozen=True)
class ChartRow(Row):
    chart_type: ChartType | None = None
    labels: list[str] = field(default_factory=list)
    """Those that a model's caption names. With no model, all that are printed."""
    claims: list[Assertion] = field(default_factory=list)
    labels_read: list[str] = field(default_factory=list)
    """Those that OCR found for a model."""
    table: Table | None = None
    """What was read, with no model."""
    description: str | None = None
    """The long form of the reader's caption."""
    description_claims: list[Assertion] = field(default_factory=list)
    panels: list[Panel] = field(default_factory=list)


def as_json(row: Row) -> str:
    return json.dumps(asdict(row))


def fields_of(row: Row) -> list[str]:
    """The input, its status, and its captions or else the reason."""
    return [
        row.image,
        row.status,
        row.caption or row.reason or "",
        *(each.caption for each in row.alternatives),
    ]


def as_text(row: Row) -> str:
    return "\t".join(as_cell(text, for_spreadsheet=False) for text in fields_of(row))


def as_sentence(row: Row) -> str:
    """The caption alone, or else the reason."""
    return as_cell(row.caption or f"{row.reason}.".capitalize(), for_spreadsheet=False)
