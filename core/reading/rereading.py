"""Reads a short text where one is due, though the detector missed it or ran it into its neighbour."""

from dataclasses import replace

import numpy as np

from ..charts.geometry import Rectangle
from .masks import numbered
from .ocr.text import Text
from .page import Page
from .patches import difference

_LEGIBLE = 50
"""The least contrast of print, out of 255."""


def ink_in(page: Page, box: Rectangle) -> Text | None:
    """Round the ink in a box, but for the lines that run through it. It is not read yet."""
    rows, columns = box.window
    pixels = page.pixels[rows, columns]
    if min(pixels.shape[:2]) < 4:
        return None
    ground = np.median(pixels, axis=(0, 1))
    contrast = difference(pixels, ground)
    numbers, measures = numbered(contrast > max(_LEGIBLE, 0.4 * contrast.max()))
    widths, heights = measures[:, 2:4].T
    letters = ((widths < pixels.shape[1] - 1) | (heights > widths)) & (heights < pixels.shape[0] - 1)
    letters[0] = False
    ink = letters[numbers]
    if ink.any(axis=1).sum() < 5:
        return None
    text = Text.around(np.argwhere(ink)[:, ::-1] + np.array([columns.start, rows.start]) + 0.5, 0, 0.5)
    red, green, blue = pixels[ink][contrast[ink].argmax()].tolist()
    r, g, b = ground.astype(int).tolist()
    return replace(text, colour=(red, green, blue), ground=(r, g, b))


def read_again(page: Page, box: Rectangle) -> Text | None:
    """The one level line in a box."""
    ink = ink_in(page, box)
    text = page.cut(ink, [ink.box])[0] if ink else None
    return replace(text, whole=None) if text and text.confidence > 0.3 else None
