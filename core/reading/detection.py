"""Where the detector sees lines of text, and which way they run."""

import math
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from .networks import Networks, Pixels
from .text import Text

_FEWEST_PIXELS, _MOST_PIXELS = 450_000, 1_000_000
"""The detector runs close labels together in a smaller picture, and only takes longer over a larger one."""
_NARROWEST = 800
"""A long picture has many labels, not large ones, so it is shrunk no further than this."""
_CORE, _SURE_CORE = 0.3 * 255, 0.5 * 255
_SHRUNK = 1.6
"""The detector marks a line's core, which lacks this many times its area over its perimeter on every side."""
_LEVEL = 12
"""In degrees. The cores of level or upright text are off by up to this much."""
_MOST_LINES = 400


def detect(pixels: Pixels, networks: Networks) -> list[Text]:
    """A generous box round each line, from the top down."""
    height, width = pixels.shape[:2]
    zoom = _zoom(width, height)
    if zoom != 1:
        size = max(1, round(width * zoom)), max(1, round(height * zoom))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
    odds = networks.detect(pixels)
    count, numbers, measures, _ = cv2.connectedComponentsWithStats((odds > _CORE).astype(np.uint8))
    regions = []
    for number in sorted(range(1, count), key=lambda number: -measures[number, 4])[:_MOST_LINES]:
        left, top, across, down = measures[number, :4]
        window = np.s_[top : top + down, left : left + across]
        own = numbers[window] == number
        if min(across, down) >= 3 and odds[window][own].mean() > _SURE_CORE:
            regions.append(
                _round_core((np.argwhere(own)[:, ::-1] + (left + 0.5, top + 0.5)) / zoom, 1 / zoom)
            )
    return sorted(regions, key=lambda region: (region.y, region.x))


def _zoom(width: int, height: int) -> float:
    if width * height > _MOST_PIXELS:
        return min(1, max(math.sqrt(_MOST_PIXELS / (width * height)), _NARROWEST / min(width, height)))
    zoom = min(2, math.sqrt(_FEWEST_PIXELS / (width * height)))
    return zoom if zoom > 1.15 else 1


def _round_core(points: NDArray[np.float64], pixel: float) -> Text:
    (narrow, wide), directions = np.linalg.eigh(np.cov(points.T))
    angle = (math.degrees(math.atan2(-directions[1, 1], directions[0, 1])) + 90) % 180 - 90
    long = math.sqrt(wide / max(narrow, 0.1))
    # The longer a core, the more its direction can be trusted.
    slack = min(_LEVEL + 6, max(5, 4 * _LEVEL / long))
    if abs(angle) > 90 - slack:
        angle = 90 if long > 1.7 else 0  # One digit is tall, but not upright.
    elif abs(angle) < slack or long < 1.3:
        angle = 0
    region = Text(0, 0, 0, 0, angle)
    turned = points @ region.axes.T
    length, height = (np.ptp(turned, axis=0) + pixel).tolist()
    x, y = ((turned.min(axis=0) + turned.max(axis=0)) / 2 @ region.axes).tolist()
    margin = _SHRUNK * length * height / (length + height)
    return replace(region, x=x, y=y, length=length + margin, height=height + margin)
