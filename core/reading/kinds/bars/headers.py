"""Names series by what is written at them: over the first row, beside the last stack, or on one group."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...legend.shapes import angle_between
from ...numbers import number_in
from ...ocr.text import Text, joined
from ...page import Page
from ...pairing import pair_up, tied
from ...patches import difference
from ...table import Name
from .axes import is_year
from .row import BarRow
from .series import BarPart, BarSeries

_TOTAL = re.compile(r"(?i)(net|total|diff(erence)?|change)\b")
_VALUE = re.compile(r"^[$€£]?\d[\d.,]*%? +(?=[^\W\d]|\d{4}$)|(?<=[^\W\d]) +[$€£]?\d{1,3}([.,]\d+)?%$")
_ALONE = 9.0
"""The cost above which a text is taken to be about something else."""


class Headers(NamedTuple):
    names: list[Name | None]
    texts: list[Text]
    spare: Sequence[Text] = ()
    """Those in line with the others that no series took."""


def find_headers(row: BarRow, series: Sequence[BarSeries], ignore: Sequence[Text]) -> Headers:
    """Of stacks and of wings. They are in line with their parts, before the first place or after the last."""
    page, best = row.view.surface.page, Headers([None] * len(series), [])
    lines = [piece for text in wording(page, ignore) if not text.angle for piece in _parted(page, text)]
    ways = [wrapped(lines), *([lines] if row.view.vertical else [])]
    for end in (0, -1):
        for tier in (tier for blocks in ways for tier in _tiers(row, blocks, end)):
            found = _tie(row, series, tier, end)
            if len(tier) < len(series) and not row.view.vertical:
                apart = [piece for text in tier for piece in _at_capitals(page, text)]
                found = _tie(row, series, apart, end) if len(apart) == len(series) else found
            if len(found.texts) > max(len(best.texts), 1, len(series) / 2):
                best = found
    return best


def find_bar_labels(row: BarRow, series: Sequence[BarSeries], ignore: Sequence[Text]) -> Headers:
    """Of grouped bars, where each bar of one group has its series' name on it, or at its tip."""
    view, texts = row.view, wording(row.view.surface.page, ignore)
    for group in zip(*(each.parts for each in series), strict=True):
        found = []
        for bar, *_ in group:
            own = [
                text for text in texts if abs(np.mean(view.places(text.box)) - bar.place) < 0.4 * bar.width
            ]
            beyond = [(bar.sign * (float(np.mean(view.levels(text.box))) - bar.base), text) for text in own]
            near = [
                text for level, text in beyond if 0 < level < bar.length + text.length / 2 + 5 * text.size
            ]
            found += blocks if len(blocks := wrapped(near)) == 1 else []
        if len({text.text for text in found}) == len(series):
            return Headers([Name(_VALUE.sub("", text.text), 0.98 * text.confidence) for text in found], found)
    return Headers([None] * len(series), [])


def wording(page: Page, ignore: Sequence[Text]) -> list[Text]:
    """Words, and years."""
    texts = [text for text in page.texts_but(ignore) if text.confidence > 0.2]
    return [text for text in texts if not number_in(text) or is_year(text)]


def _parted(page: Page, text: Text) -> list[Text]:
    """Headers that stand close are read as one line."""
    cuts = [gap for gap in text.gaps if gap[1] - gap[0] > 0.7 * text.size]
    if not cuts or len(text.text.split()) > 3 * (len(cuts) + 1):
        return [text]
    return _cut(page, text, cuts)


def _at_capitals(page: Page, text: Text) -> list[Text]:
    """Where a mere space parts two headers, only a capital shows it."""
    starts = [match.end() / len(text.text) for match in re.finditer(r"[a-z] (?=[A-Z][A-Za-z])", text.text)]
    spaces = [gap for gap in text.gaps if gap[1] - gap[0] > 0.2 * text.size]
    if not starts or not spaces or text.parts:
        return [text]
    return _cut(
        page, text, sorted({min(spaces, key=lambda gap: abs(gap[1] - at * text.length)) for at in starts})
    )


