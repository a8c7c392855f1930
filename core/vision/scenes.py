"""Generated scenes: two shapes in a spatial relation, among look-alikes that stand in none.

A caption says "a red circle above a blue square" and the scene has other circles and squares, so only
weak supervision can tell which pair is meant. The truth is known, and is used to measure that.
"""

import math
from itertools import permutations
from random import Random
from typing import NamedTuple

from PIL import Image, ImageDraw

SIDE = 128

_COLOURS = {
    "red": (220, 40, 40),
    "green": (40, 170, 60),
    "blue": (40, 80, 220),
    "yellow": (235, 205, 30),
    "purple": (150, 50, 190),
    "black": (25, 25, 25),
}
_ARM = 0.3
_OUTLINES: dict[str, list[tuple[float, float]]] = {  # within a square from -1 to 1
    "circle": [(math.cos(step * math.tau / 48), math.sin(step * math.tau / 48)) for step in range(48)],
    "square": [(-1, -1), (1, -1), (1, 1), (-1, 1)],
    "triangle": [(0, -1), (1, 1), (-1, 1)],
    "cross": [
        (x * math.cos(turn) - y * math.sin(turn), x * math.sin(turn) + y * math.cos(turn))
        for turn in (0, math.tau / 4, math.tau / 2, 3 * math.tau / 4)
        for x, y in ((1, -_ARM), (1, _ARM), (_ARM, _ARM))
    ],
}
# Where the object lies from the subject, and the words for it.
_DIRECTIONS = {"above": (0, 1), "below": (0, -1), "left of": (1, 0), "right of": (-1, 0)}
_PHRASES = {"left of": "to the left of", "right of": "to the right of"}
_TEMPLATES = [
    "a {subject} {relation} a {object}",
    "a {subject} is {relation} a {object}",
    "there is a {subject} {relation} a {object}",
    "a picture of a {subject} {relation} a {object}",
    "the {subject} is {relation} the {object}",
    "a {subject} that is {relation} a {object}",
    "a picture showing a {subject} {relation} a {object}",
]
# Two shapes are related when they are this near, and this well lined up, as shares of the image.
_NEAR, _LINED_UP = 0.34, 0.09


class Shape(NamedTuple):
    kind: str
    colour: str
    x: float
    y: float
    radius: float

    @property
    def box(self) -> tuple[float, float, float, float, str]:
        left, top, right, bottom = (
            round(centre + side * self.radius, 4) for side in (-1, 1) for centre in (self.x, self.y)
        )
        return left, top, right, bottom, self.kind


class Scene(NamedTuple):
    shapes: list[Shape]
    captions: list[str]

    @property
    def relations(self) -> list[tuple[int, str, int]]:
        pairs = permutations(enumerate(self.shapes), 2)
        return [(i, found, j) for (i, first), (j, second) in pairs if (found := relation(first, second))]

    def draw(self) -> Image.Image:
        scale = 3 * SIDE  # drawn large and then reduced, for smooth edges
        image = Image.new("RGB", (scale, scale), "white")
        for kind, colour, x, y, radius in self.shapes:
            outline = [((x + dx * radius) * scale, (y + dy * radius) * scale) for dx, dy in _OUTLINES[kind]]
            ImageDraw.Draw(image).polygon(outline, fill=_COLOURS[colour])
        return image.reduce(3)


def relation(subject: Shape, object: Shape, margin: float = 0.0) -> str | None:
    for name, (dx, dy) in _DIRECTIONS.items():
        along = (object.x - subject.x) * dx + (object.y - subject.y) * dy
        across = (object.x - subject.x) * dy + (object.y - subject.y) * dx
        if 0 < along <= _NEAR + margin and abs(across) <= _LINED_UP + margin:
            return name
    return None


def make_scene(seed: int, index: int) -> Scene:
    random = Random(f"{seed}/{index}")
    first, second = _related_pair(random)
    shapes = [first, second]
    wanted = 2 + random.randint(2, 4)
    for _ in range(200):  # A crowded scene makes do with fewer look-alikes.
        model = shapes[len(shapes) % 2]
        other = _shape(random, model.kind, random.choice([model.colour, random.choice(list(_COLOURS))]))
        if len(shapes) < wanted and all(_clearly_unrelated(other, shape) for shape in shapes):
            shapes.append(other)
    random.shuffle(shapes)
    # Most captions start from the upper or left shape, as people's do.
    orders = [(first, second)] * 3 + [(second, first)] * 2
    random.shuffle(orders)
    templates = random.sample(_TEMPLATES, 5)
    captions = [_caption(template, *pair) for template, pair in zip(templates, orders, strict=True)]
    return Scene(shapes, captions)


def _shape(random: Random, kind: str, colour: str) -> Shape:
    return Shape(kind, colour, random.uniform(0.1, 0.9), random.uniform(0.1, 0.9), random.uniform(0.06, 0.09))


def _related_pair(random: Random) -> tuple[Shape, Shape]:
    dx, dy = _DIRECTIONS[random.choice(["above", "left of"])]
    while True:
        first, second = (
            _shape(random, random.choice(list(_OUTLINES)), random.choice(list(_COLOURS))) for _ in "12"
        )
        along, across = random.uniform(0.2, 0.3), random.uniform(-0.05, 0.05)
        second = second._replace(x=first.x + along * dx + across * dy, y=first.y + along * dy + across * dx)
        if 0.1 <= second.x <= 0.9 and 0.1 <= second.y <= 0.9:
            return first, second


def _clearly_unrelated(first: Shape, second: Shape) -> bool:
    apart = max(abs(first.x - second.x), abs(first.y - second.y)) > first.radius + second.radius + 0.02
    return apart and relation(first, second, margin=0.07) is None


def _caption(template: str, subject: Shape, object: Shape) -> str:
    name = str(relation(subject, object))
    subject_words, object_words = (f"{shape.colour} {shape.kind}" for shape in (subject, object))
    return template.format(subject=subject_words, relation=_PHRASES.get(name, name), object=object_words)
