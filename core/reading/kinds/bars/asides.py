"""A column of numbers beside horizontal bars, under a header of its own: a series that has no bars."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...numbers import number_in
from ...ocr.text import Text
from ...table import Estimate, Mark, Name, Number
from .row import BarRow

_UNMEASURED = 0.8
"""The confidence that such a column is a series like the others. Nothing drawn bears it out."""


class Aside(NamedTuple):
    name: Name
    marks: list[Mark]


def find_asides(
    row: BarRow, marks: Sequence[Mark], headers: Sequence[Text], ignore: Sequence[Text]
) -> list[Aside]:
    """Under the headers that no bars took. Totals of the bars are left out."""
    printed = [mark for mark in marks if mark.printed and mark.size.value]
    total = sum(abs(mark.printed.value) for mark in printed if mark.printed)
    if row.view.vertical or not total:
        return []
    unit = sum(abs(mark.size.value) for mark in printed) / total
    labels = {mark.place: mark.label for mark in marks}
    texts, count = row.view.surface.page.texts_but(ignore), marks[-1].series + 1
    asides: list[Aside] = []
    for header in headers:
        beneath = [text for text in texts if abs(text.x - header.x) < header.length / 2 + text.size]
        column = {
            place: number
            for place in labels
            for text in beneath
            if abs(text.y - place) < row.width / 2
            and text.box.left > row.plot.right
            and (number := number_in(text))
        }
        if len(column) > 0.6 * len(labels) and not _is_a_total(column, marks, count):
            own = [
                Mark(
                    place,
                    Estimate(unit * n.value, unit * n.step / 2),
                    labels[place],
                    count + len(asides),
                    printed=n,
                )
                for place, n in column.items()
            ]
            asides.append(Aside(Name(header.text, _UNMEASURED * header.confidence), own))
    return asides


def _is_a_total(column: dict[float, Number], marks: Sequence[Mark], count: int) -> bool:
    """Of neighbouring series."""
    values = {(mark.place, mark.series): mark.value.value for mark in marks if mark.value}
    sums = np.cumsum(
        [[0, *(values.get((place, series), 0) for series in range(count))] for place in column], axis=1
    )
    stated = np.array([number.value for number in column.values()])
    slack = 0.03 * np.abs(stated) + 1.5 * max(number.step for number in column.values())
    spans = combinations(range(count + 1), 2)
    return any(
        np.mean(np.abs(sums[:, last] - sums[:, first] - stated) < slack) > 0.7 for first, last in spans
    )
