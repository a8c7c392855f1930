"""Texts that have a sample beside them, and so may be entries of a legend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...charts.geometry import Rectangle
from ..ocr.text import Text, continues, joined
from ..page import Page
from .samples import Hand, LegendSample, after_sample, sample_beside


@dataclass(frozen=True, eq=False)
class LegendPair:
    text: Text
    sample: LegendSample
    hand: Hand
    letter: float
    """The height of a capital, or a little more."""

    @property
    def box(self) -> Rectangle:
        return Rectangle.enclosing([self.text.box, self.sample.box])

    @property
    def gap(self) -> float:
        return self.box.width - self.text.length - self.sample.box.width


def box_of(group: Sequence[LegendPair]) -> Rectangle:
    return Rectangle.enclosing([pair.box for pair in group])


def lines_of(pairs: Sequence[LegendPair]) -> set[Text]:
    """The page's own texts."""
    return {line.whole or line for pair in pairs for line in pair.text.lines}


def pairs_among(page: Page, texts: list[Text], hand: Hand) -> list[LegendPair]:
    """Each sample with the text, of one line or several, that is best centred on it."""
    # A ring reads as "O".
    boxes = np.array([text.box for text in texts if len(text.text) > 1]).reshape(-1, 4)

    def paired(text: Text) -> LegendPair | None:
        box, letter = text.box, max(0.85 * text.lines[0].size, 7)
        level = boxes[(boxes[:, 1] < text.y + 0.4 * letter) & (boxes[:, 3] > text.y - 0.4 * letter)]
        gaps = box.left - level[:, 2] if hand == "left" else level[:, 0] - box.right
        sample = sample_beside(page, box, hand, letter, room=gaps[gaps > -1].min(initial=np.inf) - 2)
        return LegendPair(text, sample, hand, letter) if sample else None

    found = [pair for text in _blocks(texts) if (pair := paired(text))]
    if hand == "left":
        found += [pair for text in texts if (name := after_sample(page, text)) and (pair := paired(name))]

    def preference(pair: LegendPair) -> float:
        off_centre = abs(pair.text.y - pair.sample.box.centre[1]) / pair.letter
        lines = pair.text.lines
        return off_centre + 0.25 * len(lines) - bool(pair.text.whole) + (len(lines[0].text) == 1)

    kept: list[LegendPair] = []
    for pair in sorted(found, key=preference):
        covers_a_sample = any(other.sample.box.touches(pair.box.grown(-1)) for other in kept)
        if not covers_a_sample and not lines_of([pair]) & lines_of(kept):
            kept.append(pair)
    return by_outlines(kept)


def by_outlines(pairs: list[LegendPair]) -> list[LegendPair]:
    """One empty patch stands for white bars. Several are told apart by their outlines."""
    several = sum(pair.sample.outline is not None for pair in pairs) > 1
    return list(map(_by_outline, pairs)) if several else pairs


def _by_outline(pair: LegendPair) -> LegendPair:
    if (outline := pair.sample.outline) is None:
        return pair
    return replace(pair, sample=replace(pair.sample, colour=outline, stroke=outline))


def _blocks(texts: list[Text]) -> Iterator[Text]:
    """Every line, and every two that could be one wrapped name: its sample may stand between them."""
    yield from texts
    for upper in texts:
        for lower in texts:
            if 0 < lower.y - upper.y < 2 * max(upper.height, lower.height) and continues(upper, lower):
                yield joined([upper, lower])


def parted(page: Page, pair: LegendPair) -> list[LegendPair]:
    """Two entries of a row, if OCR ran their names together across the second one's sample."""
    text, box = pair.text, pair.text.box
    for start, end in text.gaps if pair.hand == "left" and not text.parts and not text.whole else ():
        if abs(end - start - pair.gap) > 0.25 * pair.letter or end < pair.sample.box.width + pair.letter:
            continue
        name = box._replace(left=box.left + end)
        sample = sample_beside(page, name, "left", pair.letter, room=end)
        if sample and sample.kind == pair.sample.kind and abs(sample.box.width - pair.sample.box.width) <= 2:
            wide = [after for before, after in text.gaps if after - before > 0.5 * pair.letter]
            spaced = any(abs(box.left + after - sample.box.left) < 3 for after in wide)
            other_colour = np.abs(sample.colour - text.colour).max() > 14
            as_tall = abs(sample.box.height - pair.sample.box.height) <= 2
            if sample.plain and spaced and other_colour and as_tall:
                first = Text.level(box._replace(right=sample.box.left - 0.4 * pair.letter))
                before = replace(pair, text=replace(first, whole=text))
                return [before, replace(pair, text=replace(Text.level(name), whole=text), sample=sample)]
    return [pair]


def unread(page: Page, group: list[LegendPair]) -> list[LegendPair]:
    """Entries whose names were not detected, as lone letters often are not."""
    model, found = group[0], list[LegendPair]()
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
        in_place = sample and abs(sample.box.centre[0] - x) <= letter / 2
        if not (sample and in_place and sample.resembles(model.sample, letter)):
            continue
        if any(sample.box.touches(box) for box in (*taken, *(pair.box for pair in (*group, *found)))):
            continue
        text = page.read(name.grown(0.3 * letter))
        if text and any(map(str.isalnum, text.text)):
            found.append(LegendPair(text, sample, model.hand, letter))

    return found


def _next_places(group: list[LegendPair]) -> list[tuple[float, float]]:
    """Where a sample would be that kept step with two others: before, between or after them."""
    centres = np.array(sorted((p.sample.box.centre for p in group), key=lambda c: (round(c[0] / 8), c[1])))
    steps = [(one, other) for one, other in pairwise(centres) if np.abs(one - other).min() < 3]
    places = [one + share * (other - one) for one, other in steps for share in (-1, 0.5, 2)]
    free = [place for place in places if np.abs(centres - place).max(axis=1).min() > group[0].letter]
    return [(float(x), float(y)) for x, y in free]
