"""Finds a chart's legend: names in rows or columns, each beside a sample of its series.

A tick mark beside a number and a bar beside its name look like entries too. What makes a legend is that the
samples are alike in size, stand in line, and differ in colour.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise

import numpy as np

from ..charts.geometry import Rectangle
from .numbers import number_in
from .page import Page
from .samples import Floats, Hand, Sample, SampleKind, after_sample, angle_between, sample_beside
from .table import Name
from .text import Text, continues, joined

_MOST_TEXTS = 250
"""A picture with more is a table or a page."""
_OTHER_COLOUR = 14


@dataclass(frozen=True, eq=False)
class Entry:
    name: Name
    colour: Floats
    """RGB, from 0 to 255: a patch's filling, the heart of a dot or a line, or the ink of coloured text."""
    kind: SampleKind
    sample: Rectangle
    stroke: Floats | None = None
    """The colour of its line once `softened`, which is paler than a marker's."""


@dataclass(frozen=True)
class Legend:
    entries: list[Entry]
    """In reading order."""
    box: Rectangle
    """Around its samples, its names and its title."""
    confidence: float
    """That it is a legend, and that no entry was missed."""
    texts: list[Text] = field(default_factory=list)
    """Its names and its title."""
    title: Name | None = None


@dataclass(frozen=True, eq=False)
class _Pair:
    text: Text
    sample: Sample
    hand: Hand
    letter: float
    """The height of a capital, or a little more."""

    @property
    def box(self) -> Rectangle:
        return _around([self.text.box, self.sample.box])

    @property
    def gap(self) -> float:
        return self.box.width - self.text.length - self.sample.box.width


def find_legend(page: Page) -> Legend | None:
    texts = [text for text in page.texts if not text.angle and any(map(str.isalnum, text.text))]
    if not texts or len(texts) > _MOST_TEXTS:
        return None

    hands: tuple[Hand, ...] = "left", "right"
    groups = [group for hand in hands for group in _groups(_pairs(page, texts, hand))]
    best = max(groups, key=_merit, default=None)
    if best is None or _merit(best) < 1.5:
        if coloured := _coloured_names(texts):
            return coloured
        if best is None or not _merit(best):
            return None
    best = [part for pair in best for part in _parted(page, pair)]
    rival = any(
        _merit(group) > max(1.5, _merit(best) / 2) and not _box(group).touches(_box(best)) for group in groups
    )
    return _legend(page, [*best, *_unread(page, best)], texts, 0.7 if rival else 1.0)


def _around(boxes: Sequence[Rectangle]) -> Rectangle:
    return Rectangle.around(np.array(boxes, np.float64).reshape(-1, 2))


def _box(group: Sequence[_Pair]) -> Rectangle:
    return _around([pair.box for pair in group])


def _pairs(page: Page, texts: list[Text], hand: Hand) -> list[_Pair]:
    """Each sample with the text, of one line or several, that is best centred on it."""
    boxes = np.array([text.box for text in texts if len(text.text) > 1]).reshape(
        -1, 4
    )  # A ring reads as "O".

    def paired(text: Text) -> _Pair | None:
        box, letter = text.box, max(0.85 * text.lines[0].size, 7)
        level = boxes[(boxes[:, 1] < text.y + 0.4 * letter) & (boxes[:, 3] > text.y - 0.4 * letter)]
        gaps = box.left - level[:, 2] if hand == "left" else level[:, 0] - box.right
        sample = sample_beside(page, box, hand, letter, room=gaps[gaps > -1].min(initial=np.inf) - 2)
        return sample and _Pair(text, sample, hand, letter)

    found = [pair for text in _blocks(texts) if (pair := paired(text))]
    if hand == "left":
        found += [pair for text in texts if (name := after_sample(page, text)) and (pair := paired(name))]

    def preference(pair: _Pair) -> float:
        off_centre = abs(pair.text.y - pair.sample.box.centre[1]) / pair.letter
        return (
            off_centre
            + 0.25 * len(pair.text.lines)
            - bool(pair.text.whole)
            + (len(pair.text.lines[0].text) == 1)
        )

    kept: list[_Pair] = []
    for pair in sorted(found, key=preference):
        if not any(
            other.sample.box.touches(pair.box.grown(-1)) or _lines([pair]) & _lines([other]) for other in kept
        ):
            kept.append(pair)
    return kept


