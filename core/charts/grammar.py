"""The words for a chart's facts. The parser reads captions with these same templates."""

from collections.abc import Sequence
from itertools import product
from typing import Literal

import numpy as np

from .chart import Arrangement, Chart, ChartType, Claim, Relation
from .dice import Dice
from .facts import clear_facts, compares_points, is_grouped

Detail = Literal["high-level", "detailed"]

TYPE_NAMES: dict[ChartType, tuple[str, ...]] = {
    "vertical_bar": ("vertical bar chart", "vertical bar graph"),
    "horizontal_bar": ("horizontal bar chart", "horizontal bar graph"),
    "pie": ("pie chart", "pie graph"),
    "line": ("line plot", "line chart"),
    "dot_line": ("dot-line plot", "dot-line chart"),
}
MARK_NAMES: dict[ChartType, tuple[str, ...]] = {
    "vertical_bar": ("bars", "categories"),
    "horizontal_bar": ("bars", "categories"),
    "pie": ("slices", "categories"),
    "line": ("lines", "categories"),
    "dot_line": ("lines", "categories"),
    "area": ("series",),
    "scatter": ("series",),
    "histogram": ("series",),
    "box": (),
    "heat_map": ("rows",),
}

_TYPE = ("This is a {type}", "The figure is a {type}", "The figure shows a {type}")
_COUNT = ("It has {count} {marks}", "It contains {count} {marks}", "It compares {count} {marks}")
_TYPE_AND_COUNT = (
    "This is a {type} with {count} {marks}",
    "The figure is a {type} of {count} {marks}",
    "This {type} has {count} {marks}",
    "This {type} shows {count} {marks}",
    "This {type} compares {count} {marks}",
    "There are {count} {marks} in this {type}",
    *(f"{kind}. {count}" for kind, count in product(_TYPE, _COUNT)),
)
_LABELS = (": {labels}", ", named {labels}", ". They are {labels}", "; their names are {labels}")
OPENINGS = tuple(f"{head}{tail}." for head, tail in product(_TYPE_AND_COUNT, _LABELS))
"""With two names for the type and two for its marks, 240 wordings of each chart."""

CLAIMS: dict[Relation, tuple[str, ...]] = {
    "maximum": ("{subject} is the maximum.", "{subject} is the largest."),
    "minimum": ("{subject} is the minimum.", "{subject} is the smallest."),
    "low_median": ("{subject} is the low median.", "{subject} is the lower median."),
    "high_median": ("{subject} is the high median.", "{subject} is the upper median."),
    "highest_value": ("{subject} has the highest value.", "{subject} reaches the highest point."),
    "lowest_value": ("{subject} has the lowest value.", "{subject} reaches the lowest point."),
    "max_area": ("{subject} has the maximum area under the curve.", "{subject} has the largest area."),
    "min_area": ("{subject} has the minimum area under the curve.", "{subject} has the smallest area."),
    "smoothest": ("{subject} is the smoothest.", "{subject} is the smoothest line."),
    "roughest": ("{subject} is the roughest.", "{subject} is the roughest line."),
    "less": ("{subject} is less than {object}.", "{subject} is smaller than {object}."),
    "greater": ("{subject} is greater than {object}.", "{subject} is larger than {object}."),
    "intersects": ("{subject} intersects {object}.", "{subject} crosses {object}."),
}

# Alt text, which is written for charts that were read from a picture. Any {about} may be empty.
# Its sentences that make claims are in `wording`.
KINDS: dict[str, tuple[ChartType, Arrangement]] = {
    "Bar chart": ("vertical_bar", "single"),
    "Grouped bar chart": ("vertical_bar", "grouped"),
    "Stacked bar chart": ("vertical_bar", "stacked"),
    "Horizontal bar chart": ("horizontal_bar", "single"),
    "Grouped horizontal bar chart": ("horizontal_bar", "grouped"),
    "Stacked horizontal bar chart": ("horizontal_bar", "stacked"),
    "Diverging bar chart": ("vertical_bar", "diverging"),
    "Diverging horizontal bar chart": ("horizontal_bar", "diverging"),
    "Area chart": ("area", "single"),
    "Stacked area chart": ("area", "stacked"),
    "Scatter plot": ("scatter", "single"),
    "Histogram": ("histogram", "single"),
    "Box plot": ("box", "single"),
    "Heat map": ("heat_map", "single"),
    "Pie chart": ("pie", "single"),
    "Line chart": ("line", "single"),
    "Dot-line chart": ("dot_line", "single"),
}
UNKNOWN_KIND, OF_UNKNOWN_KIND = "Chart", " of a kind that could not be read"
SERIES, POINTS = "series", "points"
"""What grouped bars, and a single line, are counted in."""
LEADS = {
    "list": "{kind}{about} with {count} {marks}: {labels}.",
    "counted range": "{kind}{about} with {count} {marks}, from {first} to {last}.",
    "count": "{kind}{about} with {count} {marks}.",
    "range": "{kind}{about} from {first} to {last}.",
    "bare": "{kind}{about}.",
}
SOME_LABELS = "Its labels include {some}."
CATEGORIES = {
    "list": "It has {count} {places}: {labels}.",
    "counted range": "It has {count} {places}, from {first} to {last}.",
    "range": "It runs from {first} to {last}.",
}
"""Of a chart with several series."""
GROUPS, BOXES, COLUMNS = PLACES = ("groups", "boxes", "columns")
SUBTITLE = "The subtitle reads {quote}."
AXIS, AXES = (
    "The {direction} axis is labelled {quote}.",
    "The horizontal axis is labelled {quote}, and the vertical axis {quote2}.",
)
DIRECTIONS = ("horizontal", "vertical")
FIGURE, PANEL = "Figure with {count} panels{about}.", "Panel {count}{name}:"
_IN_SERIES = "In {series}, {subject} is the largest."

