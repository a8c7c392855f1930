"""What is printed along a side of the plot: a scale of values, or the names of categories.

`plot` need not be exact. The box round the marks will do: labels are looked for from its side outwards, and
ticks also well beyond its ends.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..charts.geometry import Rectangle
from .page import Page
from .table import Estimate, Name
from .text import Text

Side = Literal["left", "right", "top", "bottom"]


@dataclass(frozen=True)
class Label:
    place: float
    """The pixel along the axis that it points at."""
    text: Text


@dataclass(frozen=True)
class Scale:
    side: Side
    ticks: list[Label]
    unit: str
    """How it prints a number: "{}%", "${}"."""
    logarithmic: bool
    confidence: float
    """That it is a scale, and was not misread by a factor or a sign."""
    texts: list[Text]
    """All that belongs to it."""

    def __call__(self, pixel: float, error: float = 0.3) -> Estimate:
        """The value at a place, which is itself known to within `error` pixels."""
        raise NotImplementedError

    def pixel_of(self, value: float) -> float:
        raise NotImplementedError


@dataclass(frozen=True)
class Categories:
    names: list[Name | None]
    """One for each place."""
    strays: list[Label]
    """Labels in line with the others that no place took: a mark may have been missed there, or be zero."""
    texts: list[Text]
    """All that belongs to the axis."""


def axis_labels(page: Page, side: Side, plot: Rectangle, ignore: Sequence[Text] = ()) -> list[Label]:
    """The row or column of labels nearest to a side, by rising pixel, with wrapped ones joined."""
    raise NotImplementedError


def read_scale(page: Page, side: Side, plot: Rectangle, ignore: Sequence[Text] = ()) -> Scale | None:
    raise NotImplementedError


def read_categories(
    page: Page, side: Side, plot: Rectangle, places: Sequence[float], ignore: Sequence[Text] = ()
) -> Categories:
    """Names for places, which are pixels along the side."""
    raise NotImplementedError