def _parted(page: Page, pair: _Pair) -> list[_Pair]:
    """Two entries of a row, if OCR ran their names together across the second one's sample."""
    text, box = pair.text, pair.text.box
    for start, end in text.gaps if pair.hand == "left" and not text.parts and not text.whole else ():
        if abs(end - start - pair.gap) > 0.25 * pair.letter or end < pair.sample.box.width + pair.letter:
            continue
        name = box._replace(left=box.left + end)
        sample = sample_beside(page, name, "left", pair.letter, room=end)
        if sample and sample.kind == pair.sample.kind and abs(sample.box.width - pair.sample.box.width) <= 2:
            ground = np.array(text.ground, np.float64)
            other_colour = angle_between(sample.colour - ground, text.colour - ground) > (0.1 if "line" in sample.kind else 0.25)
            if sample.plain and other_colour and abs(sample.box.height - pair.sample.box.height) <= 2:
                first = Text.level(box._replace(right=sample.box.left - 0.4 * pair.letter))
                before = replace(pair, text=replace(first, whole=text))
                return [before, replace(pair, text=replace(Text.level(name), whole=text), sample=sample)]
    return [pair]


def _lines(pairs: Sequence[_Pair]) -> set[Text]:
    """The page's own texts."""
    return {line.whole or line for pair in pairs for line in pair.text.lines}


def _blocks(texts: list[Text]) -> Iterator[Text]:
    """Every line, and every two that could be one wrapped name: its sample may stand between them."""
    yield from texts
    for upper in texts:
        for lower in texts:
            if 0 < lower.y - upper.y < 2 * max(upper.height, lower.height) and continues(upper, lower):
                yield joined([upper, lower])


def _groups(pairs: list[_Pair]) -> list[list[_Pair]]:
    groups: list[list[_Pair]] = []
    for pair in pairs:
        near = [group for group in groups if any(_in_line(pair, other) for other in group)]
        groups = [group for group in groups if group not in near]
        groups.append([pair, *(other for group in near for other in group)])
    return groups


def _in_line(one: _Pair, other: _Pair) -> bool:
    letter = max(one.letter, other.letter)
    if not one.sample.resembles(other.sample, letter) or min(one.letter, other.letter) < 0.6 * letter:
        return False
    across, down = np.abs(np.subtract(one.sample.box.centre, other.sample.box.centre))
    both = _box([one, other])
    if across < 0.5 * letter:
        flush = min(abs(one.text.box[side] - other.text.box[side]) for side in (0, 2)) < 0.5 * letter
        return bool(flush and down < 7 * letter)
    spaced_alike = abs(one.gap - other.gap) < 0.6 * letter
    between = both.width - one.box.width - other.box.width
    if down < 0.35 * letter:
        return spaced_alike and between < 16 * letter
    return bool(spaced_alike and down < 2.8 * letter and between < 0)  # Rows that are centred, or wrapped.


