"""Reads the lines of text in the detector's boxes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median, median_low

import numpy as np

from ...charts.geometry import Rectangle
from ..ink import InkPatch, Stretch, ink_within
from .detection import Core, detect, overlooked
from .networks import Networks, Pixels
from .spelling import SHAPES, Spelling, agreed
from .strips import Strip, strip_of
from .text import Text

_SURE = 0.97
_LEGIBLE = 0.2
"""For every four letters."""
_MARKERS = "oO0xX"
_STROKES = "1lIi"


class Lettering:
    def __init__(self, pixels: Pixels, networks: Networks) -> None:
        self._pixels, self._networks = pixels, networks

    def everything(self) -> list[Text]:
        """From the top down."""
        found = {core: self._any_way(core) for core in detect(self._pixels, self._networks)}
        detected = [text for texts in found.values() for text in texts]
        for core in overlooked(self._pixels, detected):
            texts = self._any_way(core, 0)
            found[core] = [text for text in texts if _belongs(text, detected)]
        turned = [text for texts in found.values() for text in texts if text.angle]
        level = [text for texts in found.values() for text in texts if not text.angle]
        texts = [text for core in found for text in self._as_its_row(core, found[core], turned, level)]
        return sorted(_each_once(_of_usual_size(texts)), key=lambda text: (text.y, text.x))

    def within(self, box: Rectangle, angle: float) -> Text | None:
        """The longest line in a box, which may be loose."""
        region = ink_within(self._pixels, box, angle)
        return max(self._read(region) if region else [], key=lambda text: text.length, default=None)

    def piece(self, text: Text, box: Rectangle) -> Text:
        """Part of a level line, read without the rest."""
        left, top, right, bottom = (max(0, round(edge)) for edge in box.grown(1))
        window = self._pixels[top:bottom, left:right]
        alone = np.full((bottom - top + 2, right - left + 2, 3), text.ground, np.uint8)
        alone[1 : 1 + window.shape[0], 1 : 1 + window.shape[1]] = window
        piece = replace(text, x=box.centre[0], length=box.width, gaps=(), tops=(), whole=text)
        strip = strip_of(alone, replace(piece, x=piece.x - left + 1, y=piece.y - top + 1))
        letters, odds = agreed([self._spelled(strip, piece)])
        return replace(piece, text=letters, confidence=odds)

    def _any_way(self, core: Core, angle: float | None = None) -> list[Text]:
        """Upright text may run up or down, and a letter or two do not show which way they lie."""
        angle = core.angle if angle is None else angle
        region = core.region(angle)
        stretches = self._stretches(region)
        texts = self._texts(stretches)
        wide_letter = any(text.length > 1.1 * text.height and len(text.text) == 1 for text in texts)
        lies = core.is_squat and wide_letter
        if all(each.touched for each in stretches) or (_worth(texts) >= 0.9 and not lies):
            return texts
        others = [-90, 0] if angle == 90 else [0, 90] if angle else [90]
        short = core.is_squat or region.length < 2 * region.height
        for other in others if short else others[: angle == 90]:
            turned = self._read(core.region(other))
            if _worth(turned) > (0.9 if lies else max(_worth(texts) + 0.1, 0.8 * short)):
                texts = turned
        return texts

    def _as_its_row(self, core: Core, texts: list[Text], turned: list[Text], level: list[Text]) -> list[Text]:
        """The labels that hang from one axis are all turned alike, so the clear ones speak for the others."""
        own = texts[0] if texts else core.span(0)
        reach = min(own.length, own.height)
        peers, others = (
            [text for text in group if abs(text.box.top - own.box.top) < 0.8 * max(reach, text.height)]
            for group in (turned, level)
        )
        if len(peers) < max(2, sum(len(text.text) > 2 or text.confidence > _SURE for text in others)):
            return texts
        angle = median_low(text.angle for text in peers for _ in text.text)
        if (abs(own.angle - angle) < 4 and _worth(texts) > _SURE) or not (core.is_squat or core.angle):
            return texts
        again = self._read(core.region(angle))
        return again if _worth(again) > _worth(texts) - (0.2 if abs(own.angle - angle) > 10 else 0) else texts

    def _read(self, region: Text) -> list[Text]:
        return self._texts(self._stretches(region))

    def _stretches(self, region: Text) -> list[Stretch]:
        patch = InkPatch(self._pixels, region)
        for _ in range(4):
            if not (better := patch.better_region()) or (other := InkPatch(self._pixels, better)).is_blank:
                break
            patch = other
        return patch.stretches()

    def _texts(self, stretches: list[Stretch]) -> list[Text]:
        texts = []
        for stretch in stretches:
            text = stretch.text
            if stretch.touched and text.length < 0.9 * text.height:
                continue
            spellings = [self._spelled(stretch.strip, text)]
            first, long = spellings[0], text.length > 3 * text.height
            if (first.odds < _SURE and (first.odds > 0.02 or long)) or first.spacing.may_be_torn:
                # A second look, at the untouched pixels, in case something was cleaned away wrongly.
                # Squeezed, words hold together better; stretched, a point among digits shows better.
                spellings.append(self._spelled(strip_of(self._pixels, text, 0.75 if long else 1.2), text))
            letters, odds = agreed(spellings, stretch.dashed)
            text = replace(text, text=letters, confidence=odds)
            if 0.1 < odds < _SURE and len(letters) > 2:
                text = self._without_smudge(stretch, text)
            parts = self._between_samples(text, spellings) or [text]
            texts += [part for part in parts if _is_writing(part, stretch.touched)]
        return texts

    def _between_samples(self, text: Text, spellings: list[Spelling]) -> list[Text]:
        """The words of a line in which a legend's hollow samples were read as signs."""
        spelling = max(spellings, key=lambda each: sum(map(each.letters.count, SHAPES)))
        samples = [x for letter, x in zip(spelling.letters, spelling.places, strict=True) if letter in SHAPES]
        latin = all(each.isascii() or each in SHAPES for each in spelling.letters)
        if text.angle or not samples or not latin:
            return []
        blots = np.array([0, *(edge for gap in text.gaps for edge in gap), text.length]).reshape(-1, 2)
        taken = {int(np.abs(blots.mean(axis=1) - place).argmin()) for place in samples}
        runs = [list(run) for sample, run in groupby(range(len(blots)), taken.__contains__) if not sample]
        ends = [(text.box.left + blots[run[0], 0], text.box.left + blots[run[-1], 1]) for run in runs]
        boxes = [text.box._replace(left=left, right=right) for left, right in ends]
        return [replace(self.piece(text, each), whole=None) for each in boxes if each.width >= 2]

    def _without_smudge(self, stretch: Stretch, text: Text) -> Text:
        """A leader or a piece of a sample at the end of a line spells nothing, but casts doubt."""
        kept = re.sub(r"^(?!-?\.?\d)[-.,'·_ ]+| [-.,'·_ ]*$", "", text.text)
        for shorter in stretch.shorter():
            letters, odds = agreed([self._spelled(shorter.strip, shorter.text)], shorter.dashed)
            if letters == kept and odds > text.confidence:
                return replace(shorter.text, text=letters, confidence=odds)
        return text

    def _spelled(self, strip: Strip, text: Text) -> Spelling:
        return Spelling(self._networks.recognise(strip.pixels), strip.frame_places(), text)


