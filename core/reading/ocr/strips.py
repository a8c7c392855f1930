"""Level pictures of a line of text, cut from a page at any angle."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from .networks import FRAME, STRIP_HEIGHT, Pixels
from .text import Text

_LONGEST = 4000
_MARGIN = 0.3  # in heights of the text


class Strip(NamedTuple):
    """What the recogniser reads."""

    pixels: Pixels
    share: float
    """Of its width that the text takes, in the middle."""

    def frame_places(self) -> NDArray[np.float64]:
        """Where each of the recogniser's frames is, from 0 at the text's start to 1 at its end."""
        width = self.pixels.shape[1]
        return np.asarray((np.arange(FRAME / 2, width, FRAME) / width - 0.5) / self.share + 0.5)


def strip_of(pixels: Pixels, text: Text, stretch: float = 1) -> Strip:
    down = STRIP_HEIGHT / (text.height * (1 + 2 * _MARGIN))
    along = min(down * stretch, _LONGEST / text.length)
    width = FRAME * math.ceil((text.length * along + 0.5 * STRIP_HEIGHT) / FRAME)
    return Strip(cut_out(pixels, text, along, down, (width, STRIP_HEIGHT)), text.length * along / width)


def cut_out(pixels: Pixels, text: Text, along: float, down: float, size: tuple[int, int]) -> Pixels:
    """A picture of `size` with the text in its middle, enlarged by `along` and `down`."""
    turn = text.axes * [[along], [down]]
    shift = (np.array(size) - 1) / 2 - turn @ (text.x - 0.5, text.y - 0.5)
    matrix = np.column_stack([turn, shift])
    return cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