def _merit(group: list[_Pair]) -> float:
    """About the number of entries, and 0 for what is no legend."""
    samples = [pair.sample for pair in group]
    numeric = all(number_in(pair.text) for pair in group)
    if len(group) == 1:
        (pair,), (sample,) = group, samples
        large = sample.box.width >= (1.2 if sample.kind == "line" else 0.5) * pair.letter
        usual_hand = pair.hand == "left" or "line" in sample.kind
        plain = sample.plain and large and usual_hand and pair.gap < 1.6 * pair.letter
        at_a_lines_end = np.abs(sample.colour - pair.text.colour).max() < 50 < np.ptp(sample.colour) + 20
        return float(plain and not numeric and not at_a_lines_end and len(pair.text.lines) == 1) / (
            1 + 0.1 * pair.gap / pair.letter
        )
    distinct = sum(
        all(np.abs(sample.colour - other.colour).max() > _OTHER_COLOUR for other in samples[:place])
        for place, sample in enumerate(samples)
    )
    if sum(sample.plain or sample.kind == "patch" for sample in samples) <= len(group) / 2:
        return 0
    if (
        group[0].hand == "right"
        and samples[0].kind in ("patch", "dot")
        and np.ptp([s.box.width for s in samples]) > 0.25 * group[0].letter
    ):
        return 0  # Short bars.
    hues = np.array([sample.colour - sample.colour.mean() for sample in samples])
    strokes = all("line" in sample.kind for sample in samples)
    long = all(pair.sample.box.width > 1.5 * pair.letter for pair in group)
    if strokes and np.ptp(hues, axis=0).max() < _OTHER_COLOUR:
        # Tick marks come out in several greys. Lines that are told apart by their dashes have longer samples.
        distinct = len(group) if long and not numeric else 0
    if distinct < max(2, 0.5 * len(group)) or (numeric and not _regular(group)):
        return 0
    # In a row, each name but one has a sample on its wrong side too, which is farther away.
    return (
        len(group)
        - 0.05 * (group[0].hand == "right")
        - 0.05 * float(np.mean([pair.gap / pair.letter for pair in group]))
    )


def _regular(group: list[_Pair]) -> bool:
    """Whether all stand in one row or in columns, as the values printed beside a chart's marks seldom do."""
    centres = np.array([pair.sample.box.centre for pair in group])
    aligned = np.abs(centres[:, None] - centres) < 0.2 * group[0].letter
    return bool((aligned.any(axis=2).sum(axis=1) > 1).all())


def _unread(page: Page, group: list[_Pair]) -> list[_Pair]:
    """Entries whose names were not detected, as lone letters often are not."""
    model, found = group[0], list[_Pair]()
    letter, width = model.letter, model.sample.box.width
    longest = max(pair.text.length for pair in group) + letter
    taken = [text.box for text in page.texts if any(map(str.isalnum, text.text))]
    for x, y in _next_places(group) if len(group) > 1 else ():
        reach = width / 2 + model.gap
        start = x + reach if model.hand == "left" else x - reach - longest
        name = Rectangle(start, y - letter / 2, start + longest, y + letter / 2)
        if name.left < 0 or name.top < 0 or name.bottom > len(page.pixels):
            continue
        sample = sample_beside(page, name, model.hand, letter, reach + width)
        if (
            not sample
            or not sample.resembles(model.sample, letter)
            or abs(sample.box.centre[0] - x) > letter / 2
        ):
            continue
        if any(sample.box.touches(box) for box in (*taken, *(pair.box for pair in (*group, *found)))):
            continue
        text = page.read(name.grown(0.3 * letter))
        if text and any(map(str.isalnum, text.text)):
            found.append(_Pair(text, sample, model.hand, letter))

    return found


def _next_places(group: list[_Pair]) -> list[tuple[float, float]]:
    """Where a sample would be that kept step with two others: before, between or after them."""
    centres = np.array(sorted((p.sample.box.centre for p in group), key=lambda c: (round(c[0] / 8), c[1])))
    steps = [(one, other) for one, other in pairwise(centres) if np.abs(one - other).min() < 3]
    places = [one + share * (other - one) for one, other in steps for share in (-1, 0.5, 2)]
    free = [place for place in places if np.abs(centres - place).max(axis=1).min() > group[0].letter]
    return [(float(x), float(y)) for x, y in free]


