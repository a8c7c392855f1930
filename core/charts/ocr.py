"""Reads a chart's labels from its picture.

What makes a text a label is where it stands, and never what it says: beside a sample in a legend, at the rim
of a pie, or in line with others along an axis. A title or the name of an axis stands alone.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from .geometry import Rectangle
from .ink import Blot, Disc, Ink
from .lettering import Line, LineReader

_SHORTEST_SIDE, _LONGEST_SIDE = 400, 1600
_LEGIBLE = 0.5
_NUMBER = re.compile(r"\W*[\dOo][\dOo\W]*(k|K|M|B|m|bn|e[+-]?\d+)?\W*")


@dataclass(frozen=True)
class Label:
    text: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom as shares of the image."""
    confidence: float


class LabelReader:
    """Loads its networks once."""

    def __init__(self) -> None:
        self._read_lines = LineReader()

    def __call__(self, image: Image.Image) -> list[Label]:
        """The labels along the axes and then those of the legend, each once."""
        image = _at_working_size(image)
        ink = Ink(np.asarray(image))
        lines = [line for line in self._read_lines(ink) if line.confidence >= _LEGIBLE]
        labels: dict[str, Label] = {}
        for line in _labels_among([line for line in lines if any(map(str.isalnum, line.text))], ink):
            left, top, right, bottom = np.divide(line.box, image.size * 2).clip(0, 1).tolist()
            labels.setdefault(line.text, Label(line.text, (left, top, right, bottom), line.confidence))
        return list(labels.values())


def _at_working_size(image: Image.Image) -> Image.Image:
    scale = min(max(1, _SHORTEST_SIDE / min(image.size)), _LONGEST_SIDE / max(image.size))
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.convert("RGB").resize(size, Image.Resampling.LANCZOS)


def _labels_among(lines: list[Line], ink: Ink) -> list[Line]:
    words = [line for line in lines if not _NUMBER.fullmatch(line.text)]
    legend = _legend(words, lines, ink.blots)
    words = [word for word in words if word not in legend]
    if pie := ink.pie():
        return legend or _at_rim(words, pie)
    drawing = ink.drawing()
    return (_along_axis(words, drawing) if drawing else []) + legend


def _legend(words: list[Line], lines: list[Line], blots: list[Blot]) -> list[Line]:
    """Level words with a sample before them."""
    boxes = [line.box for line in lines if len(line.text) > 1]
    samples = [blot.box for blot in blots if not any(blot.box.touches(box) for box in boxes)]

    def has_sample(word: Line) -> bool:
        box = word.box
        return any(
            0 <= box.left - sample.right <= 2 * word.height
            and abs(sample.centre[1] - word.y) < 0.5 * word.height
            for sample in samples
        )

    return sorted((word for word in words if not word.angle and has_sample(word)), key=lambda word: word.y)


def _at_rim(words: list[Line], pie: Disc) -> list[Line]:
    def distance(box: Rectangle) -> float:
        across, down = (
            max(box.left - pie.x, pie.x - box.right, 0),
            max(box.top - pie.y, pie.y - box.bottom, 0),
        )
        return math.hypot(across, down) - pie.radius

    return [word for word in words if distance(word.box) < 1.6 * word.height]


def _along_axis(words: list[Line], drawing: Rectangle) -> list[Line]:
    beneath = [word for word in words if word.box.top > drawing.centre[1]]
    beside = [word for word in words if not word.angle and drawing.top < word.y < drawing.bottom]
    rows = _in_line(beneath, lambda word: word.box.top)
    columns = _in_line(beside, lambda word: word.box.right)
    labels = max(
        sorted(rows, key=lambda word: word.box.right), sorted(columns, key=lambda word: word.y), key=len
    )
    return labels if len(labels) > 1 else []


def _in_line(words: list[Line], edge: Callable[[Line], float]) -> list[Line]:
    """The most words that share an edge, and are all level or all turned."""
    groups = [
        [
            other
            for other in words
            if abs(edge(other) - edge(word)) < 0.5 * word.height and bool(other.angle) == bool(word.angle)
        ]
        for word in words
    ]
    return max(groups, key=len, default=[])
