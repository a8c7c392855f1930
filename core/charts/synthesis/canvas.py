"""Text and shapes in pixels, put straight on matplotlib's Agg renderer.

A figure with axes, ticks and a layout engine costs several times as much, and says where its text lies only
after drawing it. Here text is measured first, so that a layout can make room for it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from ..geometry import Rectangle

Dashes = tuple[float, ...]
"""The lengths of strokes and gaps, in widths of the line. A solid line has none."""

_DPI = 72  # A point is a pixel.
# These are all narrower and lower than DejaVu of the same nominal size.
_ENLARGED = {"STIXGeneral": 1.2, "STIXGeneralBol": 1.15, "cmss10": 1.2}


@dataclass(frozen=True)
class Font:
    file: str
    """One of those that come with matplotlib, so that a picture is the same on every machine."""
    size: int

    @property
    def height(self) -> float:
        """Of a line of text, from the top of an l to the foot of a p."""
        return _measure("lp", self)[1]

    def width(self, text: str) -> float:
        return _measure(text, self)[0]

    def widest(self, texts: Sequence[str]) -> float:
        return max(self.width(text) for text in texts)


@dataclass(frozen=True)
class CanvasText:
    text: str
    font: Font
    x: float
    y: float
    along: float = 0.5
    """Which point of the text lies at x, y: 0 is its start and 1 its end, always halfway up."""
    angle: float = 0
    """In degrees, anticlockwise."""

    def point(self, forward: float, up: float) -> tuple[float, float]:
        """Where a point lies that is measured from the text's lower left corner."""
        forward -= self.along * self.font.width(self.text)
        up -= self.font.height / 2
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return self.x + forward * cos - up * sin, self.y - forward * sin - up * cos

    @property
    def corners(self) -> NDArray[np.float64]:
        width, height = self.font.width(self.text), self.font.height
        return np.array([self.point(*at) for at in ((0, 0), (width, 0), (width, height), (0, height))])

    @property
    def box(self) -> Rectangle:
        return Rectangle.around(self.corners)


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.whole = Rectangle(0, 0, width, height)
        self.texts: list[CanvasText] = []
        self._renderer = _renderer(width, height)
        self._upright = Affine2D().scale(1, -1).translate(0, height)
        self.rectangle(self.whole, "white")

    def write(self, text: CanvasText, colour: str) -> None:
        pen = self._renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_antialiased(True)
        x, y = text.point(0, _measure("lp", text.font)[2])
        self._renderer.draw_text(pen, round(x), round(y), text.text, _properties(text.font), text.angle)
        self.texts.append(text)

    def line(self, points: ArrayLike, colour: str, width: float = 1, dashes: Dashes = ()) -> None:
        self.shape(Outline(points), None, colour, width, dashes)

    def rectangle(self, box: Rectangle, fill: str | None, edge: str | None = None) -> None:
        place = Affine2D().scale(box.width, box.height).translate(box.left, box.top)
        self.shape(Outline.unit_rectangle().transformed(place), fill, edge)

    def shape(
        self,
        outline: Outline,
        fill: str | None,
        edge: str | None = None,
        width: float = 1,
        dashes: Dashes = (),
    ) -> None:
        pen = self._renderer.new_gc()
        pen.set_foreground(edge or "none")
        pen.set_linewidth(width if edge else 0)
        if dashes:
            pen.set_dashes(0, [length * width for length in dashes])
        self._renderer.draw_path(pen, outline, self._upright, to_rgba(fill) if fill else None)

    def dots(self, points: ArrayLike, marker: Outline, colour: str) -> None:
        pen = self._renderer.new_gc()
        pen.set_linewidth(0)
        self._renderer.draw_markers(pen, marker, Affine2D(), Outline(points), self._upright, to_rgba(colour))

    def image(self) -> Image.Image:
        return Image.fromarray(np.asarray(self._renderer.buffer_rgba())).convert("RGB")


@cache
def _properties(font: Font) -> FontProperties:
    file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font.file}.ttf")
    return FontProperties(fname=file, size=font.size * _ENLARGED.get(font.file, 1))


@lru_cache(maxsize=20_000)
def _measure(text: str, font: Font) -> tuple[float, float, float]:
    """Width, height and descent."""
    width, height, descent = _renderer(1, 1).get_text_width_height_descent(text, _properties(font), False)
    return width, height, descent


def _renderer(width: int, height: int) -> Any:
    return RendererAgg(width, height, _DPI)  # type: ignore[no-untyped-call]
