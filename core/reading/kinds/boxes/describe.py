"""What is said of boxes: how their medians rank, and how widely each spreads."""

from ....charts import wording
from ....charts.chart import BOX_LEVELS, Claim
from ...describe.claims import Finding, Sentence, if_sure, text_of
from ...describe.grid import Grid
from ...describe.phrasing import made_up, minor, say
from ...describe.points import Points
from ...describe.sentences import comparisons_of, extremes_of
from ...table import Reading

_MOST_BOXES = 8
_TOLD = BOX_LEVELS[2], BOX_LEVELS[1], BOX_LEVELS[3]


def describe_boxes(reading: Reading) -> list[Sentence]:
    grid = Grid(reading)
    levels = {text_of(reading.series[series].name): series for series in grid.series}
    if BOX_LEVELS[2] not in levels:
        return []
    medians = grid.along(levels[BOX_LEVELS[2]])
    if len(grid.labels) == 1:
        boxes = _of_box(grid.across(0), None, reading.confidence * medians.whole)
        return [*boxes, *say(wording.BOXES, grid.span())]
    each = map(grid.across, range(len(grid.labels) if len(grid.labels) <= _MOST_BOXES else 0))
    boxes = [sentence for box in each for sentence in _of_box(box, box.scope, box.trust)]
    ranked = made_up(
        extremes_of(medians, wording.MEDIANS), comparisons_of(medians, wording.MEDIAN_COMPARISONS)
    )
    return [
        *ranked,
        *minor(
            [*say(wording.BOXES, [] if ranked else medians.span()), *boxes, *say(wording.BOXES, grid.span())]
        ),
    ]


def _of_box(box: Points, scope: str | None, trust: float) -> list[Sentence]:
    amounts = {text_of(name): box.amount(place) for place, name in enumerate(box.names)}
    found: list[Finding] = [
        each
        for level in _TOLD
        for each in if_sure(Claim("equals", level, None, scope), trust, amounts.get(level))
    ]
    return say(wording.BOXES, found) or say(wording.BOXES, found[:1])
