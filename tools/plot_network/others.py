"""What is no chart, though it has type, rules and flat colour: tables, maps, diagrams and pictures."""

from dataclasses import replace

import cv2
import numpy as np

from capt.core.charts.geometry import Rectangle

from .pen import Pen
from .points import smooth_field
from .sheet import FONTS, MARKERS


def draw_other(pen: Pen, box: Rectangle) -> None:
    pen.dice.weighted({_table: 3.5, _text: 1.5, _map: 2.5, _diagram: 2, _emblem: 1, _photograph: 2})(pen, box)


def _anywhere(pen: Pen, box: Rectangle, count: int) -> list[list[float]]:
    return list(pen.dice.rng.uniform(box[:2], box[2:], (count, 2)).tolist())


def _table(pen: Pen, box: Rectangle) -> None:
    dice = pen.dice
    rows = int(np.clip(box.height / pen.size / dice.one_of([1.3, 1.6, 2, 3, 5, 7]), 2, 28))
    columns = dice.whole(2, int(np.clip(box.width / pen.size / 5, 2, 9)))
    ruling, stripes, head = dice.whole(0, 3), dice.chance(0.35), dice.chance(0.5)
    width, height, ink = box.width / (columns + 1), box.height / rows, pen.faint(dice.one_of([0.1, 0.3, 1]))
    for row in range(rows):
        band = box._replace(top=box.top + row * height, bottom=box.top + (row + 1) * height)
        if (head and not row) or (stripes and row % 2):
            pen.sheet.rectangle(band, pen.faint(0.15 if row else dice.between(0.3, 1), pen.colour(0)))
        if ruling > 1 or (ruling and row in (0, rows - 1)):
            pen.sheet.line([(band.left, band.bottom), band[2:]], ink)
        lines = dice.whole(1, max(1, int(height / pen.size / 1.5)))
        pen.paragraph(
            Rectangle(3, -0.65 * lines * pen.size, 1.8 * width, 0.65 * lines * pen.size).moved(
                band.left, band.centre[1]
            )
        )
        for x in (box.left + width * np.arange(2, columns + 1)).tolist():
            pen.write(x + width / 2, band.centre[1], pen.number() if row else pen.name(0.9 * width))
            if ruling == 3:
                pen.sheet.line([(x, band.top), (x, band.bottom)], ink)


def _text(pen: Pen, box: Rectangle) -> None:
    if pen.dice.chance(0.6):
        size = min(box.width / 2.5, box.height / 1.5) * pen.dice.between(0.5, 1)
        large = replace(
            pen, size=size, font=pen.dice.one_of([*FONTS[::3], "DejaVuSans-Bold"]), ink=pen.colour(0)
        )
        large.write(box.left, box.top + size / 2, large.number(), "left")
        box = box.inset(top=1.2 * size)
    replace(pen, size=pen.size * pen.dice.between(1, 2.5)).paragraph(box)


