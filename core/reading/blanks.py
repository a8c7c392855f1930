"""The blanks and ellipses of a title, which OCR passes over: "% who ___ the law", "% who say …"."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..charts.geometry import Rectangle
from .ocr.text import Text
from .page import Page

_BLANK = "___"
_INK = 45
"""The least contrast with the ground, out of 255."""


def with_blanks(page: Page, lines: Sequence[Text]) -> list[Text]:
    """Level lines, with the two halves of one that a blank has parted joined again."""
    mended: list[Text] = []
    for line in sorted(lines, key=lambda line: line.box.left):
        before = next((each for each in mended if _blank_between(page, each, line)), None)
        if before:
            mended.remove(before)
            span = Text.level(Rectangle.enclosing([before.box, line.box]))
            words, confidence = f"{before.text} {_BLANK} {line.text}", before.confidence * line.confidence
            line = replace(span, text=words, confidence=confidence, colour=line.colour, ground=line.ground)
        mended.append(line)
    return mended


def written_out(page: Page, line: Text) -> Text:
    """With any blank within it, and with an ellipsis where it trails off or the picture cuts it short."""
    box, edges = line.box, [0, *(edge for gap in line.gaps for edge in gap), line.length]
    for start, end, top in zip(edges[::2], edges[1::2], line.tops, strict=False):
        if top > 0.6 * line.height and end - start > line.size and "_" not in line.text:
            halves = box._replace(right=box.left + start - 1), box._replace(left=box.left + end + 1)
            read = [page.cut(line, [half])[0] if half.width > line.size / 2 else None for half in halves]
            early, late = (text.text if text else "" for text in read)
            words = " ".join(filter(None, [early.rstrip("."), _BLANK, late]))
            if len(words) > len(line.text):
                confidence = math.prod(half.confidence for half in read if half)
                return replace(line, text=words, confidence=max(confidence, line.confidence))
    after = box._replace(left=box.right + 1, right=box.right + 1.3 * line.size)
    cut_short = after.right >= page.pixels.shape[1] and _inked(page, line, after)[:, -1:].any()
    dots = _low_marks(page, line, after)
    trails_off = cut_short or (dots.sum() > 0.2 * line.size and not dots.all())  # A frame has no gaps.
    return replace(line, text=f"{line.text} …") if trails_off and "…" not in line.text else line


def _blank_between(page: Page, left: Text, right: Text) -> bool:
    gap = Rectangle.enclosing([left.box, right.box])._replace(
        left=left.box.right + 2, right=right.box.left - 2
    )
    level = abs(left.y - right.y) < 0.3 * right.size and 0.5 < gap.width / right.size < 5
    return level and bool(_low_marks(page, right, gap).sum() > 0.5 * gap.width)


def _low_marks(page: Page, line: Text, box: Rectangle) -> NDArray[np.bool_]:
    """The columns of a box that have ink, if it is all down at the line's foot."""
    ink = _inked(page, line, box._replace(bottom=box.bottom + 0.1 * line.size))
    return np.asarray(ink.any(axis=0) & ~ink[: len(ink) * 2 // 5].any())


def _inked(page: Page, line: Text, box: Rectangle) -> NDArray[np.bool_]:
    return np.asarray(np.abs(page.pixels[box.window].astype(np.int16) - line.ground).max(axis=2) > _INK)
