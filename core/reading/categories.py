"""Names for the places along an axis of categories."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from ..charts.geometry import Rectangle
from .page import Page
from .rows import (
    Anchor,
    Label,
    Side,
    distances,
    is_level,
    is_slanted,
    outside,
    parted,
    place_of,
    rows_of,
    span,
)
from .sequences import completed
from .table import Name
from .text import Text, continues, joined, leading

_TIGHT = 1.3
"""In sizes of the font. The name of an axis is further than this beneath its labels."""


@dataclass(frozen=True)
class Categories:
    names: list[Name | None]
    """One for each place."""
    strays: list[Label]
    """Labels in line with the others that no place took: a mark may have been missed there, or be zero."""
    texts: list[Text]
    """All that belongs to the axis."""


def axis_labels(page: Page, side: Side, plot: Rectangle, ignore: Sequence[Text] = ()) -> list[Label]:
    """The row or column of labels nearest to a side, by rising pixel, with wrapped ones joined."""
    texts = _labels(page, side, plot, (), ignore)
    anchors: list[Anchor] = ["end", "middle"]
    # Turned about their middles, labels of different lengths are evenly spaced by those and not by their ends.
    ways = [[place_of(text, side, anchor) for text in texts] for anchor in anchors]
    ends, middles = (float(np.std(np.diff(way))) if len(way) > 2 else 0 for way in ways)
    places = ways[middles < ends - 1]
    return sorted(map(Label, places, texts), key=lambda label: label.place)


def read_categories(
    page: Page, side: Side, plot: Rectangle, places: Sequence[float], ignore: Sequence[Text] = ()
) -> Categories:
    """Names for places, which are pixels along the side."""
    texts = _labels(page, side, plot, places, ignore)
    if not texts or not len(places):
        return Categories([None] * len(places), [Label(place_of(text, side), text) for text in texts], texts)
    order = np.argsort(places)
    ordered = [float(places[index]) for index in order]
    pitch = _pitch(ordered, plot, side)
    tie, sure = _best_tie(texts, side, ordered, pitch)
    taken = dict(tie.taken)
    taken |= _overlooked(page, side, plot, ordered, pitch, taken)
    names: list[Name | None] = [
        Name(_whole(text.text), text.confidence) if (text := taken.get(index)) else None
        for index in range(len(ordered))
    ]
    if all(abs(b - a - pitch) < 0.2 * pitch + 1 for a, b in pairwise(ordered)):
        names = completed(names)
    names = [name and Name(name.text, name.confidence * sure, name.printed) for name in names]
    return Categories(
        [names[rank] for rank in np.argsort(order)], tie.strays, list({*texts, *taken.values()})
    )


def _pitch(places: Sequence[float], plot: Rectangle, side: Side) -> float:
    low, high = span(plot, side)
    return max(1, median(b - a for a, b in pairwise(sorted(places))) if len(places) > 1 else high - low)


def _labels(
    page: Page, side: Side, plot: Rectangle, places: Sequence[float], ignore: Sequence[Text]
) -> list[Text]:
    low, high = span(plot, side)
    texts = outside(page.texts_but(ignore), side, plot)
    rows = [_unbroken(row, side, low, high) for row in rows_of(texts, side, plot)]
    rows = [parted(page, row, places) if is_level(side) else row for row in rows if row]
    if not rows:
        return []
    pitch = _pitch(places, plot, side)

    def worth(row: list[Text]) -> float:
        if not is_level(side) and abs(row[0].angle) == 90 and len(row) == 1:
            return 0  # The name of the axis.
        within = sum(low - text.size < place_of(text, side) < high + text.size for text in row)
        if not len(places):
            return within
        return len(_best_tie(row, side, sorted(places), pitch)[0].taken) + 0.3 * min(within, len(places))

    worths = [worth(row) for row in rows]
    row = next(row for row, each in zip(rows, worths, strict=True) if each >= 0.7 * max(worths))
    if not max(worths) or (len(row) == 1 and len(places) > 2):
        return []
    others = [text for other in rows if other is not row for text in other]
    others += [
        text for text in texts if not any(text in (each, each.whole) for other in rows for each in other)
    ]
    row += _staggered(row, others, side, plot, places, pitch)
    return _unwrapped(row, [text for text in others if text not in row], side, plot, places)


def _unbroken(row: list[Text], side: Side, low: float, high: float) -> list[Text]:
    """The part of a row that is beside the plot, and what goes on from there at its own pace."""
    places = [place_of(text, side) for text in row]
    within = [
        index
        for index, text in enumerate(row)
        if span(text.box, side)[1] > low and span(text.box, side)[0] < high
    ]
    if not within:
        return []
    first, last = within[0], within[-1]
    if first == last:
        return [row[first]]
    pace = 1.25 * max(b - a for a, b in pairwise(places[first : last + 1]))
    while first > 0 and places[first] - places[first - 1] < pace:
        first -= 1
    while last < len(row) - 1 and places[last + 1] - places[last] < pace:
        last += 1
    return row[first : last + 1]


def _staggered(
    row: list[Text], others: list[Text], side: Side, plot: Rectangle, places: Sequence[float], pitch: float
) -> list[Text]:
    """Labels that stand at a place of their own, out of line: on a second tier, or too short to show their slant."""
    if not len(places):
        return []
    size = median(text.size for text in row)
    near = median(distances(text.box, side, plot)[0] for text in row)
    taken = _best_tie(row, side, sorted(places), pitch)[0].taken
    free = [place for index, place in enumerate(sorted(places)) if index not in taken]
    found = [
        text
        for text in others
        if -0.7 * size < distances(text.box, side, plot)[0] - near < 1.8 * size
        and 0.7 < text.size / size < 1.45
        and any(abs(place_of(text, side) - place) < 0.2 * pitch for place in free)
    ]
    return found if len(found) >= 0.6 * len(free) and (len(found) > 1 or len(taken) > len(places) - 2) else []


def _unwrapped(
    row: list[Text], others: list[Text], side: Side, plot: Rectangle, places: Sequence[float]
) -> list[Text]:
    """The row with the lines of each wrapped label joined."""
    side_by_side = is_level(side) == bool(row[0].angle)
    if side_by_side:
        row = _joined_within(row, side, places)
    labels, centre = [], sum(span(plot, side)) / 2
    others = [text for text in others if _inked_alike(text, row[0])]
    for label in row:
        lines = list(label.lines)
        while below := next((text for text in others if continues(lines[-1], text)), None):
            alone = not any(continues(each, text) for each in row for text in others if each is not label)
            in_the_middle = abs(place_of(below, side) - centre) < below.size and not side_by_side
            if (
                in_the_middle
                and alone
                and not any(each.parts for each in labels)
                and leading(lines[-1], below) > _TIGHT
            ):
                break
            lines.append(below)
            others.remove(below)
        while side_by_side and (above := next((text for text in others if continues(text, lines[0])), None)):
            lines.insert(0, above)
            others.remove(above)
        labels.append(joined(lines))
    return labels


def _inked_alike(one: Text, other: Text) -> bool:
    return max(abs(a - b) for a, b in zip(one.colour, other.colour, strict=True)) < 70


def _joined_within(row: list[Text], side: Side, places: Sequence[float]) -> list[Text]:
    """Lines that lie side by side are one label if they are close, unless each has a place of its own."""
    row = sorted(row, key=lambda text: float(row[0].axes[1] @ text.middle))
    close = [continues(upper, lower) for upper, lower in pairwise(row)]
    if len(places):
        nearest = [int(np.abs(np.subtract(places, place_of(text, side))).argmin()) for text in row]
        close = [each and one == other for each, (one, other) in zip(close, pairwise(nearest), strict=True)]
    else:
        steps = [abs(place_of(one, side) - place_of(other, side)) for one, other in pairwise(row)]
        close = [each and step < 0.75 * max(steps) for each, step in zip(close, steps, strict=True)]
    blocks = [[row[0]]]
    for text, goes_on in zip(row[1:], close, strict=True):
        if not goes_on:
            blocks.append([])
        blocks[-1].append(text)
    return sorted(map(joined, blocks), key=lambda text: place_of(text, side))


@dataclass(frozen=True)
class _Tie:
    taken: dict[int, Text]
    strays: list[Label]
    worth: float
    """The labels that found a place, less a share of each for its distance from there."""


def _best_tie(texts: list[Text], side: Side, places: list[float], pitch: float) -> tuple[_Tie, float]:
    """With the confidence that the labels do not all belong one place further on."""
    tie = _tie(texts, side, "end", places, pitch)
    if not any(map(is_slanted, texts)):
        return tie, 1
    other = _tie(texts, side, "middle", places, pitch)
    if all(tie.taken.get(index, text) is text for index, text in other.taken.items()) and (
        set(tie.taken) <= set(other.taken) or set(other.taken) <= set(tie.taken)
    ):
        return max(tie, other, key=lambda each: each.worth), 1
    # Most programs point with the end. A label that is left over, or a neater fit, tells against either way.
    lead = tie.worth - other.worth + 0.4
    return (tie if lead > 0 else other), 1 if abs(lead) > 0.35 else 0.7


def _tie(texts: list[Text], side: Side, anchor: Anchor, places: list[float], pitch: float) -> _Tie:
    pointed = np.array([place_of(text, side, anchor) for text in texts])
    off = pointed[:, None] - places
    nearest = np.abs(off).argmin(axis=1)
    misses = off[np.arange(len(texts)), nearest]
    if len(texts) > 2 and is_slanted(texts[0]):  # Programs differ in which corner of a label they pin.
        misses -= np.clip(np.median(misses), -0.5 * texts[0].size, 0.5 * texts[0].size)
    taken: dict[int, Text] = {}
    strays, worth = [], 0.0
    for index in np.abs(misses).argsort():
        text, miss = texts[index], abs(misses[index])
        if miss < min(0.4 * pitch, 0.15 * pitch + 0.6 * text.size) and nearest[index] not in taken:
            taken[int(nearest[index])] = text
            worth += 1 - min(1, max(0, miss - 1.5) / text.size)
        else:
            strays.append(Label(float(pointed[index]), text))
    return _Tie(taken, sorted(strays, key=lambda label: label.place), worth)


def _overlooked(
    page: Page, side: Side, plot: Rectangle, places: list[float], pitch: float, taken: dict[int, Text]
) -> dict[int, Text]:
    """Labels that the detector missed, as it does a lone "1" or "I", read where the others say they must be."""
    if len(taken) < 0.5 * len(places) or any(map(is_slanted, taken.values())):
        return {}
    band = Rectangle.around(np.concatenate([text.corners for text in taken.values()])).grown(2)
    angle, found = next(iter(taken.values())).angle, {}
    for index, place in enumerate(places):
        if index not in taken:
            low, high = place - pitch / 2, place + pitch / 2
            box = (
                band._replace(left=low, right=high) if is_level(side) else band._replace(top=low, bottom=high)
            )
            text = page.read(box, angle)
            if text and abs(place_of(text, side) - place) < 0.25 * pitch:
                found[index] = text
    return found


def _whole(text: str) -> str:
    """With one sign for the dots of a label that was cut short, and without a tick mark that was read as a dash."""
    text = text.rstrip("-–— ")
    return text.rstrip(".… ") + "…" if text.endswith(("..", "…", "….")) else text
