"""Marks that are points, or pass through them: lines, areas, loose dots and scatters."""

import cv2
import numpy as np

from capt.core.charts.dice import Dice
from capt.core.reading.masks import Floats

from .bars import Plot
from .sheet import MARKERS


def _courses(dice: Dice, series: int, count: int) -> Floats:
    """(series, count), from 0 to 1."""
    x, rng = np.linspace(0, 1, count), dice.rng
    each = rng.random((3, series, 1))
    walk = rng.normal(0, 1, (series, count)).cumsum(axis=1) / np.sqrt(count)
    shape = dice.one_of(
        [
            walk + 2 * each[0],
            walk + 2 * each[0],
            0.15 * walk + 2 * each[0] + x * (each[1] - 0.3),
            rng.random((series, count)) + each[0] * (count > 20) * 4,
            (0.3 + each[0]) * np.exp(-x * (1 + 12 * each[1])),
            (0.3 + each[0]) * (1 - np.exp(-x * (1 + 12 * each[1]))),
            (0.3 + each[0]) * x ** (1 + 4 * each[1]),
            (0.3 + each[0]) * np.exp(-(((x - each[1]) / (0.03 + 0.3 * each[2])) ** 2)),
            each[0] * np.sin(x * dice.between(3, 40) + 6 * each[1]),
            (0.3 + each[0]) / (1 + np.exp(30 * (x - each[1]))),
        ]
    )
    shape = shape + rng.normal(0, dice.one_of([0, 0, 0.01, 0.05, 0.15 * (count > 100)]), shape.shape)
    return np.asarray((shape - shape.min()) / (np.ptp(shape) + 1e-9))


