"""What tells markers apart: their colour and their shape."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...masks import Floats, Image, Mask
from ...plots.colours import FAINT, Levels
from .blots import MarkerBlot

_SIDE = 16


def colour_of(pixels: NDArray[np.uint8], strength: Levels, ink: Mask, body: Mask) -> Floats:
    """Its filling, or the heart of its stroke if it has none."""
    heart = (
        cv2.erode(
            body.view(np.uint8), np.ones((3, 3), np.uint8), iterations=1 + len(body) // 9, borderValue=(0,)
        )
        > 0
    )
    if heart.sum() < 4 or np.median(strength[heart]) < max(1.5 * FAINT, 0.25 * strength.max()):
        heart = ink & (strength >= 0.8 * strength[ink].max())
    inside = np.sort(pixels[heart], axis=0)
    return np.asarray(inside[len(inside) // 2], np.float64)


def shape_of(blot: MarkerBlot) -> Image:
    """Its ink at a standard size."""
    step = 1.5 * blot.size / _SIDE
    x, y = blot.centroid - 0.5 + 2 - step * (_SIDE - 1) / 2
    soft = cv2.GaussianBlur(np.pad(blot.ink, 2).astype(np.float32), (0, 0), max(0.5, 0.6 * step))
    to_blot = np.array([[step, 0, x], [0, step, y]])
    shape = cv2.warpAffine(
        soft, to_blot, (_SIDE, _SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    ).ravel()
    return np.asarray(shape / max(float(np.linalg.norm(shape)), 1e-6), np.float32)


def unlikeness(shapes: Image, others: Image) -> Image:
    """(shape, other), from 0 to 1."""
    return np.asarray(1 - shapes @ others.T, np.float32)