# What a describer mentions, in order: one clear fact of each group, with this probability.
_Plan = tuple[tuple[tuple[Relation, ...], float], ...]
_POINTS_PLAN: _Plan = (
    (("maximum",), 0.95),
    (("minimum",), 0.95),
    (("low_median", "high_median"), 0.5),
)
_LINES_PLAN: _Plan = (
    (("highest_value",), 0.85),
    (("lowest_value",), 0.85),
    (("max_area", "min_area"), 0.6),
    (("smoothest", "roughest"), 0.6),
)
_SECOND_COMPARISON = 0.4


def references(chart: Chart, detail: Detail, rng: np.random.Generator, count: int) -> list[str]:
    """`count` true captions, each worded afresh. Detailed ones state clear facts only."""
    facts = clear_facts(chart) if detail == "detailed" else []
    return [
        " ".join([opening(chart, rng), *(word(c, rng) for c in _choose(chart, facts, rng))])
        for _ in range(count)
    ]


def opening(chart: Chart, rng: np.random.Generator) -> str:
    """The type, the count, and the labels in the chart's order."""
    return (
        Dice(rng)
        .one_of(OPENINGS)
        .format(
            type=Dice(rng).one_of(TYPE_NAMES[chart.type]),
            marks=Dice(rng).one_of(mark_names(chart)),
            count=len(chart.labels),
            labels=in_words(chart.labels),
        )
    )


def mark_names(chart: Chart) -> tuple[str, ...]:
    """What its labels may be counted as."""
    if is_grouped(chart):
        return (SERIES,)
    return (POINTS, "categories") if chart.has_lines and compares_points(chart) else MARK_NAMES[chart.type]


def in_words(labels: Sequence[str]) -> str:
    *others, last = labels
    return f"{', '.join(others)} and {last}" if others else last


def word(claim: Claim, rng: np.random.Generator) -> str:
    """A sentence that makes `claim`. Within a series, only the maximum is claimed."""
    if claim.series:
        return _IN_SERIES.format(series=claim.series, subject=claim.subject)
    return Dice(rng).one_of(CLAIMS[claim.relation]).format(subject=claim.subject, object=claim.object)


def _choose(chart: Chart, facts: Sequence[Claim], rng: np.random.Generator) -> list[Claim]:
    """The extremes, then a comparison or two."""
    if is_grouped(chart):
        return [fact for fact in facts if fact.relation == "maximum"]
    chosen: list[Claim] = []
    for relations, probability in _POINTS_PLAN if compares_points(chart) else _LINES_PLAN:
        if "low_median" in relations and len(chart.series) < 3:
            continue
        candidates = [fact for fact in facts if fact.relation in relations]
        if candidates and rng.random() < probability:
            chosen.append(Dice(rng).one_of(candidates))

    # The facts hold each pair both ways round, so a uniform draw favours neither less nor
    # greater, and the order of the labels says nothing of which it will be.
    pairs = [fact for fact in facts if fact.object is not None]
    settled = {claim.subject for claim in chosen if claim.relation in ("maximum", "minimum")}
    news = [pair for pair in pairs if not settled & {pair.subject, pair.object}]
    wanted = 1 + (rng.random() < _SECOND_COMPARISON)
    if not news:
        news, wanted = pairs, 1
    while news and wanted:
        pair = Dice(rng).one_of(news)
        chosen.append(pair)
        news = [p for p in news if {p.subject, p.object} != {pair.subject, pair.object}]
        wanted -= 1
    return chosen
