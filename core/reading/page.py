"""A picture with all its text read."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ..charts.geometry import Rectangle
from .ocr.lettering import Lettering
from .ocr.networks import Networks, Pixels
from .ocr.text import Colour, Text

_MOST_PIXELS, _LONGEST_SIDE = 1_700_000, 2600
_SMALLEST = 8
_FOOTNOTE = re.compile(r"\*+ [A-Z][a-z]|(Sources?|Notes?|Data): |[nN] ?= ?\d|©")


@dataclass(frozen=True, eq=False)
class Page:
    pixels: Pixels
    """RGB, at the working size."""
    texts: list[Text]
    """Every line, wrapped ones not joined."""
    networks: Networks | None = None
    """Without them, nothing can be read again."""
    plot: Rectangle | None = None
    """Of a panel: the room within its axes, or round its marks, to within a twentieth of its size."""

    @property
    def box(self) -> Rectangle:
        return Rectangle(0, 0, self.pixels.shape[1], self.pixels.shape[0])

    @cached_property
    def background(self) -> Colour:
        """The colour of the paper: of the rim, unless most text is written on another, inside a border."""
        rim = np.concatenate([self.pixels[0], self.pixels[-1], self.pixels[:, 0], self.pixels[:, -1]])
        colour = np.median(rim, axis=0)
        grounds = np.array([text.ground for text in self.texts]).reshape(-1, 3)
        if len(grounds) > 2 and (np.abs(grounds - colour).max(axis=1) < 3).mean() < 0.15:
            colour = np.median(grounds, axis=0)
        red, green, blue = colour.astype(int).tolist()
        return red, green, blue

    @cached_property
    def text_mask(self) -> NDArray[np.bool_]:
        """The ink of all the texts, with its soft edges."""
        mask = np.zeros(self.pixels.shape[:2], np.bool_)
        for window, ink, _ in self._inks:
            mask[window] |= ink
        return mask

    @cached_property
    def without_text(self) -> Pixels:
        """The pixels, with each text painted over in the colour that it is written on."""
        pixels = self.pixels.copy()
        for window, ink, ground in self._inks:
            pixels[window][ink] = ground
        return pixels

    @cached_property
    def _inks(self) -> list[tuple[tuple[slice, slice], NDArray[np.bool_], Colour]]:
        return [(*_ink_of(text, self.pixels), text.ground) for text in self.texts]

    def read(self, box: Rectangle, angle: float = 0) -> Text | None:
        """The one line that is written within a box, read afresh."""
        if self.networks is None or min(box.width, box.height) < 3:
            return None
        return Lettering(self.pixels, self.networks).within(box, angle)

    def cut(self, text: Text, boxes: Sequence[Rectangle]) -> list[Text]:
        """A level line in pieces, each read on its own."""
        if self.networks is None:
            return [Text.level(box) for box in boxes]
        return [Lettering(self.pixels, self.networks).piece(text, box) for box in boxes]

    def texts_but(self, ignore: Sequence[Text]) -> list[Text]:
        """Nor the footnotes, which are never a label."""
        ignored = {line.whole or line for text in ignore for line in text.lines}
        return [text for text in self.texts if text not in ignored and not _FOOTNOTE.match(text.text)]


class PageReader:
    def __init__(self, networks: Networks | None = None) -> None:
        self._networks = networks or Networks()

    def __call__(self, image: Image.Image) -> Page:
        pixels = _at_working_size(image)
        if min(pixels.shape[:2]) < _SMALLEST:
            return Page(pixels, [], self._networks)
        return Page(pixels, Lettering(pixels, self._networks).everything(), self._networks)


def _at_working_size(image: Image.Image) -> Pixels:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    scale = min(1, math.sqrt(_MOST_PIXELS / (image.width * image.height)), _LONGEST_SIDE / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return np.asarray(image.convert("RGB").resize(size, Image.Resampling.HAMMING))


def _ink_of(text: Text, pixels: Pixels) -> tuple[tuple[slice, slice], NDArray[np.bool_]]:
    """The pixels in its box that are a blend of its colour and its ground. A line that crosses it is not."""
    window = text.box.grown(2).window
    top, left = window[0].start, window[1].start
    contrast = pixels[window].astype(np.float32) - np.array(text.ground, np.float32)
    rows, columns = np.indices(contrast.shape[:2])
    offsets = np.stack([columns + left + 0.5 - text.x, rows + top + 0.5 - text.y], axis=-1) @ text.axes.T
    inside = (np.abs(offsets) < (text.length / 2 + 1.2, text.height / 2 + 1.2)).all(axis=-1)
    ink = np.subtract(text.colour, text.ground) / max(math.dist(text.colour, text.ground), 1)
    along = contrast @ ink
    odd = ((contrast**2).sum(axis=-1) - along**2 > np.maximum(0.35 * along, 25) ** 2) | (along < -25)
    # Screens give letters coloured fringes, so only colour that goes on outside the box is spared.
    _, numbers = cv2.connectedComponents(odd.astype(np.uint8))
    crossing = odd & np.isin(numbers, numbers[odd & ~inside])
    return window, inside & ~crossing & (np.abs(contrast).max(axis=-1, initial=0) > 6)
