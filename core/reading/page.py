"""A picture with all its text read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..charts.geometry import Rectangle
from .networks import Networks, Pixels
from .text import Colour, Text


@dataclass(frozen=True, eq=False)
class Page:
    pixels: Pixels
    """RGB, at the working size."""
    texts: list[Text]
    """Every line, wrapped ones not joined."""
    networks: Networks | None = None
    """Without them, nothing can be read again."""

    @cached_property
    def background(self) -> Colour:
        raise NotImplementedError

    @cached_property
    def text_mask(self) -> NDArray[np.bool_]:
        """The ink of all the texts, with its soft edges."""
        raise NotImplementedError

    @cached_property
    def without_text(self) -> Pixels:
        """The pixels, with each text painted over in the colour that it is written on."""
        raise NotImplementedError

    def read(self, box: Rectangle, angle: float = 0) -> Text | None:
        """The one line that is written within a box, read afresh."""
        raise NotImplementedError

    def texts_but(self, ignore: Sequence[Text]) -> list[Text]:
        ignored = {line for text in ignore for line in text.lines}
        return [text for text in self.texts if text not in ignored]


class PageReader:
    def __init__(self, networks: Networks | None = None) -> None:
        self._networks = networks or Networks()

    def __call__(self, image: Image.Image) -> Page:
        raise NotImplementedError
