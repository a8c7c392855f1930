"""Finds a chart's legend: names in rows or columns, each beside a sample of its series."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ...charts.geometry import Rectangle
from ..masks import Floats
from ..numbers import number_in
from ..ocr.text import Text, joined
from ..page import Page
from ..rereading import ink_in
from ..table import Name
from .completion import completed
from .groups import grouped, merit, without_values
from .pairs import LegendPair, box_of, by_outlines, lines_of, pairs_among, parted
from .samples import Hand, SampleKind

_MOST_TEXTS = 250
"""A picture with more is a table or a page."""


@dataclass(frozen=True, eq=False)
class LegendEntry:
    name: Name
    colour: Floats
    """RGB, from 0 to 255: a patch's filling, the heart of a dot or a line, or the ink of coloured text."""
    kind: SampleKind
    sample: Rectangle
    stroke: Floats | None = None
    """The colour of its line once `softened`, which is paler than a marker's."""


@dataclass(frozen=True)
class Legend:
    entries: list[LegendEntry]
    """In reading order."""
    box: Rectangle
    """Around its samples, its names and its title."""
    confidence: float
    """That it is a legend, and that no entry was missed."""
    texts: list[Text]
    """Its names and its title."""


def find_legend(page: Page) -> Legend | None:
    """The likeliest. It is doubted if there is another, which may name some of the same marks."""
    if not (legends := find_legends(page)):
        return None
    best, *others = legends
    if any(len(other.entries) > len(best.entries) / 2 for other in others):
        return replace(best, confidence=0.7 * best.confidence)
    return best


def find_legends(page: Page) -> list[Legend]:
    """All that a figure has, the likeliest first."""
    texts = [text for text in page.texts if not text.angle and any(map(str.isalnum, text.text))]
    if not texts or len(texts) > _MOST_TEXTS:
        return []

    hands: tuple[Hand, ...] = "left", "right"
    groups = [group for hand in hands for group in grouped(pairs_among(page, texts, hand))]
    groups = [completed(page, group, texts) if _is_promising(group) else group for group in groups]
    groups = list(map(without_values, groups))
    kept: list[list[LegendPair]] = []
    for group in sorted(groups, key=merit, reverse=True):
        if merit(group) >= 1.5 and not any(box_of(group).touches(box_of(other)) for other in kept):
            kept.append(group)
    if not kept:
        if coloured := _coloured_names(texts):
            return [coloured]
        kept = sorted(filter(merit, groups), key=merit)[-1:]
    whole = ([part for pair in group for part in parted(page, pair)] for group in kept)
    return [_legend(page, by_outlines(group), texts) for group in whole]


def _is_promising(group: list[LegendPair]) -> bool:
    """A lone name after a sample that is not plain may still be one of several."""
    return merit(group) > 1 or (group[0].hand == "left" and not all(number_in(pair.text) for pair in group))


def _is_unread(pair: LegendPair) -> bool:
    """Whether its name was cut from a longer text, and has not been read alone."""
    return pair.text.whole is not None and pair.text.text in ("", pair.text.whole.text)


def _legend(page: Page, group: list[LegendPair], texts: list[Text]) -> Legend:
    letter, confidence = float(np.median([pair.letter for pair in group])), 0.995
    group = [
        replace(p, text=page.cut(p.text.whole, [p.text.box])[0]) if p.text.whole and _is_unread(p) else p
        for p in group
    ]

    def spare() -> list[Text]:
        used, samples = lines_of(group), [pair.sample.box for pair in group]
        free = (text for text in texts if text not in used and not any(map(text.box.touches, samples)))
        return sorted(free, key=lambda text: text.y)

    for place, pair in enumerate(group):
        group[place] = _with_wrapped_lines(pair, group, spare())
        group[place] = _with_further_words(page, group[place], spare())
    group = _in_reading_order(group, letter)
    box, names = box_of(group), [pair.text for pair in group]
    title = _title(group, spare(), letter)
    if any(text.box.touches(box.grown(-2)) for text in spare() if text is not title):
        confidence *= 0.6  # It may be a name whose sample could not be made out.
    if len(group) == 1:
        confidence *= 0.7
    misread = [text for text in page.texts if any(text.box.touches(pair.sample.box) for pair in group)]
    if title:
        names.append(title)
        box = Rectangle.enclosing([box, title.box])
    entries = [
        LegendEntry(p.text.name, p.sample.colour, p.sample.kind, p.sample.box, p.sample.stroke) for p in group
    ]
    return Legend(entries, box, confidence, [*names, *misread])


def _with_further_words(page: Page, pair: LegendPair, spare: list[Text]) -> LegendPair:
    """Takes in the rest of each line that was cut at a wide space, or at a letter that was not detected."""
    words: list[Text] = []
    for line in pair.text.lines:
        words.append(line)
        for text in sorted(spare, key=lambda text: text.x) if pair.hand == "left" else ():
            gap = text.box._replace(left=words[-1].box.right + 1, right=text.box.left - 1)
            if abs(text.y - line.y) > 0.4 * pair.letter or not -2 < gap.width < 2 * pair.letter:
                continue
            if ink_in(page, gap.inset(top=-2, bottom=-2)):
                whole = page.cut(text, [text.box._replace(left=gap.left)])[0]
                words.append(whole if whole.text else text)
            elif gap.width < 1.2 * pair.letter - 2:
                words.append(text)
    return replace(pair, text=joined(words))


def _with_wrapped_lines(pair: LegendPair, group: list[LegendPair], spare: list[Text]) -> LegendPair:
    """Takes in the lines that stand closer to a name than entries stand to each other."""
    lines, side = list(pair.text.lines), 0 if pair.hand == "left" else 2
    others = [line for other in group if other is not pair for line in other.text.lines]

    beneath = [abs(o.text.y - pair.text.y) for o in group if abs(o.text.box[side] - pair.text.box[side]) < 3]
    pitch = min((each for each in beneath if each), default=np.inf)

    def follows(upper: Text, lower: Text) -> bool:
        flush = min(abs(upper.box[side] - lower.box[side]), abs(upper.x - lower.x)) < 0.4 * pair.letter
        return flush and 0.7 * pair.letter < lower.y - upper.y < min(1.75 * pair.letter, 0.93 * pitch)

    def claimed_beneath(text: Text) -> bool:
        """Whether it is the first line of a name that is centred on its sample."""
        return any(follows(text, line) and line.y - text.y < text.y - lines[-1].y - 2 for line in others)

    for text in spare:
        if follows(lines[-1], text) and not claimed_beneath(text):
            lines.append(text)
    for text in reversed(spare):
        above, below = pair.sample.box.centre[1] - text.y, lines[-1].y - pair.sample.box.centre[1]
        taken = any(follows(line, text) and text.y - line.y <= lines[0].y - text.y + 2 for line in others)
        if follows(text, lines[0]) and above < below + 0.5 * pair.letter and not taken:
            lines.insert(0, text)
    return replace(pair, text=joined(lines))


def _in_reading_order(group: list[LegendPair], letter: float) -> list[LegendPair]:
    levels = [pair.sample.box.centre[1] for pair in group]

    def row(pair: LegendPair) -> float:
        return min(y for y in levels if y > pair.sample.box.centre[1] - letter / 2)

    return sorted(group, key=lambda pair: (row(pair), pair.sample.box.left))


def _title(group: list[LegendPair], spare: list[Text], letter: float) -> Text | None:
    """It stands just before the first entry, or close above a column of them, flush or centred."""
    box, first = box_of(group), group[0].box
    in_column = len(group) > 1 and abs(group[1].box.centre[1] - first.centre[1]) > letter / 2
    for text in reversed(spare):
        if number_in(text) or text.height > 1.7 * letter:
            continue
        if in_column:
            aligned = min(abs(text.box.left - box.left), abs(text.x - box.centre[0])) < 1.2 * letter
            above = 0 <= box.top - text.box.bottom < 1.6 * letter
            if aligned and above and text.length < box.width + 8 * letter:
                return text
        elif abs(text.y - first.centre[1]) < 0.4 * letter and 0 < first.left - text.box.right < 2.5 * letter:
            return text
    return None


def _coloured_names(texts: list[Text]) -> Legend | None:
    """Names close together in a row or a column, each written in the colour of its series."""

    def hue(text: Text) -> Floats:
        change = np.subtract(text.colour, text.ground).astype(np.float64)
        return np.asarray((change - change.mean()) / max(np.abs(change).max(), 1))

    def beside(one: Text, other: Text) -> bool:
        letter = max(one.height, other.height)
        between = abs(one.x - other.x) - (one.length + other.length) / 2
        in_row = abs(one.y - other.y) < 0.4 * letter and between < 4 * letter
        flush = abs(one.box.left - other.box.left) < 0.4 * letter
        return in_row or (flush and abs(one.y - other.y) < 2.6 * letter)

    words = [text for text in texts if not number_in(text) and np.ptp(text.ground) < 40]
    coloured = [text for text in words if np.abs(hue(text)).max() > 0.2]
    names = coloured[:1]
    for text in sorted(coloured[1:], key=lambda text: abs(text.x - names[0].x) + abs(text.y - names[0].y)):
        if any(beside(text, other) for other in names):
            names.append(text)
    alike = any(np.abs(hue(one) - hue(other)).max() < 0.1 for one, other in combinations(names, 2))
    if len(names) < max(2, len(coloured) - 1) or alike:
        return None
    names.sort(key=lambda text: (round(text.y / text.height / 1.2), text.x))
    entries = [LegendEntry(text.name, np.array(text.colour, np.float64), "text", text.box) for text in names]
    return Legend(entries, Rectangle.enclosing([text.box for text in names]), 0.9, names)
