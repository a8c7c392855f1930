"""Reads the lines of text in the detector's boxes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..charts.geometry import Rectangle
from .ink import Patch, ink_within, strip_of
from .networks import Networks, Pixels
from .spelling import spelled
from .text import Text

_SURE = 0.95
_LEGIBLE = 0.2
_MARKERS = set("oO0xX")


def read_all(pixels: Pixels, regions: list[Text], networks: Networks) -> list[Text]:
    return [text for region in regions for text in read_region(pixels, region, networks) if _is_writing(text)]


def read_within(pixels: Pixels, box: Rectangle, angle: float, networks: Networks) -> Text | None:
    """The longest line in a box, which may be loose."""
    region = ink_within(pixels, box, angle)
    texts = read_region(pixels, region, networks) if region else []
    return max(filter(_is_writing, texts), key=lambda text: text.length, default=None)


def read_pieces(pixels: Pixels, text: Text, boxes: Sequence[Rectangle], networks: Networks) -> list[Text]:
    pieces = []
    for box in boxes:
        piece = replace(text, x=box.centre[0], length=box.width, gaps=(), whole=text)
        left, top, right, bottom = (max(0, round(edge)) for edge in box.grown(1))
        alone = np.empty((bottom - top + 2, right - left + 2, 3), np.uint8)
        alone[:] = text.ground
        window = pixels[top:bottom, left:right]
        alone[1 : 1 + window.shape[0], 1 : 1 + window.shape[1]] = window
        strip = strip_of(alone, replace(piece, x=piece.x - left + 1, y=piece.y - top + 1), 0.3, 1)
        letters, odds = spelled(networks.recognise([strip])[0])
        pieces.append(replace(piece, text=letters, confidence=odds))
    return pieces


def read_region(pixels: Pixels, region: Text, networks: Networks) -> list[Text]:
    texts = _read(pixels, region, networks)
    if region.angle == 90 and _worth(texts) < _SURE:
        return max(texts, _read(pixels, replace(region, angle=-90), networks), key=_worth)
    return texts


def _worth(texts: list[Text]) -> float:
    return min((text.confidence for text in texts), default=0)


def _read(pixels: Pixels, region: Text, networks: Networks) -> list[Text]:
    patch = Patch(pixels, region)
    texts = []
    for line in patch.lines():
        text = patch.measured(line)
        letters, odds = spelled(networks.recognise([patch.strip(line, 0.3, 1)])[0])
        if odds < _SURE:
            other, other_odds = spelled(networks.recognise([strip_of(pixels, text, 0.25, 1.2)])[0])
            if other_odds > odds:
                letters, odds = other, other_odds
        texts.append(replace(text, text=letters, confidence=odds))
    return texts


def _is_writing(text: Text) -> bool:
    """Not an icon, nor the marker of a point."""
    if len(text.text) == 1 and (
        not text.text.isascii() or (text.text in _MARKERS and text.length > 0.88 * text.height)
    ):
        return False
    return text.confidence > _LEGIBLE ** max(1, len(text.text) / 4) and any(map(str.isalnum, text.text))
