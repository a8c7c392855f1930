"""Ties the numbers printed on a chart to its marks, and keeps those that agree with what was measured."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Literal

from ..charts.geometry import Rectangle
from .axes.rows import cut_at
from .numbers import Point, decimal_point, parse_number, parse_quantity
from .ocr.text import Text
from .page import Page
from .table import Estimate, Mark, Number

Shape = Literal["vertical_bar", "horizontal_bar", "point"]

_DEVIATIONS = 3.5
"""How far a true number may be from what was measured."""


def with_printed(
    page: Page, marks: Sequence[Mark], boxes: Sequence[Rectangle], shape: Shape, ignore: Sequence[Text] = ()
) -> list[Mark]:
    """The marks with `printed` filled in. `boxes` are the bars, or small boxes round the points of a line.

    Ignore the texts of the axes and the legend.
    """
    texts = page.texts_but(ignore)
    point = decimal_point([text.text for text in texts])
    legible = [text for text in _apart(page, texts, boxes, shape) if text.confidence > 0.3]
    found = [(text, number) for text in legible if (number := _number(text, point))]
    offers = sorted(
        (cost, index, order)
        for index, (mark, box) in enumerate(zip(marks, boxes, strict=True))
        for order, (text, number) in enumerate(found)
        if (cost := _distance(text, box, shape) + _misfit(mark, number)) < math.inf
        if not _is_anyones(text, mark, box)
    )
    numbers: list[Number | None] = [None] * len(marks)
    used = set()
    for _, index, order in offers:
        if numbers[index] is None and order not in used:
            numbers[index] = found[order][1]
            used.add(order)
    kept = agreeing(marks, numbers)
    return [replace(mark, printed=number) for mark, number in zip(marks, kept, strict=True)]


def agreeing(marks: Sequence[Mark], numbers: Sequence[Number | None]) -> list[Number | None]:
    """Of numbers tied to marks, those that fit their `value`, or else are in line with their `size`."""
    pairs = {index: (marks[index], number) for index, number in enumerate(numbers) if number}
    by_value = {at: kept for at, (mark, number) in pairs.items() if (kept := _checked(number, mark.value))}
    if len(by_value) <= len(pairs) / 2:
        # There is no axis, or it is in other units: thousands, say, or a pie's percent.
        by_value = max(by_value, _in_proportion(pairs), key=len)
    steps = sorted(number.step for number in by_value.values())
    for index, number in by_value.items():
        # A speck that is read as one more decimal changes the value too little to show.
        if len(steps) > 3 and number.step < min(1, 0.5 * steps[1]):
            by_value[index] = replace(number, confidence=0.7 * number.confidence)
    return [by_value.get(index) for index in range(len(marks))]


def _number(text: Text, point: Point) -> Number | None:
    """In small print a dollar sign is read as an S, and a nought before a unit as an O."""
    mended = re.sub(r"^(\$?)O(?=( ?[%tgm]| [a-z]+)?$)", r"\g<1>0", re.sub(r"^S(?=\d)", "$", text.text))
    return parse_quantity(mended, text.confidence, point)


def _apart(page: Page, texts: list[Text], boxes: Sequence[Rectangle], shape: Shape) -> list[Text]:
    """The numbers over narrow bars are often read as one line."""
    if shape == "horizontal_bar":
        return texts
    places = sorted({box.centre[0] for box in boxes})
    numeric = [text for text in texts if sum(map(str.isdecimal, text.text)) > len(text.text) / 3]
    return [piece for text in numeric for piece in cut_at(page, text, places) or [text]]


def _distance(text: Text, box: Rectangle, shape: Shape) -> float:
    """In sizes of the font, and infinite where a mark's number would not stand."""
    own = text.box
    across = max(box.left - own.right, own.left - box.right, 0) / text.size
    down = max(box.top - own.bottom, own.top - box.bottom, 0) / text.size
    aside = abs(text.x - box.centre[0]) / text.size, abs(text.y - box.centre[1]) / text.size
    if shape == "point":
        return math.hypot(across, down) + 0.5 * aside[0] if math.hypot(across, down) < 1.8 else math.inf
    upright = shape == "vertical_bar"
    beyond, off, width = (down, aside[0], box.width) if upright else (across, aside[1], box.height)
    if off > max(0.4 * width / text.size, 0.4):
        return math.inf
    # Some programs set the numbers in a column of their own, far from the short bars.
    return off + min(beyond, 2 + beyond / 100) if beyond < 2.5 or shape == "horizontal_bar" else math.inf


def _is_anyones(text: Text, mark: Mark, box: Rectangle) -> bool:
    """Any number fits a mark that could not be measured, and so its own must stand at it."""
    return mark.size.error > text.size and bool(
        box.distance_to((text.x, text.y)) > text.length / 2 + text.size
    )


def _misfit(mark: Mark, number: Number) -> float:
    """Of several numbers near a mark, the one that fits is its own."""
    return 0 if mark.value is None or _checked(number, mark.value) else 5


def _checked(number: Number, measured: Estimate | None) -> Number | None:
    """The number if it fits, and surer by as much as a misreading would have shown."""
    if measured is None:
        return None
    for each in _readings(number):
        slack = _DEVIATIONS * measured.error + each.step / 2
        if abs(each.value - measured.value) <= slack:
            return _surer(each, slack)
    return None


def _readings(number: Number) -> Iterator[Number]:
    """As it was read, and then as it may have been meant."""
    yield number
    signless = [f"-{number.text}"] if number.value > 0 else []  # The sign is lost in a bar, or left out.
    # A grid line that runs through the space after the thousands looks like a point.
    spaced = [re.sub(r"\.(?=\d{3}\b)", " ", number.text)] if number.confidence < 0.95 else []
    for text in (*signless, *spaced):
        if other := parse_number(text, number.confidence):
            yield other


def _surer(number: Number, slack: float) -> Number:
    digits = max(1, math.log10(max(abs(number.value) / number.step, 1)) + 1)
    unchecked = min(1, max(0.1, math.log10(2 * slack / number.step) / digits))
    return replace(number, confidence=1 - (1 - number.confidence) * unchecked)


def _in_proportion(pairs: dict[int, tuple[Mark, Number]]) -> dict[int, Number]:
    """Those that lie on one rising line over the sizes, if most do. It need not pass through nought."""
    points = [(mark.size.value, number.value) for mark, number in pairs.values()]
    spread = sorted(points)[:: max(1, len(points) // 12)]
    # Any two points lie on a line, so with few numbers it must be the one through nought.
    lines = [((0.0, 0.0), point) for point in spread]
    lines += combinations(spread, 2) if len(points) > 2 else []
    best: dict[int, Number] = {}
    for (size, value), (other_size, other_value) in lines:
        slope = (other_value - value) / (other_size - size) if other_size != size else 0
        if slope <= 0:
            continue
        fitting = {}
        for index, (mark, number) in pairs.items():
            # The two numbers that the line is drawn through were measured and rounded as well.
            error = 1.4 * slope * mark.size.error + number.step / 2 / _DEVIATIONS
            if kept := _checked(number, Estimate(value + slope * (mark.size.value - size), error)):
                fitting[index] = kept
        if len(fitting) > max(len(best), 1 if size == value == 0 else 2):
            best = fitting
    return best if len(best) > 0.6 * len(pairs) else {}
