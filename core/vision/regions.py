"""What the models see of one image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NO_CLASS = ""


class Regions(NamedTuple):
    features: NDArray[np.float16]
    """(regions, width)"""
    boxes: NDArray[np.float32]
    """(regions, 4): left, top, right and bottom, as shares of the image."""
    classes: list[str]
    confidences: NDArray[np.float32]
    map: NDArray[np.float16]
    """(side, side, channels): a coarse feature map, from which any union box can be pooled.

    Imported features have none, and its side is 0.
    """
    labels: Sequence[str] = ()
    """A chart's, from the dataset or from OCR."""
