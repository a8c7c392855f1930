"""How a varied chart is arranged, in terms that any drawing library can follow."""

from dataclasses import dataclass
from typing import Literal

from ...dice import Dice
from .content import Content

Key = Literal["axis", "right", "left", "top", "bottom", "inside", "ends", "rim", "leaders", "slices"]
Colouring = Literal["one", "highlight", "signs", "distinct", "similar"]
Printed = Literal["none", "outside", "inside", "middle"]
Crowding = Literal["wrap", "turn", "skip"]

SIDES: tuple[Key, ...] = ("right", "left", "top", "bottom")


@dataclass(frozen=True)
class Design:
    width: int
    height: int
    """In the units of font sizes. A picture may have several pixels to each."""
    key: Key
    """Where the series are named: on the axis, in a legend on a side or inside, or beside their marks."""
    legend_titled: bool
    colouring: Colouring
    printed: Printed
    """Where values are written: beyond the end of a mark, within its end, or at its middle."""
    as_shares: bool
    """Whether a pie's values are written as percentages of the whole."""
    value_axis: bool
    from_zero: bool
    crowding: Crowding
    """What is done when the labels beneath a plot do not fit side by side."""
    angle: int
    hole: float
    """A doughnut's, as a share of its radius."""
    joined: bool
    """Whether a line runs through the dots."""
    dark: bool

    @property
    def has_legend(self) -> bool:
        return self.key in (*SIDES, "inside")


def choose_design(content: Content, dice: Dice, roominess: float = 1) -> Design:
    chart, count = content.chart, len(content.places)
    width = dice.between(420, 900)
    height = min(max(width / dice.between(1.1, 2.1), 290), 640)
    if chart.type == "horizontal_bar":
        height = max(height, 130 + count * dice.between(17, 26) * (1.6 if content.several else 1))
    elif chart.type != "pie":
        width = max(width, 110 + min(count, 30) * dice.between(14, 24))
    key, printed = _key(content, dice), _printed(content, dice)
    value_axis = printed == "none" or bool(chart.value_name) or dice.chance(0.35)
    crowding: dict[Crowding, float] = {"wrap": 3, "turn": 3, "skip": 7 if content.stepped else 0}
    return Design(
        width=round(width * roominess),
        height=round(height * roominess),
        key=key,
        legend_titled=dice.chance(0.25),
        colouring=_colouring(content, key, dice),
        printed=printed,
        as_shares=content.notation.suffix != "%" and dice.chance(0.5),
        value_axis=value_axis,
        from_zero=dice.chance(0.4)
        if chart.has_lines
        else chart.stacked or not value_axis or dice.chance(0.87),
        crowding=dice.weighted(crowding),
        angle=dice.one_of([25, 30, 45, 45, 45, 60, 90, 90, 90, -45]),
        hole=dice.between(0.35, 0.7) if dice.chance(0.35) else 0,
        joined=dice.chance(0.7),
        dark=dice.chance(0.14),
    )


def _key(content: Content, dice: Dice) -> Key:
    chart = content.chart
    weights: dict[Key, float] = {"right": 3, "left": 0.6, "top": 2, "bottom": 2.5}
    if chart.type == "pie":
        weights |= {"rim": 4, "leaders": 4, "slices": 4}
    elif content.several:
        weights |= {"inside": 5, "ends": 4 if chart.has_lines else 0}
    elif chart.has_lines or content.stepped or len(chart.series) > 7 or dice.chance(0.85):
        return "axis"
    return dice.weighted(weights)


def _printed(content: Content, dice: Dice) -> Printed:
    chart = content.chart
    weights: dict[Printed, float] = {"none": 4.5, "outside": 4, "inside": 1.2, "middle": 0.6}
    if chart.type == "pie":
        weights = {"none": 2.5, "outside": 3.5, "middle": 4}
    elif chart.has_lines:
        weights = {"none": 1, "outside": 0 if content.several or len(content.places) > 16 else 1}
    elif chart.stacked:
        weights = {"none": 1, "middle": 1}
    return dice.weighted(weights)


def _colouring(content: Content, key: Key, dice: Dice) -> Colouring:
    count = len(content.chart.series)
    weights: dict[Colouring, float] = {"distinct": 3, "similar": 1 if count <= 5 else 0}
    if key == "axis" and content.chart.has_lines:
        return "one"
    if key == "axis":
        weights = {"one": 6, "highlight": 1.5, "distinct": 2, "similar": 0.6 if count <= 5 else 0}
        weights["signs"] = 5 if content.rows.min() < 0 else 0
    return dice.weighted(weights)
