"""Where lines may be: the room that the labels of the two axes mark out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ....charts.geometry import Rectangle
from ...numbers import number_in
from ...ocr.text import Text


@dataclass(frozen=True)
class Frame:
    box: Rectangle
    """Generous: it holds the plot, and may hold more."""
    columns: list[list[Text]]
    """Each run of numbers that rises up the page like a scale, the longest first."""
    row: list[Text]
    """The labels beneath, from the left."""

    @property
    def has_panels(self) -> bool:
        """Whether a scale stands in the midst of the labels, or the scale starts again."""
        first, last = (self.row[0].x, self.row[-1].x) if self.row else (0, 0)
        between = len(self.columns) > 1 and any(first + 30 < ticks[0].x < last - 30 for ticks in self.columns)
        again = any(len({tick.text for tick in ticks}) <= 0.7 * len(ticks) for ticks in self.columns[:1])
        return between or again or len(self.columns) > 2


def find_frame(texts: Sequence[Text], width: int, height: int) -> Frame | None:
    columns = [column for column in _scales(texts) if len(column) > 2 or _stands_apart(column, texts)]
    ticks = columns[0] if columns else []
    row = _row([text for text in texts if text not in ticks], ticks, width)
    if ticks:
        step = max(lower.y - upper.y for upper, lower in pairwise(ticks))
        top, bottom = ticks[0].y - step, ticks[-1].y + step
        if row:
            bottom = min(text.box.top for text in row) - 1
        on_left = ticks[0].x < (np.mean([text.x for text in row]) if row else width / 2)
        left = min(tick.box.left for tick in ticks) if on_left else 0
        right = width if on_left else max(tick.box.right for tick in ticks)
    elif row:
        left, top, right, bottom = 0, 0, width, min(text.box.top for text in row) - 1
    else:
        return None
    box = Rectangle(int(max(left, 0)), int(max(top, 0)), int(min(right, width)), int(min(bottom, height)))
    return Frame(box, columns, row) if min(box.width, box.height) >= 40 else None


def _scales(texts: Sequence[Text]) -> list[list[Text]]:
    values = {text: number.value for text in texts if text.angle % 90 == 0 and (number := number_in(text))}
    found: list[list[Text]] = []
    while len(values) > 1:
        numbers = sorted(values, key=lambda text: text.y)
        edges = np.array([(text.box.left, text.x, text.box.right) for text in numbers])
        flush = np.abs(edges[:, None] - edges) < 0.45 * np.median([text.height for text in numbers])
        chosen = {tuple(np.flatnonzero(each)) for each in flush.transpose(0, 2, 1).reshape(-1, len(numbers))}
        column = max(([numbers[i] for i in each] for each in sorted(chosen)), key=lambda c: _steps(c, values))
        if _steps(column, values) < max(2 if found else 1, 0.5 * (len(column) - 1)):
            break
        if len(column) > 2 and abs(column[-1].y - column[-2].y) < 0.6 * abs(column[1].y - column[0].y):
            column.pop()  # The first label of the other axis.
        rises = np.diff([values[text] for text in column])
        if not found or np.isclose(rises, np.median(rises)).mean() > 0.6:  # Printed values line up too.
            found.append(column)
        values = {text: value for text, value in values.items() if text not in column}
    return found


def _stands_apart(column: list[Text], texts: Sequence[Text]) -> bool:
    """Whether it is at the very side, unlike a printed value and the label beneath it."""
    beside = sum(abs(text.y - column[-1].y) < 0.4 * text.height for text in texts)
    others = [text.x for text in texts if text not in column and not text.angle]
    return beside < 3 and not min(others, default=0) + 30 < column[0].x < max(others, default=0) - 30


def _steps(column: list[Text], values: dict[Text, float]) -> float:
    """How many neighbours are an equal step apart, on the page and in one direction of value."""
    if len(column) < 2:
        return 0
    gaps, rises = np.diff([text.y for text in column]), np.diff([values[text] for text in column])
    even = (np.abs(gaps[:, None] - gaps) < 3 + 0.03 * gaps).sum(axis=1).max()
    one_way = max((rises < 0).sum(), (rises > 0).sum() - 0.5)
    return float(min(even, one_way) + 0.01 * len(column) + 1e-5 * gaps.sum())


def _words(row: list[Text]) -> int:
    """Labels that stand close may have been read as one text."""
    return sum(len(text.text.split()) for text in row)


def _row(texts: Sequence[Text], ticks: list[Text], width: int) -> list[Text]:
    """The first wide row beneath the scale. Without a scale, the fullest."""
    beneath = sorted((t for t in texts if not ticks or t.box.top > ticks[-1].y - 2), key=lambda t: t.box.top)
    rows = []
    for first in beneath:
        level = [text for text in beneath if 0 <= text.box.top - first.box.top < 0.6 * first.height]
        row = [text for text in level if abs(text.angle - first.angle) < 20]
        ends = [edge for text in row for edge in (text.box.left, text.box.right)]
        if _words(row) > 1 and np.ptp(ends) > 0.2 * width and (len(row) > 1 or ticks):
            rows.append(sorted(row, key=lambda text: text.x))
    fullest = max(map(len, rows), default=0)
    if ticks:
        return next((row for row in rows if len(row) >= 0.5 * fullest or _words(row) >= fullest > 2), [])
    full = [row for row in rows if len(row) >= max(3, 0.6 * fullest)]
    # Labels may be wrapped, and their first lines are then the row.
    return next((row for row in full if full[-1][0].y - row[0].y < 2.5 * row[0].size), [])
