"""One panel: its marks, with a ground, axes, labels and a legend as some publisher might have them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from capt.core.charts.chart import ChartType
from capt.core.charts.dice import Dice
from capt.core.charts.geometry import Rectangle
from capt.core.reading.masks import Floats

from .bars import Plot, draw_bars, draw_boxes, draw_histogram, draw_violins
from .fills import draw_heat_map, draw_pie, draw_radar, draw_treemap
from .pen import Pen
from .points import draw_areas, draw_dots, draw_lines, draw_scatter

Drawer = Callable[[Plot], Floats | None]

_DRAWERS: dict[tuple[ChartType | None, Drawer], float] = {
    ("vertical_bar", draw_bars): 18,
    ("horizontal_bar", draw_bars): 12,
    ("line", draw_lines): 24,
    ("scatter", draw_dots): 2.5,
    ("area", draw_areas): 9,
    ("scatter", draw_scatter): 12,
    ("histogram", draw_histogram): 7,
    ("box", draw_boxes): 7,
    ("pie", draw_pie): 7,
    ("heat_map", draw_heat_map): 6,
    (None, draw_violins): 0.8,
    (None, draw_radar): 0.8,
    (None, draw_treemap): 0.5,
}
_BARE: dict[ChartType | None, float] = {"horizontal_bar": 0.25, "vertical_bar": 0.1, "line": 0.1}
"""How often there is no axis of values."""
_ROUND, _AXISLESS = (draw_pie, draw_radar), (draw_pie, draw_radar, draw_treemap)


@dataclass(frozen=True)
class Style:
    """What the panels of a figure have in common."""

    type: ChartType | None
    draw: Drawer
    sideways: bool
    bare: bool
    spines: int
    """None, the lower, that and the left, or all four."""
    ground: float
    grid: tuple[bool, bool]
    """Across the values, and across the places."""
    grid_ink: float
    dash: float
    ticks: tuple[int, int]
    tick_length: float
    angle: int
    named_axes: bool
    label_room: float
    """To the left, in sizes of the font."""
    foot_room: float
    """For labels that are turned."""
    key: str
    title: str

    @classmethod
    def random(cls, dice: Dice, alone: bool, spare: bool) -> "Style":
        """A `spare` one, as in the news, tends to print its values and do without axes."""
        type, draw = dice.weighted(
            {kind: share * (1 + 2 * spare * (kind[0] in _BARE)) for kind, share in _DRAWERS.items()}
        )
        sideways = type == "horizontal_bar" or (type == "box" and dice.chance(0.2))
        bare = dice.chance(_BARE.get(type, 0) * (1 + 4 * spare))
        ground = 0 if bare else dice.one_of([0, 0, 0, 0, 0, 0.08])
        ends = 2.5 * (type in ("line", "area"))
        return cls(
            type,
            draw,
            sideways,
            bare and (alone or not sideways),
            spines=0
            if ground or (bare and sideways)
            else dice.whole(0, 1)
            if bare
            else dice.one_of([0, 1, 2, 2, 4, 4]),
            ground=ground,
            grid=(
                not bare and (ground > 0 or dice.chance(0.55)),
                not bare and dice.chance(0.25 + 6 * ground),
            ),
            grid_ink=0 if ground else dice.one_of([0.05, 0.1, 0.15, 0.3, 0.5]),
            dash=dice.one_of([0, 0, 0, 2, 4]),
            ticks=(dice.whole(3, 9), dice.whole(3, 9)),
            tick_length=dice.one_of([0, 0, 0.3, 0.3, -0.4]),
            angle=dice.one_of([0, 0, 0, 0, 0, 45, 90]),
            named_axes=not bare and dice.chance(0.6),
            label_room=dice.between(4, 16)
            if sideways or (bare and dice.chance(0.5))
            else dice.between(2.2, 4),
            foot_room=dice.one_of([3, 3, 5, 11]),
            key=dice.weighted({"": 5, "inside": 3, "right": 1, "top": 1, "bottom": 1, "ends": ends}),
            title="" if alone else dice.one_of(["", "centre", "centre", "letter", "strip"]),
        )


def draw_panel(pen: Pen, cell: Rectangle, style: Style, left: bool, beneath: bool) -> None:
    """`left` and `beneath` say which of its axes have labels. The cell has no room for others."""
    dice, size = pen.dice, pen.size
    if style.title:
        _title(pen, cell.inset(left=3 * size * left), style.title)
        cell = cell.inset(top=1.7 * size)
    key = (
        style.key if min(cell.width / 22, cell.height / 12) > size or style.key in ("inside", "ends") else ""
    )
    inner = draw_legend(pen, cell, key) if key in ("right", "top", "bottom") else cell
    room = min(style.label_room * size, 0.45 * inner.width)
    foot = min((style.foot_room if style.angle else 1.7) * size, 0.33 * inner.height)
    name = 1.6 * size * style.named_axes
    right = min(dice.between(4, 7) * size, 0.3 * inner.width) * (key == "ends" or style.type == "heat_map")
    second = left and not style.bare and not style.sideways and dice.chance(0.1)  # A scale at the right.
    right += 2.5 * size * second
    box = inner.inset((room + name) * left, 0, right + 2 * size * style.bare, (foot + name) * beneath)
    if style.draw in _ROUND:
        half = min(inner.width, inner.height) * dice.between(0.3, 0.47)
        box = Rectangle(*inner.centre, *inner.centre).grown(half)
    if min(box.width, box.height) < 2 * size:
        return
    plot = Plot(pen, box, style.sideways, style.bare)
    pen.sheet.plots.append((box, style.type))
    if style.draw in _AXISLESS:
        style.draw(plot)
        return
    levels = np.linspace(dice.one_of([0, 0, 0, 0.06]), dice.one_of([1, 1, 0.93]), style.ticks[0])
    levels = levels[:: 1 + (box.height < 1.3 * size * len(levels))]
    ticks = np.linspace(dice.one_of([0, 0.05]), dice.one_of([1, 0.95, 0.85]), style.ticks[1])
    _ground(plot, style, levels, ticks)
    places = style.draw(plot)
    corners = [box[:2], (box.left, box.bottom), box[2:], (box.right, box.top), box[:2]]
    if style.spines:
        pen.sheet.line({1: corners[1:3], 2: corners[:3], 4: corners}[style.spines], pen.ink, 1 + (size > 20))
    numbers = places is None or dice.chance(0.3)
    along = plot.points(ticks if places is None else places, 0), numbers
    up = plot.points(0, levels[:0] if style.bare else levels), True
    (side, side_numbers), (foot_points, foot_numbers) = (along, up) if style.sideways else (up, along)
    if style.bare and style.type == "line" and key == "ends":  # A slope chart has names at both ends.
        side, side_numbers = plot.points(0, dice.rng.random(5)), False
    if left and not (second and dice.chance(0.5)):
        _left_labels(pen, box, side[:, 1], side_numbers, room, style)
    if beneath:
        _labels_beneath(pen, box, foot_points[:, 0], foot_numbers, foot, style)
    if style.bare and style.sideways and key == "inside":
        _group_names(pen, box, side[:, 1], room)
    if second:
        for y, label in zip(side[:, 1].tolist(), pen.ticks(len(side)), strict=True):
            pen.write(box.right + 0.4 * size, y, label, "left")
    _notes(plot, key)


def _title(pen: Pen, cell: Rectangle, kind: str) -> None:
    y = cell.top + 0.8 * pen.size
    if kind == "strip":
        pen.sheet.rectangle(cell._replace(bottom=cell.top + 1.6 * pen.size), pen.faint(0.17))
    if kind == "letter":
        pen.write(cell.left - pen.size, y, pen.dice.one_of(["A", "B", "(a)", "(c)"]), "left")
    else:
        pen.write(cell.centre[0], y, pen.name(cell.width))


def _ground(plot: Plot, style: Style, levels: Floats, ticks: Floats) -> None:
    pen = plot.pen
    if style.ground:
        pen.sheet.rectangle(plot.box, pen.faint(style.ground))
    for _ in range(pen.dice.whole(1, 3) * pen.dice.chance(0.08)):
        band = plot.block(pen.dice.between(0.15, 0.85), pen.dice.between(0.02, 0.25), 0, 1)
        pen.sheet.rectangle(band, pen.faint(0.1))
    for place in np.linspace(0, 1, 2 * len(ticks))[1:-1:2] if pen.dice.chance(0.05) else ():
        pen.sheet.rectangle(plot.block(place, 0.5 / len(ticks), 0, 1), pen.faint(0.04))
    lines = [plot.points([0, 1], level) for level in levels if style.grid[0]]
    for line in lines + [plot.points(tick, [0, 1]) for tick in ticks if style.grid[1]]:
        pen.sheet.line(line, pen.faint(style.grid_ink), dash=style.dash)


def _left_labels(pen: Pen, box: Rectangle, rows: Floats, numbers: bool, room: float, style: Style) -> None:
    labels = pen.ticks(len(rows)) if numbers else [pen.name(room - 0.5 * pen.size) for _ in rows]
    for y, label in zip(rows.tolist(), labels, strict=True):
        pen.write(box.left - 0.5 * pen.size, y, label, "right")
        if style.tick_length and style.spines > 1:
            pen.sheet.line([(box.left - style.tick_length * pen.size, y), (box.left, y)], pen.ink)
    if style.named_axes:
        pen.write(box.left - room - 0.8 * pen.size, box.centre[1], pen.name(box.height), angle=90)


def _group_names(pen: Pen, box: Rectangle, rows: Floats, room: float) -> None:
    """In the wider gaps between rows."""
    gaps = np.diff(rows)
    for y in (rows[1:] - gaps / 2)[gaps > 1.4 * gaps.min(initial=np.inf)].tolist():
        pen.write(box.left - room, y, pen.phrase(box.width), "left")


def _labels_beneath(pen: Pen, box: Rectangle, x: Floats, numbers: bool, room: float, style: Style) -> None:
    needed = pen.size * (1.2 if style.angle else 3) * len(x)
    x = x[:: 1 + int(needed / box.width)]
    width = room * (1 + 0.3 * (style.angle == 45)) if style.angle else 0.9 * box.width / max(len(x), 1)
    labels = pen.ticks(len(x)) if numbers else [pen.name(width) for _ in x]
    for place, label in zip(x.tolist(), labels, strict=True):
        y = box.bottom + pen.size * (0.4 if style.angle else 1)
        pen.write(place, y, label, "right" if style.angle else "centre", style.angle)
        if style.tick_length and style.spines:
            pen.sheet.line([(place, box.bottom), (place, box.bottom + style.tick_length * pen.size)], pen.ink)
    if style.named_axes:
        pen.write(box.centre[0], box.bottom + room + 0.8 * pen.size, pen.name(box.width))


def _notes(plot: Plot, key: str) -> None:
    """What is written within the plot, or at the ends of its lines."""
    pen, dice, box = plot.pen, plot.pen.dice, plot.box
    for each in range(dice.whole(2, 5) * (key == "ends")):
        y = dice.between(box.top, box.bottom)
        pen.write(box.right + 4, y, pen.name(min(5 * pen.size, box.width / 3)), "left", ink=pen.colour(each))
    if key == "inside" and box.width > 12 * pen.size and box.height > 9 * pen.size and not plot.bare:
        corner = Rectangle(0, 0, 7 * pen.size, pen.size * dice.between(2.8, 6))
        shares = dice.one_of([0.03, 0.97, 0.97, 0.5]), dice.one_of([0.03, 0.03, 0.03, 0.95])
        free = box.width - corner.width, box.height - corner.height
        corner = corner.moved(*np.add(box[:2], np.multiply(shares, free)).tolist())
        if dice.chance(0.6):
            pen.sheet.rectangle(corner, pen.paper, pen.faint(dice.one_of([0.2, 1])))
            pen.sheet.marks[corner.window] = 0
        _entries(pen, corner.grown(-0.2 * pen.size), in_a_row=False)
    if dice.chance(0.12):
        ((x, y),) = plot.points(dice.between(0.3, 0.7), dice.between(0.6, 0.95))
        pen.write(x, y, pen.name(box.width / 2))
    if dice.chance(0.1):
        at = dice.between(0.2, 0.8)
        guide = plot.points([0, 1], at) if dice.chance(0.5) else plot.points(at, [0, 1])
        pen.sheet.line(guide, dice.one_of([pen.ink, pen.colour(3)]), dash=4)


def draw_legend(pen: Pen, room: Rectangle, side: str) -> Rectangle:
    """→ the room that is left"""
    if side == "right":
        width, top = min(8 * pen.size, 0.3 * room.width), room.top + pen.dice.between(0, 0.35) * room.height
        bottom = min(room.bottom, top + pen.size * pen.dice.between(3, 10))
        _entries(pen, Rectangle(room.right - width + pen.size, top, room.right, bottom), in_a_row=False)
        return room.inset(right=width)
    height, aside = 2.2 * pen.size, pen.dice.between(0, 0.25) * room.width
    top = room.top if side == "top" else room.bottom - height
    _entries(pen, Rectangle(room.left + aside, top, room.right - aside, top + height), in_a_row=True)
    return room.inset(top=height) if side == "top" else room.inset(bottom=height)


def _entries(pen: Pen, box: Rectangle, in_a_row: bool) -> None:
    size, sample = pen.size, pen.dice.one_of(["patch", "dot", "line"])
    count = max(1, int(box.width / (7 * size) if in_a_row else box.height / (1.3 * size)))
    for each in range(min(count, 8)):
        x = box.left + in_a_row * each * box.width / count
        y = box.centre[1] if in_a_row else box.top + (each + 0.5) * 1.3 * size
        if sample == "line":
            pen.sheet.line([(x, y), (x + 1.5 * size, y)], pen.colour(each), 2)
        else:
            pen.sheet.dots([x + size, y], 0.5 * size, pen.colour(each), 4 if sample == "patch" else 16)
        pen.write(x + 1.8 * size, y, pen.name(4.5 * size), "left")
