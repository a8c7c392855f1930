"""A page turned so that bars of either direction grow along its rows, and the rest is written once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from ....charts.geometry import Rectangle
from ...masks import Floats, Mask
from ...ocr.networks import Pixels
from ...patches import Surface


@dataclass(frozen=True, eq=False)
class BarView:
    """A `level` counts rows, up or to the right on the page. A `place` counts columns, in reading order."""

    surface: Surface
    vertical: bool
    fills: tuple[Floats, ...] = ()
    """The colours that a legend gives to the series."""

    def turned(self, array: NDArray[Any]) -> NDArray[Any]:
        return array[::-1] if self.vertical else array.swapaxes(0, 1)

    @cached_property
    def pixels(self) -> Pixels:
        return self.turned(self.surface.pixels)

    @cached_property
    def texts(self) -> list[Rectangle]:
        """The boxes of those that fill them, being level or upright, and that are surely text."""
        texts = self.surface.page.texts
        return [text.box for text in texts if text.angle % 90 == 0 and text.confidence > 0.3]

    def pixel(self, level: float) -> float:
        """The page's coordinate for a level, or the other way round."""
        return len(self.pixels) - level if self.vertical else level

    def box(self, places: tuple[float, float], levels: tuple[float, float]) -> Rectangle:
        low, high = sorted(map(self.pixel, levels))
        if self.vertical:
            return Rectangle(places[0], low, places[1], high)
        return Rectangle(low, places[0], high, places[1])

    def places(self, box: Rectangle) -> tuple[float, float]:
        return (box.left, box.right) if self.vertical else (box.top, box.bottom)

    def levels(self, box: Rectangle) -> tuple[float, float]:
        return (self.pixel(box.bottom), self.pixel(box.top)) if self.vertical else (box.left, box.right)

    def lettered(self, base: int, sign: int) -> Mask:
        """The ink of text, in the same rows as `outwards`."""
        ink = self.turned(self.surface.page.text_mask)
        return ink[base:] if sign > 0 else ink[:base][::-1]

    def outwards(self, base: int, sign: int) -> Pixels:
        """The rows on one side of a baseline, nearest first."""
        return self.pixels[base:] if sign > 0 else self.pixels[:base][::-1]