def _cut(page: Page, text: Text, cuts: Sequence[tuple[float, float]]) -> list[Text]:
    edges = np.array([0, *np.ravel(cuts), text.length]).reshape(-1, 2) + text.box.left
    pieces = page.cut(text, [text.box._replace(left=left, right=right) for left, right in edges.tolist()])
    return pieces if all(piece.text for piece in pieces) else [text]


def wrapped(lines: Sequence[Text]) -> list[Text]:
    """Wrapped lines of one colour, joined."""
    blocks: list[list[Text]] = []
    for text in sorted(lines, key=lambda text: text.y):
        above = (each for each in blocks if _is_wrapped(each[-1], text))
        block = next((each for each in above if difference(each[-1].colour, text.colour) < 60), None)
        if block is None:
            blocks.append(block := [])
        block.append(text)
    return list(map(joined, blocks))


def _is_wrapped(upper: Text, lower: Text) -> bool:
    """The size of a short word in small print is not known well enough to compare."""
    size = max(upper.size, lower.size)
    off = min(
        abs(upper.x - lower.x), abs(upper.box.left - lower.box.left), abs(upper.box.right - lower.box.right)
    )
    close = -2 < lower.box.top - upper.box.bottom < 0.7 * size
    return close and off < 0.5 * size and min(upper.size, lower.size) > 0.6 * size


def _tiers(row: BarRow, blocks: Sequence[Text], end: int) -> Iterator[list[Text]]:
    """The nearest sets of blocks that stand side by side, beyond one end of the row. Each is by level."""
    view = row.view
    edge, (low, high) = view.places(row.plot)[end], view.levels(row.plot)

    def reach(text: Text) -> list[float]:
        return sorted((place - edge) * (1 if end else -1) for place in view.places(text.box))

    margin = 0.15 * (high - low)
    beside = [text for text in blocks if reach(text)[0] > -2 and not _TOTAL.match(text.text)]
    beside = [text for text in beside if view.levels(text.box)[1] > low - margin]
    beside = [text for text in beside if view.levels(text.box)[0] < high + 3 * margin]
    for _ in range(3):
        nearest = min(beside, key=lambda text: reach(text)[0], default=None)
        if nearest is None or reach(nearest)[0] > 5 * nearest.size + row.width:
            return
        tier = [text for text in beside if reach(text)[0] < reach(nearest)[1]]
        beside = [text for text in beside if text not in tier]
        yield sorted(tier, key=lambda text: sum(view.levels(text.box)))


def _tie(row: BarRow, series: Sequence[BarSeries], tier: list[Text], end: int) -> Headers:
    costs = np.array([[_cost(row, each, text, end) for text in tier] for each in series])
    if len(tier) == len(series):
        # Headers keep the order of their series, though they are pushed aside where parts are short.
        order = np.argsort([np.mean([_levels(part) for part in each.parts]) for each in series])
        costs[order, np.arange(len(tier))] -= 5
    pairs = pair_up(costs, _ALONE)
    names = [pair and tied(tier[pair.partner].name, pair.confidence) for pair in pairs]
    texts = [tier[pair.partner] for pair in pairs if pair]
    return Headers(names, texts, [text for text in tier if text not in texts])


def _levels(part: BarPart) -> list[float]:
    return sorted(part.bar.base + part.bar.sign * each.value for each in (part.start, part.end))


def _cost(row: BarRow, series: BarSeries, text: Text, end: int) -> float:
    spans = np.array([_levels(part) for part in series.parts if part.length] or [_levels(series.parts[end])])
    first, last = row.view.levels(text.box)
    whole, middle = float(np.ptp(row.view.levels(row.plot))), (first + last) / 2
    # It is set by the nearest bar, or by all of them.
    misses = (max(low - middle, middle - high, 0) for low, high in (spans[end], spans.mean(axis=0)))
    cost = 40 * min(misses) / whole
    cost += 2 * _ALONE * max(0, (last - first - np.ptp(spans)) / whole - 0.45) / 0.2  # A subtitle.
    if series.colour is not None and np.ptp(text.colour) > 40:
        ink, fill = (np.subtract(each, text.ground) for each in (text.colour, series.colour))
        cost += float(np.interp(angle_between(ink, fill), (0.1, 0.5), (-2, 3)))
    return float(cost)
