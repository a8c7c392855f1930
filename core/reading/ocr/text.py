"""A line of text on a picture, and the joining of lines that were wrapped."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...charts.geometry import Rectangle
from ..table import Name

Colour = tuple[int, int, int]

_CAPITAL, _SMALL, _DESCENDER, _COMMA = 0.74, 0.55, 0.2, 0.12
"""How far letters reach from the baseline, in sizes of the font. Chart fonts differ little."""
_LEADING = 1.48
"""The most that the lines of one text are apart, in sizes of the font."""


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
    tops: tuple[float, ...] = field(default=(), compare=False, repr=False)
    """How far beneath its top the ink begins, before each gap and after the last."""
    parts: tuple["Text", ...] = field(default=(), compare=False, repr=False)
    """The lines that it was joined from."""
    whole: "Text | None" = field(default=None, compare=False, repr=False)
    """The line that it was cut from."""

    @classmethod
    def level(cls, box: Rectangle) -> "Text":
        return cls(*box.centre, box.width, box.height)

    @classmethod
    def around(cls, points: NDArray[np.float64], angle: float, margin: float = 0) -> "Text":
        axes = cls(0, 0, 0, 0, angle).axes
        box = Rectangle.around(points @ axes.T).grown(margin)
        x, y = (np.array(box.centre) @ axes).tolist()
        return cls(x, y, box.width, box.height, angle)

    @cached_property
    def axes(self) -> NDArray[np.float64]:
        """The directions along the text, and down from it."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return np.array([[cos, -sin], [sin, cos]])

    @cached_property
    def corners(self) -> NDArray[np.float64]:
        """Clockwise, from the top of its first letter."""
        reach = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (self.length / 2, self.height / 2)
        return np.asarray((self.x, self.y) + reach @ self.axes)

    @cached_property
    def box(self) -> Rectangle:
        return Rectangle.around(self.corners)

    @cached_property
    def size(self) -> float:
        """Of its font, which its height alone does not tell: "Egypt" is higher than "Oil"."""
        line = self.lines[0]
        return line.height / sum(_reach(line.text))

    @cached_property
    def middle(self) -> NDArray[np.float64]:
        """The centre that it would have if it were all capitals, which is what drawing programs align."""
        if self.parts:
            down = self.axes[1] @ (self.parts[0].middle + self.parts[-1].middle) / 2
            return np.asarray(np.array([self.axes[0] @ (self.x, self.y), down]) @ self.axes)
        up, down = _reach(self.text)
        return np.asarray((self.x, self.y) + self.axes[1] * self.size * (up - down - _CAPITAL) / 2)

    def holds(self, x: float, y: float) -> bool:
        along, down = self.axes @ (x - self.x, y - self.y)
        return bool(abs(along) < self.length / 2 and abs(down) < self.height / 2)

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
    span = Text.around(np.concatenate([text.corners for text in texts]), first.angle)
    words = first.text
    for text in texts[1:]:
        broken = words.endswith(("-", "/")) and not words[:-1].endswith(" ")
        words += text.text if broken else f" {text.text}"
    confidence = math.prod(text.confidence for text in texts)
    span = replace(span, parts=tuple(line for text in texts for line in text.lines))
    return replace(span, text=words, confidence=confidence, colour=first.colour, ground=first.ground)


def leading(upper: Text, lower: Text) -> float:
    """How far one line is beneath another, in sizes of their font."""
    upper, lower = upper.lines[-1], lower.lines[0]
    return float(upper.axes[1] @ (lower.middle - upper.middle)) / ((upper.size + lower.size) / 2)


def continues(upper: Text, lower: Text) -> bool:
    """Whether `lower` stands where the next line of `upper` would: close beneath, and flush or centred."""
    upper, lower = upper.lines[-1], lower.lines[0]
    if abs(upper.angle - lower.angle) > 8 or not 0.75 < upper.size / lower.size < 1.33:
        return False
    along = upper.axes[0] @ (lower.x - upper.x, lower.y - upper.y)
    overhang = (upper.length - lower.length) / 2
    in_line = min(abs(along), abs(along - overhang), abs(along + overhang)) < 0.45 * upper.size
    return bool(in_line and 0.7 < leading(upper, lower) < _LEADING)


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


def _reach(text: str) -> tuple[float, float]:
    """Above and below the baseline."""
    up = _SMALL if text and set(text) <= set("acegmnopqrsuvwxyz .,-_") else _CAPITAL
    return up, _DESCENDER if set(text) & set("gjpqyç()[]_|@") else _COMMA if set(text) & set(",;Q$/") else 0
