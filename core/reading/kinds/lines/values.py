"""The values that are printed at the points of lines. Where there is no axis, they give the scale."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from ....charts.geometry import Rectangle
from ...numbers import number_in, parse_number
from ...ocr.text import Text
from ...page import Page
from ...printed import with_printed
from ...table import Estimate, Mark, Name

_NEAR = 1.8
"""In sizes of its font: the farthest that a value stands from its point."""
_NUMBER = r"[-+]?[$€£]?\d[\d.,]* ?[%kKMB]?"
_NAME_AND_VALUE = re.compile(
    rf"(?P<early>{_NUMBER}) (?P<late_name>\D.*)|(?P<name>.*?[^\s:,])(?::? |(?<=[a-z]))(?P<late>{_NUMBER})"
)


def with_values(
    page: Page, marks: Sequence[Mark], heights: Sequence[float], size: float, used: Sequence[Text]
) -> list[Mark]:
    """`heights` are the marks' pixel rows, and `size` is a marker's."""
    boxes = [Rectangle(m.place, y, m.place, y).grown(size / 2) for m, y in zip(marks, heights, strict=True)]
    if not any(mark.value for mark in marks):
        marks = _calibrated(marks, boxes, page.texts_but(used))
    return with_printed(page, marks, boxes, "point", used)


def _calibrated(marks: Sequence[Mark], boxes: Sequence[Rectangle], texts: Sequence[Text]) -> list[Mark]:
    """With values on the rising line that most numbers share with a point near them."""
    centres, rows = np.array([box.centre for box in boxes]), []
    for order, text in enumerate(texts):
        if (number := number_in(text)) and not (number.text.isdecimal() and 1900 < number.value < 2100):
            away = (text.box.distance_to(centres) - boxes[0].width / 2) / text.size
            cost = away + np.abs(centres[:, 0] - text.x) / text.size / 2
            near = [index for index in np.argsort(cost)[:2].tolist() if away[index] < _NEAR]
            rows += [
                (order, marks[index].size.value, number.value, number.step, cost[index]) for index in near
            ]
    if not rows:
        return list(marks)
    orders, sizes, values, steps, costs = np.array(rows).T
    best, most = None, 0.0
    for one, other in combinations(np.argsort(costs)[:24], 2):
        rise, growth = sizes[other] - sizes[one], values[other] - values[one]
        if orders[one] != orders[other] and abs(rise) > 3 and rise * growth > 0:
            off = np.abs(values[one] + (sizes - sizes[one]) * growth / rise - values)
            fitting = np.flatnonzero(off < 0.8 * steps + 1.5 * growth / rise)
            fitting = fitting[np.unique(orders[fitting], return_index=True)[1]]
            if (merit := len(fitting) - 0.05 * costs[fitting].sum()) > most:
                best, most = fitting, merit
    # Often only the first and the last value are printed, and then nothing checks them but their order.
    count = len(set(orders))
    if best is None or len(best) < max(min(count, 3), 0.6 * count):
        return list(marks)
    sizes, values = sizes[best], values[best]
    slope, offset = np.polyfit(sizes, values, 1).tolist()
    scatter = max(
        float(np.std(values - offset - slope * sizes)), steps[best].min() / np.sqrt(12), 0.4 * slope
    )

    def value_of(mark: Mark) -> Estimate:
        far = (mark.size.value - sizes.mean()) / sizes.std()
        error = np.hypot(slope * mark.size.error, scatter * np.sqrt((1 + far**2) / len(sizes)))
        return Estimate(offset + slope * mark.size.value, float(error))

    return [replace(mark, value=value_of(mark)) for mark in marks]


def parted(name: Name, text: Text, marks: list[Mark], series: int) -> Name:
    """ "Peers 85%" is a name and a value, which is put into `marks`. "Age 18" does not fit its point."""
    name = replace(name, text=name.text.lstrip("●•■◆▲ "))  # The last marker of its line.
    match = _NAME_AND_VALUE.fullmatch(name.text)
    number = match and parse_number(match["early"] or match["late"], text.confidence)
    own = [index for index, mark in enumerate(marks) if mark.series == series]
    if not (match and number and own):
        return name
    x = text.box.left if match["early"] else text.box.right
    index = min(own, key=lambda index: abs(marks[index].place - x))
    value = marks[index].value
    if value and abs(value.value - number.value) <= 3.5 * value.error + number.step / 2:
        marks[index] = replace(marks[index], printed=marks[index].printed or number)
    elif value or "%" not in number.text:
        return name
    return replace(name, text=match["name"] or match["late_name"])
