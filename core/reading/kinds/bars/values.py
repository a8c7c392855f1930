"""Gives bars their printed numbers, which are also the scale where there is no axis."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....charts.geometry import Rectangle
from ...numbers import number_in
from ...ocr.text import Text
from ...printed import Shape, agreeing, with_printed
from ...rereading import read_again
from ...table import Estimate, Mark
from .row import BarRow
from .series import BarPart

_MOST_READ_AGAIN = 8


def with_numbers(
    row: BarRow, marks: Sequence[Mark], parts: Sequence[BarPart], ignore: Sequence[Text]
) -> list[Mark]:
    """Wings side by side may each have a scale of their own, unless they are two sides of one chart."""
    sides = len({wing[0].sign for wing in row.wings}) > 1
    scales = [0 if sides or len(row.wings) == 1 else part.bar.base for part in parts]
    result = list(marks)
    for scale in set(scales):
        own = [at for at, each in enumerate(scales) if each == scale]
        found = _on_one_scale(row, [marks[at] for at in own], [parts[at] for at in own], ignore)
        for at, mark in zip(own, found, strict=True):
            result[at] = mark
    return _resized(result) if len(set(scales)) > 1 else result


def _on_one_scale(row: BarRow, marks: list[Mark], parts: list[BarPart], ignore: Sequence[Text]) -> list[Mark]:
    page = row.view.surface.page
    shape: Shape = "vertical_bar" if row.view.vertical else "horizontal_bar"
    boxes = [row.box(part.bar, part.start.value, part.end.value) for part in parts]
    marks = with_printed(page, marks, boxes, shape, ignore)
    if not any(mark.value for mark in marks) and any(mark.printed for mark in marks):
        # Once the numbers have given a scale, it tells which belongs to a part that is too short to hold it.
        marks = with_printed(page, _calibrated(marks), boxes, shape, ignore)
        marks = _out_of_scale(page.texts_but(ignore), marks, boxes)
    marks = _doubting_merged(page.texts_but(ignore), marks, boxes)
    return _read_again(row, marks, parts, boxes)


def _calibrated(marks: list[Mark]) -> list[Mark]:
    """With the values that the printed numbers give to the sizes, on a line through nought if one fits."""
    known = [(*mark.size, mark.printed.value, mark.printed.step) for mark in marks if mark.printed]
    sizes, errors, values, steps = np.array(known).T
    slope, offset = float(sizes @ values / max(sizes @ sizes, 1e-9)), 0.0
    misses = np.abs(slope * sizes - values) - steps / 2
    if len(set(values)) > 2 and np.mean(misses > slope * (3 * errors + 1)) > 0.2:
        slope, offset = np.polyfit(sizes, values, 1).tolist()
    scatter = float(np.sqrt(np.mean((offset + slope * sizes - values) ** 2)))

    def value(size: Estimate) -> Estimate:
        error = math.hypot(1.4 * slope * size.error, scatter)
        return Estimate(offset + slope * size.value if size.value else 0, error)

    return [replace(mark, value=value(mark.size)) for mark in marks]


def _out_of_scale(texts: Sequence[Text], marks: list[Mark], boxes: list[Rectangle]) -> list[Mark]:
    """A clear number within a bar outweighs its length, which a designer may have drawn by eye."""
    result = []
    for mark, box in zip(marks, boxes, strict=True):
        within = [text for text in texts if not box.distance_to((text.x, text.y))] if not mark.printed else []
        number = number_in(within[0]) if len(within) == 1 else None
        if number and mark.value and number.confidence > 0.95 and mark.value.value:
            off = abs(number.value / mark.value.value - 1)
            size = Estimate(mark.size.value, abs(mark.size.value) * min(off, 1) + mark.size.error)
            doubted = replace(number, confidence=0.8) if off < 0.3 else None
            error = abs(mark.value.value) * off
            mark = replace(mark, size=size, value=mark.value._replace(error=error), printed=doubted)
        result.append(mark)
    return result


def _doubting_merged(texts: Sequence[Text], marks: list[Mark], boxes: list[Rectangle]) -> list[Mark]:
    """A part that holds two numbers, and fits neither, is two parts whose joint was missed."""
    numbers = [(text.x, text.y) for text in texts if text.confidence > 0.9 and number_in(text)]
    if not numbers or not any(mark.printed for mark in marks):
        return marks
    return [
        replace(mark, size=Estimate(mark.size.value, abs(mark.size.value) / 2), value=None)
        if not mark.printed and (box.distance_to(numbers) == 0).sum() > 1
        else mark
        for mark, box in zip(marks, boxes, strict=True)
    ]


def _read_again(row: BarRow, marks: list[Mark], parts: list[BarPart], boxes: list[Rectangle]) -> list[Mark]:
    """Where most bars have a number, looks for those of the rest. The detector misses many a lone digit."""
    numbers = [mark.printed for mark in marks]
    drawn = sum(bool(part.length) for part in parts)
    if sum(map(bool, numbers)) * 2 < drawn:
        return marks
    missing = [at for at, number in enumerate(numbers) if number is None]
    for at in missing[:_MOST_READ_AGAIN]:
        bar, end = parts[at].bar, parts[at].end.value
        beyond = [row.box(bar, end + 2, end + 2 + max(1.5 * row.width, 30))] if end == bar.length else []
        for box in (boxes[at].grown(-1 if parts[at].length > 12 else -0.3), *beyond):
            text = read_again(row.view.surface.page, box)
            tried = [*numbers[:at], number_in(text) if text else None, *numbers[at + 1 :]]
            if tried[at] and (kept := agreeing(marks, tried)[at]):
                numbers[at] = kept
                break
    return [replace(mark, printed=number) for mark, number in zip(marks, numbers, strict=True)]


def _resized(marks: list[Mark]) -> list[Mark]:
    """With sizes on one scale, if all have values."""
    values = [mark.value for mark in marks if mark.value]
    total = sum(abs(value.value) for value in values)
    if len(values) < len(marks) or not total:
        return marks
    unit = sum(abs(mark.size.value) for mark in marks) / total
    return [
        replace(mark, size=Estimate(unit * v.value, unit * v.error))
        for mark, v in zip(marks, values, strict=True)
    ]
