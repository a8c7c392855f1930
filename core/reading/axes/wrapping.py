"""Puts together the labels of an axis that were wrapped over several lines."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...charts.geometry import Rectangle
from ..numbers import number_in
from ..ocr.text import Text, continues, joined, leading
from ..page import Page
from ..patches import difference
from .rows import Side, is_level, place_of, span

_TIGHT, _TIGHTEST = 1.3, 1.22
"""In sizes of the font: how near the name of an axis seldom comes to its labels, and how near never."""


def unwrapped(
    row: list[Text], others: list[Text], side: Side, plot: Rectangle, places: Sequence[float]
) -> list[Text]:
    """The row with the lines of each label joined. They may be in the row itself, or among `others`."""
    side_by_side = is_level(side) == bool(row[0].angle)
    others = [text for text in others if _inked_alike(text, row[0])]
    if side_by_side:
        row = _joined_within(row, side, places)
    else:
        centre = sum(span(plot, side)) / 2
        middle = [text for text in others if abs(place_of(text, side) - centre) < text.size]
        aside = [text for text in others if text not in middle]
        wraps = [leading(label, text) for label in row for text in aside if _goes_on(label, text)]
        loosest = max(wraps) + 0.15 if wraps else _TIGHT if len(middle) > 1 else _TIGHTEST
        # If no other label is wrapped, nor is one that had room enough. What follows it names the axis.
        pitch = np.diff(sorted(places)).min() if len(places) > 2 and not wraps and is_level(side) else 0
        cramped = [
            line
            for line in (*row, *middle)
            if any(line.length + each.length > 0.8 * pitch for each in middle)
        ]
        others = [text for text in others if text not in middle or _follows(text, cramped, loosest)]
    labels = []
    for label in row:
        lines = [line if is_level(side) else _with_its_words(line, others) for line in label.lines]
        while below := next((text for text in others if _goes_on(lines[-1], text)), None):
            lines.append(below)
            others.remove(below)
        while side_by_side and (above := next((text for text in others if continues(text, lines[0])), None)):
            lines.insert(0, above)
            others.remove(above)
        labels.append(joined(lines))
    return labels


def _with_its_words(line: Text, others: list[Text]) -> Text:
    """A level line that the detector cut at a space. What it takes is removed from `others`."""
    for text in sorted(others, key=lambda text: abs(text.x - line.x)):
        gap = abs(text.x - line.x) - (text.length + line.length) / 2
        level = line.angle == text.angle == 0 and abs(text.middle[1] - line.middle[1]) < 0.25 * line.size
        if level and -2 < gap < 0.6 * line.size and not number_in(text):
            others.remove(text)
            line = joined(sorted([line, text], key=lambda text: text.x))
    return line


def _goes_on(upper: Text, lower: Text) -> bool:
    """A space that is left at the break shifts a centred line a little."""
    shift = 0 if upper.angle else float(np.clip(upper.x - lower.x, -0.3 * upper.size, 0.3 * upper.size))
    return continues(upper, lower) or continues(upper, replace(lower, x=lower.x + shift))


def has_unread_line(page: Page, label: Text) -> bool:
    """Whether ink that is in no text lies where a further line of it would."""
    line = label.lines[-1]
    along, down = np.meshgrid(np.linspace(-0.3, 0.3, 30) * line.length, np.linspace(1, 1.5, 6) * line.size)
    points = line.middle + np.stack([along.ravel(), down.ravel()], axis=1) @ line.axes
    columns, rows = points.astype(int).clip(0, np.array(page.pixels.shape[1::-1]) - 1).T
    ink = difference(page.without_text[rows, columns], line.ground) > difference(line.colour, line.ground) / 2
    return bool(0.08 < ink.mean() < 0.6 and ink.reshape(along.shape).any(axis=1).mean() > 0.6)


def _follows(text: Text, lines: list[Text], loosest: float) -> bool:
    return any(_goes_on(line, text) and leading(line, text) < loosest for line in lines)


def _inked_alike(one: Text, other: Text) -> bool:
    return max(abs(a - b) for a, b in zip(one.colour, other.colour, strict=True)) < 70


def _joined_within(row: list[Text], side: Side, places: Sequence[float]) -> list[Text]:
    """Lines that lie side by side are one label if they are close, unless each has a place of its own."""
    row = sorted(row, key=lambda text: float(row[0].axes[1] @ text.middle))
    close = [continues(upper, lower) for upper, lower in pairwise(row)]
    if len(places):
        nearest = [int(np.abs(np.subtract(places, place_of(text, side))).argmin()) for text in row]
        close = [
            one == other and (each or _all_but_touch(*lines))
            for each, (one, other), lines in zip(close, pairwise(nearest), pairwise(row), strict=True)
        ]
    else:
        steps = [abs(place_of(one, side) - place_of(other, side)) for one, other in pairwise(row)]
        close = [each and step < 0.75 * max(steps) for each, step in zip(close, steps, strict=True)]
    blocks = [[row[0]]]
    for text, goes_on in zip(row[1:], close, strict=True):
        if not goes_on:
            blocks.append([])
        blocks[-1].append(text)
    blocks = [part for block in blocks for part in _without_heading(block, side, places)]
    return sorted(map(joined, blocks), key=lambda text: place_of(text, side))


def _all_but_touch(upper: Text, lower: Text) -> bool:
    return upper.angle == lower.angle == 0 and lower.box.top - upper.box.bottom < 0.5 * min(
        upper.size, lower.size
    )


def _without_heading(lines: list[Text], side: Side, places: Sequence[float]) -> list[list[Text]]:
    """A first line heads a group of labels if the others are centred on their place without it."""
    if len(lines) < 2 or not len(places) or is_level(side):
        return [lines]
    whole, rest = (
        np.abs(np.subtract(places, place_of(joined(each), side))).min() for each in (lines, lines[1:])
    )
    return [lines[:1], lines[1:]] if rest < 0.15 * lines[-1].size < whole / 3 else [lines]
