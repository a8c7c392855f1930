"""Texts that have a sample beside them, and so may be entries of a legend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...charts.geometry import Rectangle
from ..ocr.text import Text, continues, joined
from ..page import Page
from ..patches import difference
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

    @property
    def indent(self) -> float:
        """From the middle of the sample to the name. It is the same for a dot as for a line."""
        return self.gap + self.sample.box.width / 2


def box_of(group: Sequence[LegendPair]) -> Rectangle:
    return Rectangle.enclosing([pair.box for pair in group])


def lines_of(pairs: Sequence[LegendPair]) -> set[Text]:
    """The page's own texts."""
    return {line.whole or line for pair in pairs for line in pair.text.lines}


def pairs_among(page: Page, texts: list[Text], hand: Hand) -> list[LegendPair]:
    """Each sample with the text, of one line or several, that is best centred on it."""
    # A ring reads as "O".
    boxes = np.array([text.box for text in texts if len(text.text) > 1]).reshape(-1, 4)
    sure = [text for text in page.texts if text.confidence > 0.9 and _is_no_marker(text)]

    def paired(text: Text) -> LegendPair | None:
        if _is_on_a_mark(page, text):
            return None
        box, letter = text.box, max(0.85 * text.lines[0].size, 7)
        level = boxes[(boxes[:, 1] < text.y + 0.4 * letter) & (boxes[:, 3] > text.y - 0.4 * letter)]
        gaps = box.left - level[:, 2] if hand == "left" else level[:, 0] - box.right
        sample = sample_beside(page, box, hand, letter, room=gaps[gaps > -1].min(initial=np.inf) - 2)
        lettered = sample and any(other.holds(*sample.box.centre) for other in sure if other != text.whole)
        return LegendPair(text, sample, hand, letter) if sample and not lettered else None

    found = [pair for text in blocks_of(texts) if (pair := paired(text))]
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


def _is_on_a_mark(page: Page, text: Text) -> bool:
    """Beside a number within a stack, the next part looks like a sample."""
    return not any(map(str.isalpha, text.text)) and bool(difference(text.ground, page.background) > 40)


def _is_no_marker(text: Text) -> bool:
    return text.text in set("2345679") or (bool(text.angle) and sum(map(str.isalpha, text.text)) > 3)


def by_outlines(pairs: list[LegendPair]) -> list[LegendPair]:
    """One empty patch stands for white bars. Several, or one among markers, go by their outlines."""
    outlines = [pair.sample.outline for pair in pairs if pair.sample.outline is not None]
    several = len(outlines) > 1 and bool(np.ptp(outlines, axis=0).max() > 40)
    several |= 2 * sum(pair.sample.kind != "patch" for pair in pairs) >= len(pairs)
    return list(map(_by_outline, pairs)) if several else pairs


def _by_outline(pair: LegendPair) -> LegendPair:
    if (outline := pair.sample.outline) is None:
        return pair
    return replace(pair, sample=replace(pair.sample, colour=outline, stroke=outline))


def blocks_of(texts: list[Text]) -> Iterator[Text]:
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
