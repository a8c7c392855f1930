"""Names for the places along an axis of categories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

import numpy as np

from ...charts.geometry import Rectangle
from ..ocr.text import Text, leading
from ..page import Page
from ..pairing import tied
from ..table import Name
from .mending import mended
from .rows import (
    Anchor,
    AxisLabel,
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
from .tying import best_tie
from .wrapping import has_unread_line, unwrapped


@dataclass(frozen=True)
class Categories:
    names: list[Name | None]
    """One for each place."""
    strays: list[AxisLabel]
    """Labels in line with the others that no place took: a mark may have been missed there, or be zero."""
    texts: list[Text]
    """All that belongs to the axis."""


def axis_labels(page: Page, side: Side, plot: Rectangle, ignore: Sequence[Text] = ()) -> list[AxisLabel]:
    """The row or column of labels nearest to a side, by rising pixel, with wrapped ones joined."""
    texts = _labels(page, side, plot, (), ignore)
    anchors: list[Anchor] = ["end", "middle"]
    # Labels that were turned about their middles are evenly spaced by those, and not by their ends.
    ways = [[place_of(text, side, anchor) for text in texts] for anchor in anchors]
    ends, middles = (float(np.std(np.diff(way))) if len(way) > 2 else 0 for way in ways)
    places = ways[middles < ends - 1]
    return sorted(map(AxisLabel, places, texts), key=lambda label: label.place)


def read_categories(
    page: Page, side: Side, plot: Rectangle, places: Sequence[float], ignore: Sequence[Text] = ()
) -> Categories:
    """Names for places, which are pixels along the side."""
    texts = _labels(page, side, plot, places, ignore)
    if not texts or not len(places):
        strays = [AxisLabel(place_of(text, side), text) for text in texts]
        return Categories([None] * len(places), strays, texts)
    order = np.argsort(places)
    ordered = [float(places[index]) for index in order]
    pitch = _pitch(ordered, plot, side)
    tie, sure = best_tie(texts, side, ordered, pitch)
    taken = dict(tie.taken)
    taken |= _overlooked(page, side, plot, ordered, pitch, taken)
    names = [_name(text, tie.strays) if (text := taken.get(at)) else None for at in range(len(ordered))]
    if any(text.parts for text in taken.values()):
        cut_short = {at for at, text in taken.items() if has_unread_line(page, text)}
        names = [name and tied(name, 0.6 if at in cut_short else 1) for at, name in enumerate(names)]
    names = mended(names)
    if all(abs(b - a - pitch) < 0.2 * pitch + 1 for a, b in pairwise(ordered)):
        names = completed(names)
    names = [name and tied(name, sure) for name in names]
    used = list(dict.fromkeys([*texts, *taken.values()]))
    return Categories([names[rank] for rank in np.argsort(order)], tie.strays, used)


def _pitch(places: Sequence[float], plot: Rectangle, side: Side) -> float:
    low, high = span(plot, side)
    return max(1, median(b - a for a, b in pairwise(sorted(places))) if len(places) > 1 else high - low)


def _labels(
    page: Page, side: Side, plot: Rectangle, places: Sequence[float], ignore: Sequence[Text]
) -> list[Text]:
    low, high = span(plot, side)
    texts = outside(page.texts_but(ignore), side, plot)
    rows = [_unbroken(row, side, low, high) for row in rows_of(texts, side, plot)]
    rows = [_lettered(parted(page, row, places), places) if is_level(side) else row for row in rows if row]
    if not rows:
        return []
    pitch = _pitch(places, plot, side)

    def worth(row: list[Text]) -> float:
        if not is_level(side) and abs(row[0].angle) == 90 and len(row) == 1:
            return 0  # The name of the axis.
        within = sum(low - text.size < place_of(text, side) < high + text.size for text in row)
        if not len(places):
            return within
        return len(best_tie(row, side, sorted(places), pitch)[0].taken) + 0.3 * min(within, len(places))

    worths = [worth(row) for row in rows]
    row = next(row for row, each in zip(rows, worths, strict=True) if each >= 0.7 * max(worths))
    if not max(worths) or (len(row) == 1 and len(places) > 2):
        return []
    others = [text for other in rows if other is not row for text in other]
    in_rows = [text for other in rows for each in other for text in (each, each.whole)]
    others += [text for text in texts if text not in in_rows]
    row += _staggered(row, others, side, plot, places, pitch)
    return unwrapped(row, [text for text in others if text not in row], side, plot, places)


def _lettered(row: list[Text], places: Sequence[float]) -> list[Text]:
    """Single letters under close marks are read as one word, which has a letter for each of them."""
    result = []
    for text in row:
        letters = text.text.replace(" ", "")
        under = sorted(place for place in places if text.box.left < place < text.box.right)
        if (
            text.angle
            or len(under) < 4
            or len(letters) != len(under)
            or list(letters) != sorted(set(letters))
        ):
            result.append(text)
        else:  # Their order vouches for them.
            one = replace(
                text, length=text.length / len(under), confidence=0.98, gaps=(), tops=(), whole=text
            )
            result += [replace(one, x=x, text=letter) for x, letter in zip(under, letters, strict=True)]
    return result


def _unbroken(row: list[Text], side: Side, low: float, high: float) -> list[Text]:
    """The part of a row that is beside the plot, and what goes on from there at its own pace."""
    places = [place_of(text, side) for text in row]
    spans = [span(text.box, side) for text in row]
    within = [index for index, (start, end) in enumerate(spans) if end > low and start < high]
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
    """Labels out of line, at a place of their own: on a second tier, indented, or too short to slant."""
    if not len(places):
        return []
    size = median(text.size for text in row)
    near = median(distances(text.box, side, plot)[0] for text in row)
    taken = best_tie(row, side, sorted(places), pitch)[0].taken
    free = [place for index, place in enumerate(sorted(places)) if index not in taken]
    band = Rectangle.enclosing(text.box for text in row)

    def is_beside(text: Text) -> bool:
        indented = not is_level(side) and text.box.left < band.right and text.box.right > band.left
        return indented or -0.7 * size < distances(text.box, side, plot)[0] - near < 1.8 * size

    found = [
        text
        for text in others
        if is_beside(text)
        and 0.7 < text.size / size < 1.45
        and any(abs(place_of(text, side) - place) < 0.2 * pitch for place in free)
    ]
    return found if len(found) >= 0.6 * len(free) and (len(found) > 1 or len(taken) > len(places) - 2) else []


def _overlooked(
    page: Page, side: Side, plot: Rectangle, places: list[float], pitch: float, taken: dict[int, Text]
) -> dict[int, Text]:
    """Labels that the detector missed, read where the others say that they must be."""
    if len(taken) < 0.5 * len(places) or any(map(is_slanted, taken.values())):
        return {}
    band = Rectangle.around(np.concatenate([text.corners for text in taken.values()])).grown(2)
    angle, found = next(iter(taken.values())).angle, {}
    for index, place in enumerate(places):
        if index not in taken:
            low, high = place - pitch / 2, place + pitch / 2
            level = is_level(side)
            box = band._replace(left=low, right=high) if level else band._replace(top=low, bottom=high)
            text = page.read(box, angle)
            if text and abs(place_of(text, side) - place) < 0.25 * pitch:
                found[index] = text
    return found


def _name(text: Text, strays: list[AxisLabel]) -> Name:
    words = text.text.rstrip("- ")  # A tick mark.
    if words.endswith(("..", "…", "….")):
        return Name(words.rstrip(".… ") + "…", 0.8 * text.confidence)  # It is cut short.
    # A stray so close may be a line of it that was not joined.
    whole = not any(
        abs(leading(text, stray.text)) < 1.6 and stray.text.box.touches(text.box.grown(text.size))
        for stray in strays
    )
    return Name(words, text.confidence * (1 if whole else 0.6))
