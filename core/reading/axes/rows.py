"""The labels along a side of the plot: texts that stand in line, each pointing at a place."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from statistics import median
from typing import Literal

import numpy as np

from ...charts.geometry import Rectangle
from ..numbers import parse_number
from ..ocr.text import Text
from ..page import Page
from .sequences import count_of

Side = Literal["left", "right", "top", "bottom"]
Anchor = Literal["end", "middle"]


@dataclass(frozen=True)
class AxisLabel:
    place: float
    """The pixel along the axis that it points at."""
    text: Text


def is_level(side: Side) -> bool:
    return side in ("top", "bottom")


def is_slanted(text: Text) -> bool:
    return 0 < abs(text.angle) < 90


def span(box: Rectangle, side: Side) -> tuple[float, float]:
    """Along the side."""
    return (box.left, box.right) if is_level(side) else (box.top, box.bottom)


def distances(box: Rectangle, side: Side, plot: Rectangle) -> tuple[float, float]:
    """From a side of the plot outwards, to the near and the far edge of a box."""
    return {
        "left": (plot.left - box.right, plot.left - box.left),
        "right": (box.left - plot.right, box.right - plot.right),
        "top": (plot.top - box.bottom, plot.top - box.top),
        "bottom": (box.top - plot.bottom, box.bottom - plot.bottom),
    }[side]


def place_of(text: Text, side: Side, anchor: Anchor = "end") -> float:
    """A slanted label points with the end nearer to the plot, unless it was turned about its middle."""
    point = text.middle
    if is_slanted(text) and anchor == "end":
        inwards = {"left": (1, 0), "right": (-1, 0), "top": (0, 1), "bottom": (0, -1)}[side]
        point = point + text.axes[0] * np.sign(text.axes[0] @ inwards) * text.length / 2
    return float(point[0 if is_level(side) else 1])


def outside(texts: Sequence[Text], side: Side, plot: Rectangle) -> list[Text]:
    return [text for text in texts if sum(distances(text.box, side, plot)) > 0]


def rows_of(texts: Sequence[Text], side: Side, plot: Rectangle) -> list[list[Text]]:
    """Sets of texts that are flush or centred with each other, the nearest first, each by rising pixel."""
    edges = np.array([_edges(text, side, plot) for text in texts]).reshape(-1, 3)
    sizes, angles = np.array([text.size for text in texts]), np.array([text.angle for text in texts])
    alike = (abs(angles[:, None] - angles) < 20) & (abs(np.log(sizes[:, None] / sizes)) < 0.45)
    flush = abs(edges[:, None] - edges) < 0.45 * np.maximum(sizes[:, None], sizes)[..., None]
    in_line = (flush & alike[..., None]).transpose(2, 0, 1).reshape(3 * len(texts), len(texts))
    rows, free = [], np.ones(len(texts), np.bool_)
    while free.any():
        members = in_line[(in_line & free).sum(axis=1).argmax()] & free
        rows.append(sorted(compress(texts, members), key=lambda text: place_of(text, side)))
        free &= ~members
    return sorted(rows, key=lambda row: min(distances(text.box, side, plot)[0] for text in row))


def _edges(text: Text, side: Side, plot: Rectangle) -> tuple[float, float, float]:
    if is_level(side) != bool(text.angle):  # It runs along the axis, where letters that hang or rise mislead.
        middle = distances(Rectangle(*text.middle, *text.middle), side, plot)[0]
        return middle, middle, middle
    near, far = distances(text.box, side, plot)
    return near, (near + far) / 2, far


def parted(page: Page, row: Sequence[Text], places: Sequence[float] = ()) -> list[Text]:
    """A row, with neighbours that were read as one line cut apart."""
    pitch = median(b - a for a, b in pairwise(sorted(places))) if len(places) > 1 else 0
    # Where only some places have a label, a long one spans several of them with every right.
    crowded = sum(max(1, text.length / pitch) for text in row) > 0.8 * len(places) if pitch else False
    result = []
    for text in row:
        pieces = None
        if not text.angle and text.gaps:
            pieces = (cut_at(page, text, sorted(places)) if crowded else None) or _cut_counting(page, text)
        result += pieces or _words(text) or [text]
    return result


def _words(text: Text) -> list[Text] | None:
    """Numbers or months that were read with a space between each two, parted at the widest gaps."""
    words = text.text.split()
    if re.fullmatch(r"((19|20)\d\d){3,}", text.text):  # Years that touch have no gaps, but are all as wide.
        words = re.findall(r"\d{4}", text.text)
        return _pieces(text, words, [(text.length * n / len(words),) * 2 for n in range(1, len(words))])
    counts = [count for word in words if (count := count_of(word))]
    if not 1 < len(words) == len(counts) <= len(text.gaps) + 1 or len({each.form for each in counts}) > 1:
        return None
    steps = {later.number - count.number for count, later in pairwise(counts)}
    if parse_number(text.text) and (len(words) < 3 or len(steps) > 1):  # "100 000" is one, "100 150 200" not.
        return None
    return _pieces(text, words, sorted(sorted(text.gaps, key=lambda gap: gap[0] - gap[1])[: len(words) - 1]))


def _pieces(text: Text, words: Sequence[str], cuts: Sequence[tuple[float, float]]) -> list[Text]:
    spans = np.reshape([0, *np.ravel(cuts), text.length], (-1, 2))
    centres = (text.x, text.y) + (spans.mean(axis=1)[:, None] - text.length / 2) * text.axes[0]
    return [
        replace(text, x=x, y=y, length=end - start, text=word, gaps=(), tops=(), whole=text)
        for word, (x, y), (start, end) in zip(words, centres.tolist(), spans.tolist(), strict=True)
    ]


def cut_at(page: Page, text: Text, places: Sequence[float]) -> list[Text] | None:
    """A level line in pieces that are each centred on one of the rising places, if its gaps allow that."""
    start, end = text.box.left, text.box.right
    covered, cuts = [place for place in places if start < place < end], []
    pitch = min((b - a for a, b in pairwise(covered)), default=0)
    if text.angle or pitch < 0.8 * text.size or text.length < 1.15 * pitch:
        return None
    for place in covered[:-1]:
        later = [gap for gap in text.gaps if text.box.left + gap[0] > place]
        if not later:
            return None
        cuts.append(min(later, key=lambda gap: abs(text.box.left + gap[0] - (2 * place - start))))
        start = text.box.left + cuts[-1][1]
    boxes = _boxes(text, cuts)
    off = [abs(box.centre[0] - place) for box, place in zip(boxes, covered, strict=False)]
    centred = all(each < 0.15 * pitch + 1 for each in off)
    return _read_apart(page, text, cuts, lambda _: True) if centred else None


def _cut_counting(page: Page, text: Text) -> list[Text] | None:
    """At its widest gaps, if that leaves nothing but numbers, years or months."""
    words = text.text.split()
    numeric = sum(map(str.isdecimal, text.text)) > 0.5 * len("".join(words))
    whole = parse_number(text.text) or count_of(text.text)
    if (whole and text.length < 4.5 * text.size) or not (numeric or all(map(count_of, words))):
        return None
    widest = max(end - start for start, end in text.gaps)
    cuts = [(start, end) for start, end in text.gaps if end - start > 0.62 * widest]
    if widest < 0.2 * text.size or (len(words) == 1 and not re.fullmatch(r"[\d.,%]+", text.text)):
        return None

    def alike(pieces: list[str]) -> bool:
        if all(parse_number(piece) and not piece.startswith("00") for piece in pieces):
            return not whole or min(map(len, pieces)) > 3
        counts = [count_of(piece) for piece in pieces]
        return all(counts) and len({count.form for count in counts if count}) == 1

    return _read_apart(page, text, cuts, alike)


def _boxes(text: Text, cuts: list[tuple[float, float]]) -> list[Rectangle]:
    edges, box = [0, *(edge for cut in cuts for edge in cut), text.length], text.box
    spans = zip(edges[::2], edges[1::2], strict=True)
    return [box._replace(left=box.left + start, right=box.left + end) for start, end in spans]


def _read_apart(
    page: Page, text: Text, cuts: list[tuple[float, float]], fit: Callable[[list[str]], bool]
) -> list[Text] | None:
    boxes = _boxes(text, cuts)
    if min(box.width for box in boxes) <= 0:
        return None
    pieces = page.cut(text, boxes)
    return pieces if all(piece.text for piece in pieces) and fit([piece.text for piece in pieces]) else None
