"""A picture to draw on, in a few milliseconds, which remembers where its plots and marks are."""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import cv2
import matplotlib
import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from capt.core.charts.chart import ChartType
from capt.core.charts.geometry import Rectangle

Colour = tuple[float, ...]
Align = Literal["left", "centre", "right"]

FONTS = (
    *(f"DejaVuSans{cut}" for cut in ("", "", "", "-Bold", "-Oblique", "Mono")),
    *("DejaVuSerif", "DejaVuSerif-Italic", "STIXGeneral", "STIXGeneralBol", "STIXGeneralItalic", "cmss10"),
)
MARKERS = (16, 16, 16, 4, 3, 5)
"""Their corners."""
_TYPE_SIZE = 24
_SHIFT = 4
"""OpenCV takes fractions of a pixel as so many bits."""
_OFFSETS = {"left": 0.0, "centre": 0.5, "right": 1.0}


class Sheet:
    def __init__(self, width: int, height: int, paper: Colour) -> None:
        self.pixels = np.zeros((height, width, 3), np.uint8)
        self.marks = np.zeros((height, width), np.uint8)
        self.plots: list[tuple[Rectangle, ChartType | None]] = []
        self.box = Rectangle(0, 0, width, height)
        self.rectangle(self.box, paper)

    def rectangle(self, box: Rectangle, fill: Colour | None, edge: Colour | None = None) -> None:
        corners = (round(box.left), round(box.top)), (round(box.right), round(box.bottom))
        if fill:
            cv2.rectangle(self.pixels, *corners, fill, cv2.FILLED)
        if edge:
            cv2.rectangle(self.pixels, *corners, edge, 1)

    def bar(self, box: Rectangle, fill: Colour, edge: Colour | None = None, hatch: int = 0) -> None:
        """`hatch` is the pitch of its pattern, and also chooses one."""
        self.rectangle(box, fill, edge)
        self.marks[box.grown(1).window] = 0
        self.marks[box.grown(-0.6).window] = 255
        if hatch and (inside := self.pixels[box.window]).size:
            down, across = np.indices(inside.shape[:2])
            patterns = [down], [across], [down + across], [down - across], [down + across, down - across]
            for phase in patterns[hatch % len(patterns)]:
                inside[phase % hatch == 0] = edge or 0

    def polygon(self, points: ArrayLike, fill: Colour, alpha: float = 1, is_mark: bool = False) -> None:
        corners = [_fixed(points)]
        if alpha == 1:
            cv2.fillPoly(self.pixels, corners, fill, cv2.LINE_AA, _SHIFT)
        else:
            window = Rectangle.around(np.asarray(points)).grown(1).window
            if (beneath := self.pixels[window].copy()).size:
                cv2.fillPoly(self.pixels, corners, fill, cv2.LINE_8, _SHIFT)
                self.pixels[window] = cv2.addWeighted(self.pixels[window], alpha, beneath, 1 - alpha, 0)
        if is_mark:
            cv2.fillPoly(self.marks, corners, (255,), cv2.LINE_8, _SHIFT)

    def line(
        self, points: ArrayLike, colour: Colour, width: int = 1, dash: float = 0, is_mark: bool = False
    ) -> None:
        path = np.asarray(points, np.float64)
        if is_mark:
            cv2.polylines(self.marks, [_fixed(path)], False, (255,), width + 1, cv2.LINE_8, _SHIFT)
        pieces = [_fixed(path)]
        if dash:
            along = np.concatenate([[0], np.hypot(*np.diff(path, axis=0).T).cumsum()])
            ends = np.arange(0, along[-1], 1.6 * dash + width)[:, None] + (0, dash)
            pieces = list(_fixed(np.stack([np.interp(ends, along, each) for each in path.T], axis=-1)))
        cv2.polylines(self.pixels, pieces, False, colour, width, cv2.LINE_AA, _SHIFT)

    def dots(
        self,
        points: ArrayLike,
        radii: ArrayLike,
        colour: Colour,
        corners: int = 16,
        hollow: bool = False,
        is_mark: bool = False,
    ) -> None:
        turns = 2 * np.pi * (np.arange(corners) + 0.5 * (corners == 4)) / corners
        outline = np.column_stack([np.sin(turns), -np.cos(turns)])
        shapes = list(_fixed(np.reshape(points, (-1, 1, 2)) + np.reshape(radii, (-1, 1, 1)) * outline))
        if hollow:
            cv2.polylines(self.pixels, shapes, True, colour, 1, cv2.LINE_AA, _SHIFT)
        for shape in shapes:
            if not hollow:
                cv2.fillConvexPoly(self.pixels, shape, colour, cv2.LINE_8, _SHIFT)
            if is_mark:
                cv2.fillConvexPoly(self.marks, shape, (255,), cv2.LINE_8, _SHIFT)

    def text(
        self,
        at: Sequence[float],
        words: str,
        size: float,
        colour: Colour,
        font: str,
        align: Align = "centre",
        angle: int = 0,
    ) -> float:
        """→ its width. Text that is turned hangs from `at` by its end, unless it is centred."""
        parts = [_word(f"{word} ", font) for word in words.split(" ")]
        ink = np.hstack(parts)[:, : -_TYPE_SIZE // 5]
        width, height = (max(1, round(side * size / _TYPE_SIZE)) for side in ink.shape[::-1])
        letters = Image.fromarray(cv2.resize(ink, (width, height), interpolation=cv2.INTER_AREA))
        letters = letters.rotate(angle, Image.Resampling.BILINEAR, expand=True) if angle else letters
        hangs = angle and align != "centre"
        left = round(at[0] - letters.width * (0.5 if angle == 90 else _OFFSETS[align]))
        top = round(at[1] - letters.height * (0 if hangs else 0.5))
        beneath = self.pixels[Rectangle(left, top, left + letters.width, top + letters.height).window]
        cover = np.asarray(letters)[max(-top, 0) :, max(-left, 0) :][: len(beneath), : beneath.shape[1], None]
        beneath[:] = beneath + (np.float32(colour) - beneath) * (cover / np.float32(255))
        return width


def _fixed(points: ArrayLike) -> NDArray[np.int32]:
    return np.asarray(np.multiply(points, 1 << _SHIFT), np.int32)


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf"), _TYPE_SIZE)


@lru_cache(maxsize=50_000)
def _word(word: str, font: str) -> NDArray[np.uint8]:
    image = Image.new("L", (round(_font(font).getlength(word)) + 1, _TYPE_SIZE + 6))
    ImageDraw.Draw(image).text((0, _TYPE_SIZE - 1), word, 255, _font(font), anchor="ls")
    return np.asarray(image)
