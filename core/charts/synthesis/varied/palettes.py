"""The colours of a varied chart's marks."""

import colorsys

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from ...dice import Dice
from ..colours import distance, lab
from .content import Content
from .design import Colouring

_QUALITATIVE = ["tab10", "tab10", "Set1", "Set2", "Dark2", "Paired", "Accent", "tab20", "tab20b"]
_FROM_GROUND = 22
_APART = 16
"""CIELAB distances: of a mark from what it is drawn on, and of two colours that are called distinct."""
_MOST_DISTINCT = 10
"""More bars than this repeat their colours."""


def choose_colours(content: Content, colouring: Colouring, ground: str, dice: Dice) -> list[str]:
    """One for each of the chart's series."""
    count = len(content.chart.series)
    if colouring == "similar":
        return _shades(count, ground, dice)
    palette = dice.some_of(_distinct(ground, dice), _MOST_DISTINCT)
    if colouring == "distinct":
        return [palette[place % len(palette)] for place in range(count)]
    if colouring == "signs":
        return [palette[series.values[0] < 0] for series in content.chart.series]
    colours = [palette[0]] * count
    if colouring == "highlight":
        if dice.chance(0.5) and distance("#b0b0b0", palette[1]) >= _APART:
            colours = ["#b0b0b0"] * count
        colours[dice.whole(0, count - 1)] = palette[1]
    return colours


def ink_on(colour: str) -> str:
    return "#ffffff" if lab(colour)[0] < 60 else "#111111"


def _distinct(ground: str, dice: Dice) -> list[str]:
    known = colormaps[dice.one_of(_QUALITATIVE)]
    waiting = [to_hex(known(place)) for place in range(known.N)] if dice.chance(0.6) else []
    chosen: list[str] = []
    while len(chosen) < _MOST_DISTINCT:
        made_up = colorsys.hls_to_rgb(dice.between(0, 1), dice.between(0.25, 0.68), dice.between(0.3, 0.9))
        colour = waiting.pop(0) if waiting else to_hex(made_up)
        if distance(colour, ground) >= _FROM_GROUND and all(distance(colour, c) >= _APART for c in chosen):
            chosen.append(colour)
    return chosen


def _shades(count: int, ground: str, dice: Dice) -> list[str]:
    """Of one hue, from dark to light, in steps that can just be told apart."""
    while True:
        hue, saturation = dice.between(0, 1), dice.one_of([0, 0.4, 0.55, 0.7, 0.8])
        levels = dice.between(0.15, 0.45) + dice.between(0.1, 0.16) * np.arange(count)
        shades = [to_hex(colorsys.hls_to_rgb(hue, min(level, 1), saturation)) for level in levels]
        steps = map(distance, shades, shades[1:])
        if min(steps) >= _APART / 2 and all(distance(shade, ground) >= _FROM_GROUND for shade in shades):
            return shades