def _legend(page: Page, group: list[_Pair], texts: list[Text], confidence: float) -> Legend:
    letter = float(np.median([pair.letter for pair in group]))
    group = [replace(p, text=page.cut(p.text.whole, [p.text.box])[0]) if p.text.whole else p for p in group]

    def spare() -> list[Text]:
        used, samples = _lines(group), [pair.sample.box for pair in group]
        free = (text for text in texts if text not in used and not any(map(text.box.touches, samples)))
        return sorted(free, key=lambda text: text.y)

    for complete in (_with_further_words, _with_wrapped_lines):
        for place, pair in enumerate(group):
            group[place] = complete(pair, group, spare())
    group = _in_reading_order(group, letter)
    box, names = _box(group), [pair.text for pair in group]
    title = _title(group, spare(), letter)
    if any(text.box.touches(box.grown(-2)) for text in spare() if text is not title):
        confidence *= 0.6  # It may be a name whose sample could not be made out.
    if len(group) == 1:
        confidence *= 0.7
    misread = [text for text in page.texts if any(text.box.touches(pair.sample.box) for pair in group)]
    if title:
        names.append(title)
        box = _around([box, title.box])
    entries = [
        Entry(p.text.name, p.sample.colour, p.sample.kind, p.sample.box, p.sample.stroke) for p in group
    ]
    return Legend(entries, box, 0.995 * confidence, [*names, *misread], title.name if title else None)


def _with_further_words(pair: _Pair, group: list[_Pair], spare: list[Text]) -> _Pair:
    """Takes in the rest of a name that was cut at a wide space."""
    words = [pair.text]
    for text in sorted(spare, key=lambda text: text.x) if pair.hand == "left" else ():
        if (
            abs(text.y - pair.text.y) < 0.4 * pair.letter
            and 0 < text.box.left - words[-1].box.right < 1.2 * pair.letter
        ):
            words.append(text)
    return replace(pair, text=joined(words))


def _with_wrapped_lines(pair: _Pair, group: list[_Pair], spare: list[Text]) -> _Pair:
    """Takes in the lines that stand closer to a name than entries stand to each other."""
    lines, side = list(pair.text.lines), 0 if pair.hand == "left" else 2
    others = [line for other in group if other is not pair for line in other.text.lines]

    beneath = [abs(o.text.y - pair.text.y) for o in group if abs(o.text.box[side] - pair.text.box[side]) < 3]
    pitch = min((each for each in beneath if each), default=np.inf)

    def follows(upper: Text, lower: Text) -> bool:
        flush = abs(upper.box[side] - lower.box[side]) < 0.4 * pair.letter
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


def _in_reading_order(group: list[_Pair], letter: float) -> list[_Pair]:
    def row(pair: _Pair) -> float:
        y = pair.sample.box.centre[1]
        return min(
            other.sample.box.centre[1] for other in group if other.sample.box.centre[1] > y - letter / 2
        )

    return sorted(group, key=lambda pair: (row(pair), pair.sample.box.left))


def _title(group: list[_Pair], spare: list[Text], letter: float) -> Text | None:
    """It stands just before the first entry, or close above a column of them, flush or centred."""
    box, first = _box(group), group[0].box
    in_column = len(group) > 1 and abs(group[1].box.centre[1] - first.centre[1]) > letter / 2
    for text in reversed(spare):
        if number_in(text) or text.height > 1.7 * letter:
            continue
        if in_column:
            aligned = min(abs(text.box.left - box.left), abs(text.x - box.centre[0])) < 1.2 * letter
            if (
                aligned
                and 0 <= box.top - text.box.bottom < 1.6 * letter
                and text.length < box.width + 8 * letter
            ):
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
        return in_row or (
            abs(one.box.left - other.box.left) < 0.4 * letter and abs(one.y - other.y) < 2.6 * letter
        )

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
    entries = [Entry(text.name, np.array(text.colour, np.float64), "text", text.box) for text in names]
    return Legend(entries, _around([text.box for text in names]), 0.9, names)
