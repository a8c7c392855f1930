"""The few colours that many pixels or markers have, and how they compare."""

import numpy as np
from numpy.typing import NDArray

from ..masks import Floats, length_of
from ..patches import difference

_SAMPLE, _TRIED = 1500, 60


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
