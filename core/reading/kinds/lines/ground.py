"""What lies behind the lines: paper, panels, shaded periods, and the translucent bands round them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...masks import Floats, Image, Mask, grown, length_of, numbered, opened

_WIDER_THAN_MARKS = 33
_SHADING, _TRANSLUCENT = 60, 190
"""Panels and stripes differ from the rest of the ground by less, and so do bands and fillings."""
_FLAT = 10
_SOFT_EDGE = 3


def ground_of(pixels: NDArray[np.uint8]) -> tuple[Image, Floats]:
    """The colour behind each pixel, and the usual one."""
    size = pixels.shape[1], pixels.shape[0]
    local = cv2.medianBlur(np.ascontiguousarray(pixels[::2, ::2]), _WIDER_THAN_MARKS // 2 | 1)
    shades, counts = np.unique(local[::6, ::6].reshape(-1, 3), axis=0, return_counts=True)
    usual = shades[(counts / (1 + (np.ptp(shades, axis=1) > 60) * 4)).argmax()].astype(np.float64)
    local[length_of(local - usual) > _SHADING] = usual
    ground = cv2.resize(local, size, interpolation=cv2.INTER_NEAREST).astype(np.float32)

    # At the edge of a wash the median may be on the wrong side, and a band may be too narrow for it.
    change = pixels.astype(np.float32) - usual.astype(np.float32)
    washed = _washed(pixels, length_of(change))
    if washed.any():
        ground[grown(washed, _WIDER_THAN_MARKS // 2)] = usual
        away, nearest = cv2.distanceTransformWithLabels(
            (~washed).view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
        )
        ground[washed] = pixels[washed]
        edge = (away > 0) & (away <= 2 * _SOFT_EDGE)
        tint = change[washed][nearest[edge] - 1]
        share = ((change[edge] * tint).sum(axis=1) / (tint**2).sum(axis=1)).clip(0, 1)
        ground[edge] = usual + share[:, None] * tint
    return ground, usual


def _washed(pixels: NDArray[np.uint8], strength: Image) -> Mask:
    """Pale, flat patches that are wider than any marker or lie along a line, and others of their colours."""
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    flat = (cv2.inRange(steps, np.zeros(3), np.full(3, float(_FLAT))) > 0) & (strength > 6)
    flat &= strength < _TRANSLUCENT
    if not flat.any():
        return flat
    numbers, measures = numbered(flat)
    own, count = numbers[flat], len(measures)
    areas = measures[:, 4].clip(1)
    colours = np.column_stack([np.bincount(own, each, count) for each in pixels[flat].T]) / areas[:, None]

    wide = max(12, max(pixels.shape) // 50) | 1
    is_wide = np.bincount(numbers[opened(flat, wide, wide)], minlength=count) > 0
    reach = np.ones((2 * _SOFT_EDGE + 3, 2 * _SOFT_EDGE + 3), np.uint8)
    by_a_line = flat & (cv2.dilate(strength, reach) > 1.5 * strength + 30)
    rim = flat & grown(~flat, 1)
    hugs = np.bincount(numbers[rim & by_a_line], minlength=count) > 0.3 * np.bincount(
        numbers[rim], minlength=count
    )
    sure = is_wide | (hugs & (measures[:, 2] > 3 * wide))
    sure[0] = False
    if not sure.any():
        return flat & False
    known = np.unique(colours[sure].round(), axis=0)[:200]
    return np.asarray(flat & (np.abs(colours[:, None] - known).max(axis=2).min(axis=1) < 6)[numbers])
