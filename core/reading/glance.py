"""Whether a picture is plainly a photograph, told in a moment and without OCR.

A figure is flat colour, or is on paper, or has something like labels. What passes for one of these is only
suspect: `figures.py` decides, from the text that OCR finds.
"""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .masks import Floats, closed, numbered, opened
from .ocr.text import Text

Grey = NDArray[np.uint8]
Boxes = NDArray[np.int32]
"""The left, top, width and height of each."""

_SHADING_SIDE = 320
"""At this size the grain of a scan, and the ripples of a JPEG, have averaged out."""
_FLAT = 2
"""The most that neighbours differ in flat colour, out of 255."""
_WIDEST_LINE = 13
_DRAWN = 0.08
"""Hardly a photograph has less shading than this."""
_LIGHT, _LEAST_PAPER = 200, 0.25

_PRINT_SIDE = 900
_STROKE, _FAINTEST = 7, 24
_LOWEST, _HIGHEST = 5, 40
"""Of a word, in pixels."""
_PLAIN, _CALM, _BUSY = 0.15, 0.35, 1.0
"""How much the ground round a word varies, as a share of the word's contrast."""
_ASKEW = 0.06
"""The slope of a row on a page that was scanned or photographed."""
_MOST_WORDS = 1000
_THUMBNAIL = 500


def is_plainly_photograph(image: Image.Image) -> bool:
    return not (is_drawing(image) or _is_on_paper(image) or _may_have_labels(image))


def is_drawing(image: Image.Image) -> bool:
    return shading(image) < _DRAWN


def shading(image: Image.Image, texts: Iterable[Text] = ()) -> float:
    """The share of the picture where the tone keeps changing, over more than the width of a line or edge."""
    grey = _grey(image, _SHADING_SIDE)
    change = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    for text in texts:
        cv2.fillConvexPoly(change, (text.corners * len(grey) / image.height).round().astype(np.int32), (0,))
    return float(opened(change > _FLAT, _WIDEST_LINE, _WIDEST_LINE).mean())


def most_in_line(boxes: Boxes | Floats, slack: float, slope: float) -> tuple[int, int]:
    """The most boxes of one height in a row, and in a column.

    They may be out of line by `slack` of their height, and by `slope` of their distance.
    """
    left, top, width, height = boxes[:_MOST_WORDS].reshape(-1, 4).T.astype(np.float64)
    across, down, alike = _apart(left), _apart(top), _apart(height) <= 0.3 * height
    flush = np.minimum.reduce([across, _apart(left + width), _apart(left + width / 2)])
    row, column = down <= slack * height + slope * across, flush <= slack * height + slope * down
    return int((row & alike).sum(axis=0).max(initial=0)), int((column & alike).sum(axis=0).max(initial=0))


def is_thumbnail_of_figure(image: Image.Image) -> bool:
    """Its labels are specks in line on paper, which OCR does not even find."""
    if max(image.size) > _THUMBNAIL or not _is_on_paper(image):
        return False
    grey = _grey(image, _PRINT_SIDE)
    specks = _blots(_ink(grey), 2, 2 * _LOWEST)
    clear = specks[_unrest(grey, specks) < _CALM]
    return max(most_in_line(clear, 0.3, 0)) >= 4


def _is_on_paper(image: Image.Image) -> bool:
    """Whether much of it is of one light tone."""
    tones = np.bincount(_grey(image, _SHADING_SIDE).ravel(), minlength=256)
    return bool(np.convolve(tones[_LIGHT:], np.ones(2 * _FLAT + 1)).max() >= _LEAST_PAPER * tones.sum())


def _may_have_labels(image: Image.Image) -> bool:
    """Twigs and lamps look like words too. So the busier the ground, the straighter they must stand."""
    grey = _grey(image, _PRINT_SIDE)
    for boxes, unrest in map(_words, (grey, 255 - grey)):
        is_long = boxes[:, 2] >= 1.5 * boxes[:, 3]
        if (
            np.count_nonzero(is_long & (unrest < _PLAIN)) >= 3
            or max(most_in_line(boxes[unrest < _CALM], 0.3, _ASKEW)) >= 4
            or max(most_in_line(boxes[unrest < _BUSY], 0.15, 0)) >= 4
        ):
            return True
    return False


def _words(grey: Grey) -> tuple[Boxes, Floats]:
    """Their boxes, and how much the ground of each varies."""
    blots = _blots(ink := _ink(grey), _LOWEST, _HIGHEST)
    boxes = blots[np.array([_has_letters(ink, *box) for box in blots.tolist()], np.bool_)]
    return boxes, _unrest(grey, boxes)


def _ink(grey: Grey) -> Grey:
    """How much darker each thin stroke is than its ground."""
    return np.asarray(cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, np.ones((_STROKE, _STROKE), np.uint8)))


def _blots(ink: Grey, lowest: int, highest: int) -> Boxes:
    blots = numbered(closed(ink > _FAINTEST, 1, _STROKE))[1][1:]
    _, _, width, height, area = blots.T
    is_sized = (height >= lowest) & (height <= highest) & (2 * width >= height)
    return np.asarray(blots[is_sized & (area > 0.3 * width * height), :4])


def _has_letters(ink: Grey, left: int, top: int, width: int, height: int) -> bool:
    """A long word is many strokes side by side, and a ripple or a gleam is one."""
    patch = ink[top : top + height, left : left + width]
    inked = patch > patch.max() // 2
    strokes = (inked[:, 1:] > inked[:, :-1]).sum(axis=1) + inked[:, 0]
    return width < 1.5 * height or bool(strokes.max() >= max(3, 0.7 * width / height))


def _unrest(grey: Grey, boxes: Boxes) -> Floats:
    found = []
    for left, top, width, height in boxes.tolist():
        patch = grey[max(top - 2, 0) : top + height + 2, max(left - 3, 0) : left + width + 3]
        rim = np.sort(np.concatenate([patch[0], patch[-1], patch[:, 0], patch[:, -1]]))
        low, high = int(rim[len(rim) // 8]), int(rim[-1 - len(rim) // 8])  # A tick or a grid may cross it.
        found.append((high - low) / max(low - int(patch.min()), 1))
    return np.array(found)


def _apart(values: Floats) -> Floats:
    return np.asarray(np.abs(values - values[:, None]))


def _grey(image: Image.Image, longest: int) -> Grey:
    scale = min(1, longest / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    small = np.asarray(image.convert("L").resize(size, Image.Resampling.BOX))
    return np.asarray(cv2.GaussianBlur(small, (0, 0), 0.6), np.uint8)
