"""What the models see of one image."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

NO_CLASS = ""

Box = tuple[float, float, float, float, str]
"""Left, top, right and bottom, as shares of the image, and a class."""
WHOLE_IMAGE: Box = (0.0, 0.0, 1.0, 1.0, NO_CLASS)
PROBED_BOX: Box = (0.1, 0.2, 0.7, 0.9, NO_CLASS)


class Picture(NamedTuple):
    """A decoded image, as its extractor wants it, with any boxes that are known beforehand."""

    pixels: Any
    boxes: Sequence[Box]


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


def rings(side: int) -> NDArray[np.uint8]:
    """The picture by which weights are told apart. In whole numbers, every machine draws the same."""
    steps = np.arange(side) * 256 // side
    shades = (steps[:, None] ** 2 + 2 * steps[None] ** 2)[:, :, None] // [29, 61, 127]
    return np.asarray(shades % 256, np.uint8)
