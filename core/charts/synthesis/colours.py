"""The 100 CSS colours whose names are the labels of generated charts.

As in FigureQA, they come in two halves, and a type of chart has only one half in training. Swapping the
halves then tests a model on labels that it has seen, in types of chart where it has not.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import ImageColor

from ..chart import ChartType

# Dealt in turn by hue, so that each half has every hue. None is pale enough to vanish on white.
# fmt: off
HALVES = (
    (
        "Black", "Gray", "Rosy Brown", "Indian Red", "Fire Brick", "Dark Red", "Salmon", "Dark Salmon",
        "Orange Red", "Sienna", "Saddle Brown", "Peru", "Burly Wood", "Dark Goldenrod", "Gold", "Olive",
        "Olive Drab", "Dark Olive Green", "Chartreuse", "Dark Sea Green", "Light Green", "Lime Green",
        "Green", "Sea Green", "Spring Green", "Medium Aquamarine", "Turquoise", "Medium Turquoise", "Teal",
        "Cyan", "Cadet Blue", "Sky Blue", "Steel Blue", "Light Slate Gray", "Light Steel Blue",
        "Cornflower Blue", "Midnight Blue", "Dark Blue", "Blue", "Dark Slate Blue", "Medium Purple",
        "Indigo", "Dark Violet", "Plum", "Purple", "Magenta", "Medium Violet Red", "Hot Pink", "Crimson",
        "Pink",
    ),
    (
        "Dim Gray", "Dark Gray", "Light Coral", "Brown", "Maroon", "Red", "Tomato", "Coral", "Light Salmon",
        "Chocolate", "Sandy Brown", "Dark Orange", "Tan", "Orange", "Goldenrod", "Khaki", "Dark Khaki",
        "Yellow", "Yellow Green", "Green Yellow", "Lawn Green", "Pale Green", "Forest Green", "Dark Green",
        "Lime", "Medium Sea Green", "Medium Spring Green", "Aquamarine", "Light Sea Green",
        "Dark Slate Gray", "Dark Cyan", "Dark Turquoise", "Deep Sky Blue", "Light Sky Blue", "Dodger Blue",
        "Slate Gray", "Royal Blue", "Navy", "Medium Blue", "Slate Blue", "Medium Slate Blue", "Blue Violet",
        "Dark Orchid", "Medium Orchid", "Violet", "Dark Magenta", "Orchid", "Deep Pink", "Pale Violet Red",
        "Light Pink",
    ),
)
# fmt: on
_HALF: dict[ChartType, int] = {"vertical_bar": 0, "horizontal_bar": 1, "pie": 0, "line": 0, "dot_line": 1}
_APART = 22
"""The least CIELAB distance between two colours of one chart, so that a legend can be matched by eye."""

_RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def colour_of(label: str) -> str:
    """Its CSS name: "Dark Red" is `darkred`."""
    return label.replace(" ", "").lower()


def choose_labels(type: ChartType, count: int, rng: np.random.Generator, swapped: bool) -> list[str]:
    half = HALVES[_HALF[type] ^ swapped]
    chosen: list[str] = []
    for label in (half[place] for place in rng.permutation(len(half))):
        if all(distance(label, other) >= _APART for other in chosen):
            chosen.append(label)
        if len(chosen) == count:
            break
    return chosen


def distance(one: str, other: str) -> float:
    return float(np.linalg.norm(lab(one) - lab(other)))


@cache
def lab(label: str) -> NDArray[np.float64]:
    """The place in CIELAB of a colour's name or hexadecimal code."""
    rgb = np.array(ImageColor.getrgb(colour_of(label))) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = _RGB_TO_XYZ @ linear / _RGB_TO_XYZ.sum(axis=1)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])
