"""A plot's two axes: their ticks, names and grid, and the room that those leave for the data."""

import math
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from ..geometry import Rectangle
from .canvas import Canvas, CanvasText
from .style import Style

_TICK = 4
_TO_TEXT = 8
_TO_NAME = 9
_GRID = "#dddddd"


@dataclass(frozen=True)
class Axis:
    start: float
    """The value at the left, or at the bottom."""
    end: float
    ticks: dict[float, str]
    name: str
    gridded: bool

    def share(self, values: ArrayLike) -> NDArray[np.float64]:
        return (np.asarray(values, np.float64) - self.start) / (self.end - self.start)


def round_numbers(low: float, high: float, steps: int, whole: bool = False) -> dict[float, str]:
    ticks = MaxNLocator(steps, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=3).tick_values(low, high)
    return {float(tick): f"{abs(tick):g}" for tick in ticks if max(low, 0) <= tick <= high}


@dataclass(frozen=True)
class Plot:
    style: Style
    x: Axis
    y: Axis
    box: Rectangle
    angle: int
    """Of the text along the x axis."""

    @classmethod
    def within(cls, room: Rectangle, style: Style, x: Axis, y: Axis) -> "Plot":
        """The largest plot whose text stays inside `room`, turned as far as it must be not to collide."""
        font = style.font
        name, widest = font.height + _TO_NAME, font.widest(list(x.ticks.values()))
        beside = _TO_TEXT + font.widest(list(y.ticks.values())) + name * bool(y.name)
        for angle in (0, *(angle for angle in (30, 45, 60, 90) if angle >= style.label_angle)):
            cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
            beneath = _TO_TEXT + widest * sin + font.height * cos + name * bool(x.name)
            plot = cls(style, x, y, room.inset(beside, font.height / 2, 0, beneath), angle)._pulled_into(room)
            apart = float(np.diff(plot.across(list(x.ticks))).min())
            if apart * sin >= 1.6 * font.height if angle else apart >= widest + 1.2 * font.size:
                break
        return plot

    def across(self, values: ArrayLike) -> NDArray[np.float64]:
        return self.box.left + self.x.share(values) * self.box.width

    def down(self, values: ArrayLike) -> NDArray[np.float64]:
        return self.box.bottom - self.y.share(values) * self.box.height

    def draw_grid(self, canvas: Canvas) -> None:
        left, top, right, bottom = self.box
        canvas.rectangle(self.box, self.style.panel)
        for x in self.across(list(self.x.ticks)) if self.x.gridded else ():
            canvas.line([(x, top), (x, bottom)], _GRID, dashes=self.style.grid_dashes)
        for y in self.down(list(self.y.ticks)) if self.y.gridded else ():
            canvas.line([(left, y), (right, y)], _GRID, dashes=self.style.grid_dashes)

    def draw_axes(self, canvas: Canvas) -> None:
        (left, top, right, bottom), font, ink = self.box, self.style.font, self.style.ink
        canvas.line([(left, top), (left, bottom), (right, bottom)], ink)
        if self.style.framed:
            canvas.line([(left, top), (right, top), (right, bottom)], ink)
        beneath = [text for text in self._x_texts() if text.text]
        beside = [
            CanvasText(text, font, left - _TO_TEXT, float(self.down(value)), along=1)
            for value, text in self.y.ticks.items()
            if text
        ]
        for text in beneath:
            canvas.line([(text.x, bottom), (text.x, bottom + _TICK)], ink)
        for text in beside:
            canvas.line([(left - _TICK, text.y), (left, text.y)], ink)
        texts, (middle_x, middle_y), away = beneath + beside, self.box.centre, _TO_NAME + font.height / 2
        if self.x.name:
            lowest = max((text.box.bottom for text in beneath), default=bottom)
            texts.append(CanvasText(self.x.name, font, middle_x, lowest + away))
        if self.y.name:
            leftmost = min((text.box.left for text in beside), default=left)
            texts.append(CanvasText(self.y.name, font, leftmost - away, middle_y, angle=90))
        for text in texts:
            canvas.write(text, ink)

    def _x_texts(self) -> list[CanvasText]:
        font = self.style.font
        y = self.box.bottom + _TO_TEXT + font.height / 2 * math.cos(math.radians(self.angle))
        return [
            CanvasText(text, font, float(self.across(value)), y, 1 if self.angle else 0.5, self.angle)
            for value, text in self.x.ticks.items()
        ]

    def _pulled_into(self, room: Rectangle) -> "Plot":
        """Narrows the plot until no text of the x axis hangs over the sides of `room`."""
        boxes = [text.box for text in self._x_texts()]
        left = max(0, room.left - min(box.left for box in boxes))
        right = max(0, max(box.right for box in boxes) - room.right)
        if left + right < 1:
            return self
        return replace(self, box=self.box.inset(left=left, right=right))._pulled_into(room)
