"""Reads a chart's labels from its picture, for the models that are given them. It measures no marks.

What makes a text a label is where it stands: beside a sample in a legend, at the rim of a pie, or in line
with others along an axis. A title or the name of an axis stands alone.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ...charts.geometry import Rectangle
from ..axes import Side, axis_labels
from ..legend import find_legend
from ..masks import grown
from ..numbers import parse_number
from ..page import Page, PageReader
from .networks import Networks
from .text import Text

_FAINT = 45
"""Out of 255. Panels and grids differ from the background by less."""
_LONG, _THICK = 0.3, 0.06
"""Ink is part of the drawing when it is this long or thick, as a share of the picture's shorter side."""


@dataclass(frozen=True)
class Label:
    text: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom as shares of the image."""
    confidence: float


class LabelReader:
    """Loads its networks once."""

    def __init__(self, networks: Networks | None = None) -> None:
        self._read_page = PageReader(networks or Networks().loaded())

    def __call__(self, image: Image.Image) -> list[Label]:
        """The labels along the axes and then those of the legend, each once."""
        page = self._read_page(image)
        size = page.pixels.shape[1::-1]
        labels: dict[str, Label] = {}
        for text in _labels(page):
            left, top, right, bottom = np.divide(text.box, size * 2).clip(0, 1).tolist()
            labels.setdefault(text.text, Label(text.text, (left, top, right, bottom), text.confidence))
        return list(labels.values())


def _labels(page: Page) -> list[Text]:
    legend = find_legend(page)
    used = legend.texts if legend else []
    names = [entry.name.text for entry in legend.entries] if legend else []
    named = [text for name in names for text in used if text.text == name]
    numbers = [text for text in page.texts if parse_number(text.text)]
    drawing = _drawing(page, legend.box if legend else None)
    outlines, _ = cv2.findContours(drawing, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return named
    outline = max(outlines, key=cv2.contourArea)
    centre, radius = cv2.minEnclosingCircle(outline)
    if cv2.contourArea(outline) > 0.85 * math.pi * radius**2:
        words = page.texts_but(numbers)
        return named or [word for word in words if word.box.distance_to(centre) < radius + 1.5 * word.size]
    left, top, width, height = cv2.boundingRect(drawing)
    plot = Rectangle(left, top, left + width, top + height)
    sides: tuple[Side, ...] = "bottom", "left"
    labels = max((axis_labels(page, side, plot, [*used, *numbers]) for side in sides), key=len)
    return [label.text for label in labels if len(labels) > 1] + named


def _drawing(page: Page, legend: Rectangle | None) -> NDArray[np.uint8]:
    """The large patches of ink: axes, bars, slices and lines."""
    contrast = np.abs(page.without_text.astype(np.int16) - np.array(page.background, np.int16)).max(axis=2)
    inked = (contrast > _FAINT).astype(np.uint8)
    _, numbers, measures, centres = cv2.connectedComponentsWithStats(inked)
    side = min(inked.shape)
    large = measures[:, 2:4].max(axis=1) > _LONG * side
    large[numbers[2 * cv2.distanceTransform(inked, cv2.DIST_L2, 3) > _THICK * side]] = True
    large[0] = False
    if legend:  # Its frame.
        off_centre = (np.abs(centres - legend.centre) > 0.05 * side).any(axis=1)
        large &= off_centre | (measures[:, 2] > legend.width + 0.1 * side)
    return grown(large[numbers], 1).astype(np.uint8)
