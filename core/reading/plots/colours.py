"""How colours compare, and the few that many pixels or markers have."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..masks import Floats, length_of
from ..ocr.networks import Pixels
from ..patches import difference

Levels = NDArray[np.uint8]

FAINT = 22
"""The least contrast of a mark, out of 255."""
_SAMPLE, _TRIED = 1500, 60


def contrast(pixels: Pixels, colour: ArrayLike) -> Levels:
    """As `difference`, but quick enough for a whole plot."""
    other = np.asarray(colour)
    if other.ndim == 1:
        other = np.tile(np.rint(other).astype(np.uint8), (1, pixels.shape[1], 1)).repeat(len(pixels), axis=0)
    red, green, blue = cv2.split(cv2.absdiff(pixels, other))
    return np.asarray(np.maximum(np.maximum(red, green), blue), np.uint8)


def toned(pixels: Pixels) -> Pixels:
    """Brightness, and hue at less than half its weight, since JPEG smears that over several pixels."""
    weights = np.array([[0.299, 0.587, 0.114, 0], [-0.1, -0.2, 0.3, 128], [0.3, -0.25, -0.05, 128]])
    return np.asarray(cv2.transform(np.ascontiguousarray(pixels), weights), np.uint8)


def common_colours(colours: NDArray[np.number], alike: float, share: float, most: int) -> Floats:
    """The commonest first, each with at least this share of the colours within `alike` of it."""
    left = colours[:: max(1, len(colours) // _SAMPLE) | 1].astype(np.float64)
    least, found = share * len(left), list[Floats]()
    while len(left) and len(found) < most:
        tried = left[:: max(1, len(left) // _TRIED)]
        near = difference(tried[:, None], left) < alike
        colour = np.median(left[near[near.sum(axis=1).argmax()]], axis=0)
        if near.sum(axis=1).max() < least:
            break
        found.append(colour)
        left = left[difference(left, colour) >= 1.5 * alike]
    return np.reshape(found, (-1, 3))


def tints(colours: Floats, ground: Floats) -> Floats:
    """Colours as a hue and a depth. The depth counts for less, since thin strokes and overlaps change it."""
    changes = np.reshape(colours, (-1, 3)) - ground
    depths = np.maximum(length_of(changes), 1)[:, None]
    return np.asarray(changes / depths * (40 + 22 * np.log(depths)))
