"""One colour that stands for a pattern, so that patterns are told apart and matched as colours are."""

import cv2
import numpy as np
from numpy.typing import NDArray

from .masks import Floats

_HUES = np.array([[1, -0.5, -0.5], [0, 0.87, -0.87]])
_TINT = 45


def tone_of(pattern: NDArray[np.floating] | NDArray[np.uint8]) -> Floats:
    """Its mean, tinted by the direction of its lines."""
    mean = pattern.mean(axis=(0, 1), dtype=np.float64)
    grey = pattern.mean(axis=2, dtype=np.float64)
    if min(grey.shape) < 5:
        return np.asarray(mean)
    across, down = (cv2.Scharr(grey, cv2.CV_64F, *way)[1:-1, 1:-1] for way in ((1, 0), (0, 1)))
    # The structure tensor, in which opposite gradients agree.
    direction = np.array([(across**2 - down**2).sum(), 2 * (across * down).sum()])
    direction /= max(float((across**2 + down**2).sum()), 1)
    strength = np.interp(np.linalg.norm(direction), (0.4, 0.8), (0, 1)) * np.interp(
        grey.std(), (30, 50), (0, 1)
    )
    return np.asarray(np.clip(mean + _TINT * strength * direction @ _HUES, 0, 255))