def draw_lines(plot: Plot) -> Floats | None:
    pen, dice = plot.pen, plot.pen.dice
    series = dice.weighted({1: 5, 2: 5, 3: 4, 4: 3, 6: 2, 10: 0.8, 20: 0.4})
    count = dice.weighted(
        {2: 0.7 + 4 * plot.bare, 3: 1, 4: 2, 6: 3, 10: 3, 16: 3, 30: 2, 80: 3, 400: 1, 1200: 0.4}
    )
    margin = dice.one_of([0, 0.02, 0.05, 0.05, 0.5 / (count + 1)])
    x = np.linspace(0, 1, count) ** dice.one_of([1, 1, 1, 1, 0.6, 2]) * (1 - 2 * margin) + margin
    span = dice.between(0.9, 1) if plot.bare else dice.one_of([0.9, 0.9, 0.75, 0.5, 0.25])
    levels = _courses(dice, series, count) * span + dice.between(0, 1 - span)
    width = max(1, round(pen.size * dice.one_of([0.05, 0.1, 0.15, 0.25]) / (1 + (count > 100))))
    marked, radius = count <= 30 and dice.chance(0.5), pen.size * dice.between(0.2, 0.45) + 0.3 * width
    bands, errors, dashes = dice.chance(0.15), count <= 16 and dice.chance(0.18), dice.chance(0.3)
    strength, hollow, shapes = dice.one_of([1, 1, 1, 0.6]), dice.chance(0.25), dice.chance(0.4)
    prints = count * series <= 24 and (plot.bare or dice.chance(0.1))
    for each, y in enumerate(levels):
        start = dice.whole(0, count // 2) if count > 5 and dice.chance(0.08) else 0
        own, y, colour = x[start:], y[start:], pen.faint(strength, pen.colour(each))
        if dice.chance(0.04) and count > 5:
            own, y = own.repeat(2)[1:], y.repeat(2)[:-1]
        points = plot.points(own, y)
        if bands and series < 6:
            half = dice.between(0.02, 0.1) * (0.5 + own)
            band = plot.points(np.r_[own, own[::-1]], np.r_[y + half, (y - half)[::-1]])
            pen.sheet.polygon(band, colour, 0.25)
        pen.sheet.line(
            points, colour, width, dashes * dice.one_of([0, 0.3, 1, 3]) * (1 + width), is_mark=True
        )
        for place, level in zip(own, y, strict=True) if errors else ():
            error = dice.between(0.01, 0.07)
            plot.whisker(place, level - error, level + error, 0.02)
        if marked:
            pen.sheet.dots(points, radius, colour, dice.one_of(MARKERS) if shapes else 16, hollow, True)
        if plot.bare and series < 6 and count % 4:
            pen.write(
                points[0, 0], points[0, 1] - 2 * pen.size, pen.name(plot.box.width / 2), "left", ink=colour
            )
        for across, down in points.tolist() if prints else ():
            pen.write(across, down - pen.size, pen.number(), ink=colour)
    return x if count <= 10 and (plot.bare or dice.chance(0.5)) else None


def draw_areas(plot: Plot) -> None:
    pen, dice = plot.pen, plot.pen.dice
    series, count = dice.one_of([1, 1, 2, 3, 4, 6, 9]), dice.one_of([5, 8, 14, 30, 80])
    margin, stacked, outlined = dice.one_of([0, 0, 0.02, 0.05]), dice.chance(0.7), dice.chance(0.4)
    x = np.linspace(margin, 1 - margin, count)
    tops = _courses(dice, series, count) + dice.one_of([0.02, 0.3, 1])
    tops *= dice.rng.uniform(0.1, 1, (series, 1)) if stacked else 1
    strength = dice.one_of([1, 1, 0.4])
    tops = tops.cumsum(axis=0)[::-1] if stacked else tops
    tops /= tops[0] if stacked and series > 1 and dice.chance(0.25) else tops.max() / dice.between(0.35, 1)
    alpha = 1 if stacked and series > 1 else dice.one_of([0.25, 0.5, 0.7 + 0.3 * (series == 1)])
    for each, top in enumerate(tops):
        outline = plot.points(np.r_[x[0], x, x[-1]], np.pad(top, 1))
        pen.sheet.polygon(outline, pen.faint(strength, pen.colour(each)), alpha, is_mark=True)
        if outlined:
            pen.sheet.line(outline[1:-1], pen.colour(each) if alpha < 1 else pen.paper, 1 + (alpha < 1))


def draw_dots(plot: Plot) -> Floats | None:
    """Series of loose dots, all at the same even places."""
    pen, dice = plot.pen, plot.pen.dice
    x, radius = np.linspace(0.05, 0.95, dice.whole(4, 20)), pen.size * dice.between(0.2, 0.5)
    for each, y in enumerate(_courses(dice, dice.whole(1, 6), len(x))):
        pen.sheet.dots(plot.points(x, 0.05 + 0.9 * y), radius, pen.colour(each), is_mark=True)
    return x if len(x) < 12 and dice.chance(0.6) else None


def draw_scatter(plot: Plot) -> Floats | None:
    pen, dice, rng = plot.pen, plot.pen.dice, plot.pen.dice.rng
    series, count = dice.one_of([1, 1, 1, 2, 2, 3, 5]), round(np.exp(dice.between(1.5, 6)))
    radius = max(1.2, pen.size * dice.between(0.18, 0.5) * min(1, (40 / count) ** 0.25))
    places = plot.slots(8) if dice.chance(0.2) else None
    hollow, shapes, slope = dice.chance(0.2), dice.chance(0.35), dice.between(-1, 1)
    bubbles, named, noise = dice.chance(0.08), dice.chance(0.35), dice.between(0.02, 0.25)
    errors = count < 30 and (places is not None or dice.chance(0.15))
    for each in range(series):
        x = rng.random(count) ** dice.one_of([1, 1, 3])
        x = rng.normal(rng.random(), dice.between(0.05, 0.25), count) if dice.chance(0.3) else x
        if places is not None:
            x = places if errors else rng.choice(places, count) + rng.normal(0, 0.1 / len(places), count)
        y = (
            dice.between(0.3, 0.7)
            + slope * (x ** dice.one_of([1, 1, 2]) - 0.5)
            + rng.normal(0, noise, len(x))
        )
        x, y = 0.03 + 0.94 * np.abs(1 - np.abs(1 - x)) % 1, 0.04 + 0.92 * np.abs(1 - np.abs(1 - y)) % 1
        points, colour = plot.points(x, y), pen.colour(each)
        for place, level in zip(x, y, strict=True) if errors else ():
            error = dice.between(0.01, 0.1)
            pen.sheet.line(plot.points(place, [level - error, level + error]), colour)
        radii = radius * rng.uniform(0.5, 4, len(x)) if bubbles and count < 80 else radius
        pen.sheet.dots(points, radii, colour, dice.one_of(MARKERS) if shapes else 16, hollow, True)
        for across, down in points.tolist() if named and count * series < 45 else ():
            pen.write(across + 2 * radius, down, pen.name(plot.box.width / 6), "left")
    if places is None and dice.chance(0.4):
        ends = plot.points([0.03, 0.97], [0.5 - slope / 2, 0.5 + slope / 2])
        pen.sheet.line(ends, dice.one_of([pen.ink, pen.colour(0)]), dice.whole(1, 2), dice.one_of([0, 5]))
    return places


def smooth_field(dice: Dice, rows: int, columns: int) -> Floats:
    """From 0 to 1."""
    coarse = dice.rng.random((dice.whole(2, 7), dice.whole(2, 7)))
    field = cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)
    return np.asarray((field - field.min()) / (np.ptp(field) + 1e-9), np.float64)
