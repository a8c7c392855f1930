"""A whole figure: headings, notes and clutter round a grid of panels."""

from dataclasses import replace

import cv2
import numpy as np

from capt.core.charts.dice import Dice
from capt.core.charts.geometry import Rectangle

from .others import draw_other
from .panel import Style, draw_legend, draw_panel
from .pen import Pen
from .sheet import FONTS, Sheet

_GRIDS = {
    **{(1, 1): 50.0, (1, 2): 12, (2, 1): 7, (1, 3): 7, (3, 1): 2, (2, 2): 8, (1, 4): 4, (2, 3): 5},
    **{(3, 2): 3, (2, 4): 2, (3, 3): 2, (1, 5): 1, (4, 1): 1, (4, 2): 1, (3, 4): 0.7, (2, 5): 0.5},
}
_NO_CHART = 0.15


def draw_figure(dice: Dice) -> Sheet:
    is_chart = not dice.chance(_NO_CHART)
    rows, columns = dice.weighted(_GRIDS) if is_chart or dice.chance(0.2) else (1, 1)
    alone = rows == columns == 1
    in_a_column = alone and dice.chance(0.22)  # Of a newspaper: narrow, and mostly words in large type.
    aspect = float(np.exp(dice.rng.normal(-0.2 if in_a_column else 0.3, 0.3))) * (columns / rows) ** 0.85
    side = dice.between(430, 720) * dice.one_of([1, 1, 1.1, 1.6])
    width, height = round(side * aspect**0.5), round(side / aspect**0.5)
    size = side / (rows * columns) ** 0.3 * float(np.exp(dice.between(-3.6 if in_a_column else -4.6, -3.05)))
    pen = Pen.on_new_sheet(width, height, max(size, 5.5), dice)
    room = _surroundings(pen, in_a_column or dice.chance(0.55 if alone else 0.25))
    if not (alone and is_chart) and dice.chance(0.35):
        room = draw_legend(pen, room, dice.one_of(["top", "bottom", "right"]))

    style, mixed = Style.random(dice, alone, in_a_column), dice.chance(0.3)
    shared_y, shared_x = ((not mixed or columns == 1) and dice.chance(share) for share in (0.6, 0.5))
    gap = 0 if alone else pen.size * dice.one_of([0.3, 0.6, 1, 1.5, 3, 5])
    lefts = _cuts(room.left, room.right, columns, 3 * pen.size * shared_y, dice)
    tops = _cuts(room.top, room.bottom, rows, -2 * pen.size * shared_x, dice)
    for row, column in np.ndindex(rows, columns):
        if mixed and not alone:
            lefts = lefts if column else _cuts(room.left, room.right, columns, 0, dice)
            style = replace(Style.random(dice, alone, in_a_column), title=style.title)
        cell = Rectangle(lefts[column], tops[row], lefts[column + 1] - gap, tops[row + 1] - gap)
        if min(cell.width, cell.height) < 12 or (row and column == columns - 1 > 0 and dice.chance(0.08)):
            continue
        if not is_chart or (mixed and not alone and dice.chance(0.1)):
            draw_other(pen, cell)
        else:
            draw_panel(pen, cell, style, not (shared_y and column), not shared_x or row == rows - 1)
    _wear(pen.sheet, dice)
    return pen.sheet


def _cuts(low: float, high: float, count: int, extra: float, dice: Dice) -> list[float]:
    """`extra` is for the labels of the first, or if negative of the last."""
    sizes = np.ones(count) + dice.rng.random(count) * dice.one_of([0, 0, 0, 0.8])
    sizes *= (high - low - abs(extra)) / sizes.sum()
    sizes[0 if extra > 0 else -1] += abs(extra)
    return [low, *(low + sizes.cumsum()).tolist()]


def _surroundings(pen: Pen, worded: bool) -> Rectangle:
    """→ the room that is left for panels"""
    dice, page = pen.dice, pen.sheet.box
    margins = dice.rng.random(4) ** 2 * dice.one_of([0.02, 0.05, 0.05, 0.1, 0.28]) + 0.005
    room = page.inset(*(margins * (page.width, page.height, page.width, page.height)).tolist())
    if dice.chance(0.1):
        pen.sheet.rectangle(page.grown(-2), None, pen.faint(dice.between(0.2, 1)))
    if dice.chance(0.06):
        text = room.inset(left=dice.between(0.45, 0.8) * room.width)
        pen.paragraph(text.inset(left=pen.size, bottom=dice.between(0, 0.6) * room.height))
        room = room._replace(right=text.left)
    if not worded:
        return room
    align = dice.one_of(["left", "left", "centre"])
    for scale, share in (dice.between(1.1, 1.7), 0.9), (dice.between(0.85, 1.25), 0.65):
        own = replace(pen, size=scale * pen.size, font=dice.one_of(FONTS))
        height = min(1.3 * own.size * dice.one_of([1, 1, 2, 3]), 0.22 * room.height) * dice.chance(share)
        own.paragraph(room._replace(bottom=room.top + height), "left" if align == "left" else "centre")
        room = room.inset(top=height + dice.between(0, 1) * pen.size)
    if dice.chance(0.2):  # A logo, a banner or a column of buttons.
        corner = Rectangle(page.right - 5 * pen.size, 4, page.right - 4, 3 * pen.size)
        pen.sheet.rectangle(
            corner._replace(left=0, bottom=pen.size) if dice.chance(0.3) else corner, pen.colour(5)
        )
    if dice.chance(0.1):
        room = room.inset(right=4 * pen.size)
        for y in (room.top + 3 * pen.size * np.arange(dice.whole(3, 6))).tolist():
            pen.sheet.dots([room.right + 2.5 * pen.size, y], 1.4 * pen.size, pen.faint(0.12), 4)
    height = min(1.3 * pen.size * dice.one_of([0, 1, 1, 2, 4, 8]), 0.35 * room.height)
    replace(pen, ink=pen.faint(0.7)).paragraph(room._replace(top=room.bottom - height))
    if dice.chance(0.2):
        for y in 3, page.bottom - 3:
            pen.sheet.line([(0, y), (page.right, y)], pen.faint(dice.between(0.3, 1)))
    return room.inset(bottom=height + dice.between(0, 1.5) * pen.size)


def _wear(sheet: Sheet, dice: Dice) -> None:
    """As copying and compression leave a picture."""
    if dice.chance(0.1):
        sheet.pixels[:] = cv2.cvtColor(cv2.cvtColor(sheet.pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    if dice.chance(0.2):
        sheet.pixels[:] = cv2.GaussianBlur(sheet.pixels, (0, 0), dice.between(0.5, 1.1))
    if dice.chance(0.25):
        _, file = cv2.imencode(".jpg", sheet.pixels, [cv2.IMWRITE_JPEG_QUALITY, dice.whole(30, 90)])
        sheet.pixels[:] = cv2.imdecode(file, cv2.IMREAD_COLOR)
