"""Marks that fill their plot: pies, heat maps, and kinds that are not read."""

from itertools import pairwise

import cv2
import numpy as np

from capt.core.charts.geometry import Rectangle
from capt.core.reading.masks import Floats

from .bars import Plot
from .pen import SHADES, shades
from .points import smooth_field


def _round(box: Rectangle, turns: Floats, radii: Floats | float) -> Floats:
    reach = np.reshape(radii, (-1, 1)) * box.width / 2
    return np.asarray(box.centre + reach * np.column_stack([np.sin(turns), -np.cos(turns)]))


def draw_pie(plot: Plot) -> None:
    pen, dice = plot.pen, plot.pen.dice
    shares = dice.rng.random(dice.whole(2, 9)) ** dice.one_of([1, 2, 3]) + 0.02
    cuts = np.pad(shares.cumsum() / shares.sum() * 2 * np.pi, (1, 0)) + dice.one_of([0, 0, 1.57, 2.5])
    hole, edge = dice.one_of([0, dice.between(0.4, 0.8)]), dice.one_of([None, pen.paper, pen.ink])
    inside, outside, leaders = dice.chance(0.5), dice.chance(0.6), dice.chance(0.4)
    for each, (start, end) in enumerate(pairwise(cuts)):
        arc, middle = np.linspace(start, end, 30), np.array([(start + end) / 2])
        outline = np.r_[_round(plot.box, arc, 1), _round(plot.box, arc[::-1], hole)]
        outline += _round(plot.box, middle, 0.1 * dice.chance(0.05)) - plot.box.centre
        pen.sheet.polygon(outline, pen.colour(each), is_mark=True)
        if edge:
            pen.sheet.line(np.r_[outline, outline[:1]], edge)
        within, rim, (x, y) = _round(plot.box, middle.repeat(3), np.array([0.6 + 0.4 * hole, 1, 1.15]))
        if inside and end - start > 0.3:
            pen.write(within[0], within[1], pen.number())
        if outside:
            pen.write(x, y, pen.name(plot.box.width / 3), "left" if x > plot.box.centre[0] else "right")
        if outside and leaders:
            pen.sheet.line([rim, (x, y)], pen.ink)


def draw_heat_map(plot: Plot) -> Floats | None:
    """With its colour bar, to the right."""
    pen, dice, box = plot.pen, plot.pen.dice, plot.box
    rows = round(np.exp(dice.between(0.7, 4.6)))
    columns = rows if dice.chance(0.5) else max(2, round(rows * dice.between(0.4, 2)))
    noise = dice.one_of([0, 0.3, 1]) if rows > 12 else dice.one_of([0.3, 1])
    values = (1 - noise) * smooth_field(dice, rows, columns) + noise * dice.rng.random((rows, columns))
    if dice.chance(0.25):
        values = 0.25 * values**3 + 0.75 * np.eye(rows, columns)
    name = dice.one_of(SHADES) + dice.one_of(["", "_r"])
    cells = shades(name, values)
    if rows == columns and dice.chance(0.15):
        cells[np.triu_indices(rows, 1)] = np.clip(pen.paper, 0, 255)
    window = pen.sheet.pixels[box.window]
    window[:] = cv2.resize(cells.astype(np.uint8), window.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    pen.sheet.marks[box.window] = 255
    width, height = box.width / columns, box.height / rows
    gaps, prints = dice.chance(0.3) and rows < 30, dice.chance(0.6) and min(width / 2, height) > pen.size
    for row, column in np.ndindex(rows, columns) if gaps or prints else ():
        cell = Rectangle(0, 0, width, height).moved(box.left + column * width, box.top + row * height)
        pen.sheet.rectangle(cell, None, pen.paper if gaps else None)
        if prints:
            pen.write(*cell.centre, pen.number(), ink=(255.0 * (cells[row, column].mean() < 120),) * 3)
    if dice.chance(0.75):
        short = dice.one_of([0, 0, 0.1, 0.3]) * box.height
        left = box.right + pen.size * dice.between(0.4, 1.5)
        bar = Rectangle(left, box.top + short, left + pen.size * dice.between(0.6, 1.8), box.bottom - short)
        strip = pen.sheet.pixels[bar.window]
        strip[:] = shades(name, np.linspace(1, 0, len(strip)))[:, None]
        for y, tick in zip(np.linspace(bar.bottom, bar.top, 5).tolist(), pen.ticks(5), strict=True):
            pen.write(bar.right + 0.4 * pen.size, y, tick, "left")
    return (np.arange(columns, dtype=np.float64) + 0.5) / columns if columns < 16 else None


def draw_radar(plot: Plot) -> None:
    pen, dice = plot.pen, plot.pen.dice
    spokes = np.linspace(0, 2 * np.pi, dice.whole(5, 10) + 1)
    rings = spokes if dice.chance(0.5) else np.linspace(0, 2 * np.pi, 50)
    for radius in np.linspace(0.25, 1, 4).tolist():
        pen.sheet.line(_round(plot.box, rings, radius), pen.faint(0.3))
    for end, (x, y) in zip(_round(plot.box, spokes, 1), _round(plot.box, spokes[1:], 1.15), strict=False):
        pen.sheet.line([plot.box.centre, end], pen.faint(0.3))
        pen.write(x, y, pen.name(plot.box.width / 4))
    alpha = dice.one_of([0.02, 0.25])
    for each in range(dice.whole(1, 4)):
        radii = dice.rng.uniform(0.3, 1, len(spokes) - 1)
        outline = _round(plot.box, spokes, np.r_[radii, radii[0]])
        pen.sheet.polygon(outline, pen.colour(each), alpha)
        pen.sheet.line(outline, pen.colour(each), 2, is_mark=True)


def draw_treemap(plot: Plot) -> None:
    pen, rest = plot.pen, plot.box
    for each in range(pen.dice.whole(4, 12), -1, -1):
        share = pen.dice.between(0.25, 0.5) if each else 1
        if rest.width > rest.height:
            cut = rest.left + share * rest.width
            tile, rest = rest._replace(right=cut), rest._replace(left=cut)
        else:
            cut = rest.top + share * rest.height
            tile, rest = rest._replace(bottom=cut), rest._replace(top=cut)
        pen.sheet.bar(tile, pen.colour(each), pen.paper)
        pen.write(*tile.centre, pen.name(tile.width))
