"""A box on a picture."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Rectangle(NamedTuple):
    """In pixels, from the top left."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: NDArray[np.float64]) -> "Rectangle":
        return cls(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())

    @classmethod
    def enclosing(cls, boxes: Iterable["Rectangle"]) -> "Rectangle":
        left, top, right, bottom = zip(*boxes, strict=True)
        return cls(min(left), min(top), max(right), max(bottom))

    @property
    def window(self) -> tuple[slice, slice]:
        """The rows and the columns of a picture that it covers."""
        left, top, right, bottom = (max(0, round(edge)) for edge in self)
        return slice(top, bottom), slice(left, right)

    def distance_to(self, points: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(np.linalg.norm(points - np.clip(points, self[:2], self[2:]), axis=-1))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Rectangle":
        return Rectangle(self.left + left, self.top + top, self.right - right, self.bottom - bottom)

    def moved(self, across: float, down: float) -> "Rectangle":
        return self.inset(across, down, -across, -down)

    def grown(self, by: float) -> "Rectangle":
        return self.inset(-by, -by, -by, -by)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def touches(self, other: "Rectangle") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom
