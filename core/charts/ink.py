"""A chart's picture as blots: patches of touching pixels that differ from the background.

Large blots are the drawing: axes, bars, slices and lines. Small ones are letters, or a legend's samples.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .geometry import Rectangle

Pixels = NDArray[Any]

_FAINT = 45
"""Out of 255. Panels and grids differ from the background by less."""
_LONG, _THICK = 0.3, 0.06
"""A blot is part of the drawing when it is this long or thick, as a share of the picture's shorter side."""


@dataclass(frozen=True)
class Blot:
    box: Rectangle
    tint: NDArray[np.float64]
    """Its colour less its grey, which thin strokes keep though they come out paler."""
    solid: bool
    """Filled, like a square, a dot or a dash, and unlike most letters."""


@dataclass(frozen=True)
class Disc:
    x: float
    y: float
    radius: float


class Ink:
    def __init__(self, pixels: Pixels) -> None:
        rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
        background = np.median(rim, axis=0).astype(np.uint8)
        contrast = np.abs(pixels.astype(np.int16) - background).max(axis=2)
        inked = (contrast > _FAINT).astype(np.uint8)
        count, numbers, measures, _ = cv2.connectedComponentsWithStats(inked)
        side = min(inked.shape)
        large = measures[:, 2:4].max(axis=1) > _LONG * side
        large[numbers[2 * cv2.distanceTransform(inked, cv2.DIST_L2, 3) > _THICK * side]] = True
        large[0] = False
        self._drawing = cv2.dilate(large[numbers].astype(np.uint8), np.ones((3, 3), np.uint8))

        self.without_drawing: Pixels = np.where(self._drawing[..., None], background, pixels)
        self.blots: list[Blot] = []
        for number in np.flatnonzero(~large[1:count]) + 1:
            left, top, width, height = measures[number, :4].tolist()
            window = np.s_[top : top + height, left : left + width]
            own = np.where(numbers[window] == number, contrast[window], 0)
            core = own > 0.6 * own.max()
            colour = pixels[window][core].mean(axis=0)
            depth = cv2.distanceTransform(np.pad(core, 1).astype(np.uint8), cv2.DIST_L2, 3).max()
            box = Rectangle(left, top, left + width, top + height)
            self.blots.append(Blot(box, colour - colour.mean(), solid=depth > 0.27 * height))

    def drawing(self) -> Rectangle | None:
        left, top, width, height = cv2.boundingRect(self._drawing)
        return Rectangle(left, top, left + width, top + height) if width else None

    def pie(self) -> Disc | None:
        outlines, _ = cv2.findContours(self._drawing, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            return None
        outline = max(outlines, key=cv2.contourArea)
        (x, y), radius = cv2.minEnclosingCircle(outline)
        return Disc(x, y, radius) if cv2.contourArea(outline) > 0.85 * np.pi * radius**2 else None
