"""A line of text on a picture, and the joining of lines that were wrapped."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..charts.geometry import Rectangle
from .table import Name

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Text:
    """It is measured round its ink, in the pixels of its page. Pixel `i` reaches from `i` to `i + 1`."""

    x: float
    y: float
    """Of its centre."""
    length: float
    height: float
    angle: float = 0
    """In degrees, anticlockwise: 90 reads upwards."""
    text: str = ""
    confidence: float = 0
    """That it is right to the letter."""
    colour: Colour = (0, 0, 0)
    ground: Colour = (255, 255, 255)
    """What it is written on."""
    gaps: tuple[tuple[float, float], ...] = field(default=(), compare=False, repr=False)
    """Where each blank in its ink begins and ends, from its start."""
    parts: tuple["Text", ...] = field(default=(), compare=False, repr=False)
    """The lines that it was joined from."""

    @classmethod
    def level(cls, box: Rectangle, text: str = "", confidence: float = 0) -> "Text":
        return cls(*box.centre, box.width, box.height, 0, text, confidence)

    @property
    def axes(self) -> NDArray[np.float64]:
        """The directions along the text, and down from it."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return np.array([[cos, -sin], [sin, cos]])

    @property
    def corners(self) -> NDArray[np.float64]:
        """Clockwise, from the top of its first letter."""
        reach = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (self.length / 2, self.height / 2)
        return np.array([self.x, self.y]) + reach @ self.axes

    @property
    def box(self) -> Rectangle:
        return Rectangle.around(self.corners)

    @property
    def name(self) -> Name:
        return Name(self.text, self.confidence)

    @property
    def lines(self) -> tuple["Text", ...]:
        return self.parts or (self,)


def joined(texts: Sequence[Text]) -> Text:
    """One text from the lines of a wrapped one, given in the order of reading."""
    if len(texts) == 1:
        return texts[0]
    first = texts[0]
    span = Rectangle.around(np.concatenate([text.corners for text in texts]) @ first.axes.T)
    x, y = (np.array(span.centre) @ first.axes).tolist()
    words = first.text
    for text in texts[1:]:
        broken = words.endswith(("-", "/")) and not words[:-1].endswith(" ")
        words += text.text if broken else f" {text.text}"
    confidence = math.prod(text.confidence for text in texts)
    lines = tuple(line for text in texts for line in text.lines)
    return Text(
        x, y, span.width, span.height, first.angle, words, confidence, first.colour, first.ground, (), lines
    )


def continues(upper: Text, lower: Text) -> bool:
    """Whether `lower` stands where the next line of `upper` would: close beneath, and flush or centred."""
    if abs(upper.angle - lower.angle) > 8:
        return False
    along, down = upper.axes @ (lower.x - upper.x, lower.y - upper.y)
    height, overhang = max(upper.height, lower.height), (upper.length - lower.length) / 2
    in_line = min(abs(along), abs(along - overhang), abs(along + overhang)) < 0.45 * height
    return bool(in_line and 0.7 * height < down < 1.75 * height)


def paragraphs(texts: Sequence[Text]) -> list[Text]:
    """Joins every line to the one that it continues. A close column of labels is joined too: pass none."""
    blocks: list[list[Text]] = []
    for text in sorted(texts, key=lambda text: float(text.axes[1] @ (text.x, text.y))):
        block = next((block for block in blocks if continues(block[-1], text)), None)
        if block is None:
            blocks.append([text])
        else:
            block.append(text)
    return [joined(block) for block in blocks]
