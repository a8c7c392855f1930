"""A canvas that refuses text which could not be read, and remembers where the labels are."""

from dataclasses import dataclass

import numpy as np
from matplotlib.path import Path as Outline
from matplotlib.transforms import Bbox

from ...geometry import Rectangle
from ..canvas import Canvas, CanvasText, Font

_LEADING = 1.2


class Crowded(Exception):
    """The chart cannot be read in this design."""


@dataclass(frozen=True)
class Block:
    """Level lines of text, one beneath another."""

    lines: list[str]
    font: Font

    @classmethod
    def wrapped(cls, text: str, font: Font, width: float) -> "Block":
        lines: list[str] = []
        for word in text.split(" "):
            if lines and font.width(f"{lines[-1]} {word}") <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return cls(lines, font)

    @property
    def width(self) -> float:
        return self.font.widest(self.lines)

    @property
    def height(self) -> float:
        return self.font.height * (1 + _LEADING * (len(self.lines) - 1))

    def at(self, x: float, y: float, along: float = 0.5, down: float = 0.5) -> list[CanvasText]:
        """`along` and `down` say which point of the block lies at x, y: both are 0 for its top left."""
        first, step = y - down * self.height + self.font.height / 2, _LEADING * self.font.height
        return [
            CanvasText(line, self.font, x, first + row * step, along) for row, line in enumerate(self.lines)
        ]


class Sheet(Canvas):
    def __init__(self, width: int, height: int) -> None:
        super().__init__(width, height)
        self.labels: dict[str, Rectangle] = {}
        self.marks: list[Outline] = []
        """The outlines of bars and the courses of lines, which a legend must keep off."""
        self._taken: list[tuple[Rectangle, Outline]] = []

    def put(self, texts: list[CanvasText], colour: str, label: str | None = None) -> None:
        """Writes the lines of one text. `label` is the series that it names."""
        box = around(texts)
        if min(box.left, box.top, self.whole.right - box.right, self.whole.bottom - box.bottom) < 2:
            raise Crowded(f"{texts[0].text!r} runs off the picture")
        outlines = [(text.box.grown(text.font.size / 4), _with_space(text)) for text in texts]
        for near, outline in outlines:
            if any(near.touches(box) and outline.intersects_path(other) for box, other in self._taken):
                raise Crowded(f"{texts[0].text!r} runs into other text")
        self._taken += outlines
        for text in texts:
            self.write(text, colour)
        if label is not None:
            self.labels[label] = box

    def is_free(self, box: Rectangle) -> bool:
        """Of text and of marks."""
        area = Bbox.from_extents(*box)
        marked = any(mark.intersects_bbox(area, filled=mark.codes is not None) for mark in self.marks)
        return not marked and not any(box.touches(text.box) for text in self.texts)


def around(texts: list[CanvasText]) -> Rectangle:
    return Rectangle.around(np.concatenate([text.corners for text in texts]))


def _with_space(text: CanvasText) -> Outline:
    """Its outline, with enough at each end that two texts in a row do not read as one."""
    space, height = text.font.size / 4, text.font.height
    start, end = -space, text.font.width(text.text) + space
    corners = ((start, 0), (end, 0), (end, height), (start, height), (start, 0))
    return Outline([text.point(*corner) for corner in corners], closed=True)
