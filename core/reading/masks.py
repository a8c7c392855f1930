"""Arrays over a picture, and small operations on them."""

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Image = NDArray[np.float32]
Mask = NDArray[np.bool_]


def grown(mask: Mask, by: int) -> Mask:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((2 * by + 1, 2 * by + 1), np.uint8)) > 0)


def opened(mask: Mask, rows: int, columns: int) -> Mask:
    """The parts of a mask that a box of this size fits into."""
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((rows, columns), np.uint8)) > 0


def closed(mask: Mask, rows: int, columns: int) -> Mask:
    """With the gaps filled that a box of this size does not fit into."""
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((rows, columns), np.uint8)) > 0


def numbered(mask: Mask) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Each pixel's blot, and each blot's left, top, width, height and area. Blot 0 is the ground."""
    _, numbers, measures, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    return np.asarray(numbers, np.int32), np.asarray(measures, np.int32)


def length_of(colours: NDArray[np.floating]) -> Image:
    return np.asarray(np.sqrt(np.einsum("...c,...c->...", colours, colours)), np.float32)


def without_holes(mask: Mask) -> Mask:
    """With hollow markers filled."""
    outlines, family = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    holes = [
        outline
        for outline, relatives in zip(outlines, family[0] if outlines else (), strict=True)
        if relatives[3] >= 0 and max(cv2.boundingRect(outline)[2:]) <= 16
    ]
    return np.asarray(cv2.drawContours(mask.astype(np.uint8), holes, -1, (1,), cv2.FILLED) > 0)