def _map(pen: Pen, box: Rectangle) -> None:
    dice, window = pen.dice, pen.sheet.pixels[box.window]
    rows, columns = max(len(window) // 3, 2), max(window.shape[1] // 3, 2)
    seeds = np.asarray(dice.rng.random((rows, columns)) > dice.whole(8, 90) / (rows * columns), np.uint8)
    _, regions = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3)
    rough = cv2.resize(dice.rng.random((20, 20)), (columns, rows)) * 0.25
    dome = np.outer(np.hanning(rows), np.hanning(columns)) ** 0.3
    land = (smooth_field(dice, rows, columns) + rough + 0.5) * dome > dice.between(0.45, 0.9)
    fills = np.array(
        [pen.faint(dice.between(0.15, 1), pen.colour(n % 3 * dice.chance(0.3))) for n in range(7)]
    )
    fills = np.array([pen.faint(0.1)] * 7) if dice.chance(0.35) else fills
    picture = np.where(land[..., None], fills[regions % 7], pen.paper)
    border = cv2.morphologyEx(
        (regions * land).astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)
    )
    picture[border > 0] = pen.faint(dice.between(0, 0.8))
    window[:] = cv2.resize(picture.clip(0, 255).astype(np.uint8), window.shape[1::-1])
    for _ in range(dice.one_of([0, 0, 3, 25])):  # Streets and boundaries.
        turns = np.array(_anywhere(pen, box, 4))
        pen.sheet.line(
            np.column_stack([turns[:, 0].repeat(2)[1:], turns[:, 1].repeat(2)[:-1]]),
            pen.faint(dice.rng.random() ** 3),
            dice.whole(1, 2),
        )
    for x, y in _anywhere(pen, box.grown(-0.15 * min(box.width, box.height)), dice.one_of([0, 6, 14])):
        pen.sheet.dots([x, y], pen.size * dice.between(0.3, 0.9), pen.colour(3))
        pen.write(x + pen.size, y, pen.name(box.width / 5), "left")


def _diagram(pen: Pen, box: Rectangle) -> None:
    dice = pen.dice
    across, down = dice.whole(2, 5), dice.whole(1, 4)
    width, height, rounded = box.width / across, box.height / down, dice.chance(0.3)
    cells = [
        (box.left + (x + 0.5) * width, box.top + (y + 0.5) * height) for x, y in np.ndindex(across, down)
    ]
    nodes = dice.some_of(cells, dice.whole(max(2, len(cells) // 2), len(cells)))
    for node in nodes:
        other = dice.one_of(nodes)
        pen.sheet.line([node, (node[0], other[1]) if dice.chance(0.5) else node, other], pen.ink)
    for each, (x, y) in enumerate(nodes):
        fill, half = pen.faint(dice.one_of([0, 0.3, 1]), pen.colour(each)), dice.between(0.15, 0.4) * height
        if rounded:
            pen.sheet.dots([x, y], 0.3 * min(width, height), pen.colour(each))
        else:
            pen.sheet.rectangle(
                Rectangle(x - 0.35 * width, y - half, x + 0.35 * width, y + half), fill, pen.ink
            )
        pen.write(x, y, pen.name(0.6 * width))


def _emblem(pen: Pen, box: Rectangle) -> None:
    dice, side = pen.dice, min(box.width, box.height)
    for each in range(dice.whole(2, 14)):
        at = box.centre if each < 2 else _anywhere(pen, box.grown(-side / 4), 1)[0]
        pen.sheet.dots(
            at, side * dice.between(0.2, 0.5) / (1 + each / 3), pen.colour(each), dice.one_of(MARKERS)
        )
        pen.sheet.line(_anywhere(pen, box.grown(-side / 4), 4), pen.ink, dice.whole(1, 4))
    replace(pen, size=side / 7).write(box.centre[0], box.bottom - side / 10, pen.name(6 * pen.size))


def _photograph(pen: Pen, box: Rectangle) -> None:
    """Shapes of all sizes that cover one another, with shading and grain, have a photograph's statistics."""
    dice, window = pen.dice, pen.sheet.pixels[box.window]
    scene = np.zeros((160, 160, 3), np.uint8)
    tint = dice.rng.uniform(0, dice.one_of([0, 60, 120]), (120, 3)) + dice.rng.uniform(0, 170, (120, 1))
    for each, colour in enumerate(tint[: dice.whole(6, 120)].tolist()):
        corners = dice.rng.normal(dice.rng.uniform(0, 160, 2), 300 / (1 + each) ** 0.8, (5, 2))
        cv2.fillPoly(scene, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    lit = scene * (0.6 + 0.7 * smooth_field(dice, 160, 160))[..., None]
    lit += dice.rng.normal(0, dice.between(1, 14), (160, 160, 1))
    window[:] = cv2.resize(lit.clip(0, 255).astype(np.uint8), window.shape[1::-1])
