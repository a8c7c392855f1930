"""Paints each outlined box that is filled with a black and white pattern in one tone."""

import cv2
import numpy as np

from ....charts.geometry import Rectangle
from ...masks import Mask, grown, numbered, opened
from ...ocr.networks import Pixels
from ...patches import Surface
from ...texture import tone_of

_DARK, _RIDGE = 150, 25
"""Out of 255: an outline is darker than the one, and darker than one of its sides by the other."""


def without_patterns(surface: Surface, pixels: Pixels) -> Pixels:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    length = 2 * surface.stroke + 3
    outlines = _level_lines(grey, length) | _level_lines(np.ascontiguousarray(grey.T), length).T
    numbers, measures = numbered(~grown(outlines, 1))
    sizes, areas = measures[:, 2:4], measures[:, 4]
    boxes = (sizes.min(axis=1) >= 3) & (areas > 0.9 * sizes.prod(axis=1)) & (areas < 0.15 * grey.size)
    plain, words = pixels.copy(), [text for text in surface.page.texts if text.confidence > 0.8]
    for number in np.flatnonzero(boxes[1:])[:400] + 1:
        left, top, width, height, _ = measures[number].tolist()
        window = np.s_[top : top + height, left : left + width]
        box = Rectangle(left, top, left + width, top + height)
        lettered = any(not box.distance_to((text.x, text.y)) or text.holds(*box.centre) for text in words)
        if (
            not lettered
            and numbers[window][height // 2, width // 2] == number
            and _is_patterned(grey[window])
        ):
            plain[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1] = tone_of(
                pixels[window]
            )
    return plain


def _level_lines(grey: Pixels, length: int) -> Mask:
    along = cv2.dilate(grey, np.ones((1, length), np.uint8))
    smooth = cv2.blur(grey, (length, 1))
    beside = cv2.dilate(smooth, np.ones((5, 1), np.uint8)).astype(np.int16)
    middles = (along < _DARK) & (beside - along > _RIDGE)
    return opened(cv2.dilate(middles.view(np.uint8), np.ones((1, length), np.uint8)) > 0, 1, length)


def _is_patterned(grey: Pixels) -> bool:
    """Whether there is ink in every part of it, as there is not round an error bar or a number."""
    ink = np.abs(grey - np.median(grey)) > 30
    counts = [min(3, max(1, side // 12)) for side in ink.shape]
    parts = [
        part for rows in np.array_split(ink, counts[0]) for part in np.array_split(rows, counts[1], axis=1)
    ]
    return bool(ink.mean() > 0.015 and all(part.any() for part in parts))