def _worth(texts: list[Text]) -> float:
    return max(texts, key=lambda text: text.length).confidence if texts else 0


def _is_writing(text: Text, touched: bool) -> bool:
    """Not an icon, nor the marker of a point."""
    if set(text.text) <= set(SHAPES + "+ "):
        return False
    if len(text.text) == 1:
        round_marker = text.text in _MARKERS and text.length > 0.88 * text.height
        doubtful = text.confidence < 0.5 or not (text.text.isascii() or text.confidence > _SURE)
        if touched or round_marker or doubtful:
            return False
    legible = 0.6 if touched and len(text.text) == 2 else _LEGIBLE ** max(1, len(text.text) / 4)
    return text.confidence > legible and any(map(str.isalnum, text.text))


def _belongs(text: Text, others: Sequence[Text]) -> bool:
    """Whether ink that the detector passed over is text. A bare stroke must be in line with some."""
    if len(text.text) > 2 and text.confidence > 0.9:
        return True
    alike = [other for other in others if 0.75 < text.size / other.size < 1.35]
    if text.confidence < 0.7 or not alike or not text.text.isascii():
        return False
    return text.text not in _STROKES or any(
        min(abs(text.box.right - other.box.right), abs(text.box.bottom - other.box.bottom)) < 0.2 * text.size
        for other in alike
    )


def _of_usual_size(texts: list[Text]) -> list[Text]:
    """A whole pie can look like a letter or two."""
    sizes = [text.size for text in texts if len(text.text) > 3]
    if not sizes:
        return texts
    low, high = 0.45 * min(sizes), max(2 * median(sizes), 1.2 * max(sizes))
    return [
        text
        for text in texts
        if low < text.size < high or len(text.text) > 3 or (len(text.text) > 1 and text.confidence > _SURE)
    ]


def _alike(one: Text, other: Text) -> bool:
    return abs(one.angle - other.angle) < 20 and 0.5 < one.height / other.height < 2


def _each_once(texts: list[Text]) -> list[Text]:
    """Two of the detector's boxes may hold the same letters."""
    kept: list[Text] = []
    for text in sorted(texts, key=lambda text: -text.length * (0.5 + text.confidence)):
        over = [other for other in kept if other.holds(text.x, text.y)]
        if not any(other.confidence > 0.8 * text.confidence or _alike(text, other) for other in over):
            kept.append(text)
    return kept
