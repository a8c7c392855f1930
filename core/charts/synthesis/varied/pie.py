"""Varied pies and doughnuts, named at the rim, by leader lines, on their slices or in a legend."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.patches import Wedge
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D

from ...geometry import Rectangle
from .content import Content
from .design import Design
from .marks import spread
from .palettes import ink_on
from .sheet import Block, Crowded, Sheet, around
from .theme import Theme

_LEAST_RADIUS = 70


@dataclass(frozen=True)
class _Slice:
    label: str
    value: str
    """As it is printed, or empty."""
    colour: str
    start: float
    end: float
    """In degrees, anticlockwise."""

    @property
    def direction(self) -> tuple[float, float]:
        """Of its middle, on the picture."""
        middle = math.radians(self.start + self.end) / 2
        return math.cos(middle), -math.sin(middle)


def draw_pie(sheet: Sheet, content: Content, design: Design, theme: Theme, room: Rectangle) -> None:
    slices = _slices(content, design, theme)
    outer = [_outer_text(each, design, theme) for each in slices]
    reach = (4.5 if design.key == "leaders" else 1.3) * theme.gap
    blocks = [block for block in outer if block.lines]
    width = max((block.width + reach for block in blocks), default=0)
    height = max((block.height + reach for block in blocks), default=0)
    radius = min(room.width / 2 - width, room.height / 2 - height) - theme.gap
    if radius < _LEAST_RADIUS * theme.zoom:
        raise Crowded("the labels leave no room for the pie")

    place = Affine2D().scale(radius, -radius).translate(*room.centre)
    edge = theme.ink if theme.outlined else theme.paper if theme.bar_width > 0.55 else None
    for each in slices:
        ring = Wedge((0, 0), 1, each.start, each.end, width=1 - design.hole if design.hole else None)
        outline = ring.get_path().transformed(place)
        sheet.shape(outline, each.colour, edge, theme.zoom * (1 if theme.outlined else 1.5))
        _write_within(sheet, each, outline, design, theme, room.centre, radius)
    if design.key == "leaders":
        _lead_out(sheet, slices, outer, theme, room.centre, radius)
    elif blocks:
        for each, block in zip(slices, outer, strict=True):
            (x, y), (dx, dy) = room.centre, each.direction
            x, y = x + dx * (radius + reach), y + dy * (radius + reach)
            along = 0.5 if abs(dx) < 0.15 else float(dx < 0)
            label = None if design.has_legend else each.label
            sheet.put(block.at(x, y, along, (1 - dy) / 2), theme.ink, label)


def _slices(content: Content, design: Design, theme: Theme) -> list[_Slice]:
    values = content.rows[0]
    shares = values / values.sum()
    edges = theme.first_angle + (-360 if theme.clockwise else 360) * np.append(0, shares.cumsum())
    slices = []
    for place, label in enumerate(content.places):
        share = f"{shares[place]:.{min(content.notation.decimals, 1)}%}"
        value = share if design.as_shares else content.notation.write(values[place])
        start, end = sorted(edges[place : place + 2])
        printed = "" if design.printed == "none" else value
        slices.append(_Slice(label, printed, theme.colours[place], start, end))
    return slices


def _outer_text(each: _Slice, design: Design, theme: Theme) -> Block:
    value = [each.value] if design.printed == "outside" and design.key != "slices" else []
    if design.key not in ("rim", "leaders"):
        return Block(value, theme.font)
    lines = Block.wrapped(each.label, theme.font, 12 * theme.font.size).lines
    if value and design.crowding != "wrap":
        form = "{} ({})" if design.angle == 90 else "{}: {}" if design.angle == 45 else "{} {}"
        return Block([*lines[:-1], form.format(lines[-1], each.value)], theme.font)
    return Block(lines + value, theme.font)


def _write_within(
    sheet: Sheet,
    each: _Slice,
    outline: Outline,
    design: Design,
    theme: Theme,
    centre: tuple[float, float],
    radius: float,
) -> None:
    named = design.key == "slices"
    lines = Block.wrapped(each.label, theme.font, radius / 2).lines if named else []
    lines += [each.value] if each.value and (named or design.printed == "middle") else []
    if not lines:
        return
    (x, y), (dx, dy) = centre, each.direction
    for share in [(1 + design.hole) / 2] if design.hole else [0.62, 0.72, 0.8]:
        texts = Block(lines, theme.small_font).at(x + dx * share * radius, y + dy * share * radius)
        if outline.contains_points(np.concatenate([text.corners for text in texts])).all():
            sheet.put(texts, ink_on(each.colour), each.label if named else None)
            return
    if named:  # A value that does not fit is left out, but every slice needs its name.
        raise Crowded("a slice cannot hold its label")


def _lead_out(
    sheet: Sheet,
    slices: list[_Slice],
    blocks: list[Block],
    theme: Theme,
    centre: tuple[float, float],
    radius: float,
) -> None:
    (x, y), bend = centre, radius + 2.5 * theme.gap
    apart = max(block.height for block in blocks) + theme.gap
    for side in (-1, 1):
        own = [(s, b) for s, b in zip(slices, blocks, strict=True) if (s.direction[0] < 0) == (side < 0)]
        levels = spread([y + each.direction[1] * bend for each, _ in own], apart)
        for (each, block), level in zip(own, levels, strict=True):
            dx, dy = each.direction
            elbow = x + side * max(abs(dx) * bend, math.sqrt(max(bend**2 - (level - y) ** 2, 0)))
            end = elbow + side * 1.5 * theme.gap
            texts = block.at(end + side * theme.gap / 2, level, float(side < 0))
            box = around(texts)
            if math.dist(centre, np.clip(centre, box[:2], box[2:])) < radius + 2:
                raise Crowded("a label runs into the pie")
            colour = each.colour if theme.round_ends else theme.faint_ink
            sheet.line([(x + dx * radius, y + dy * radius), (elbow, level), (end, level)], colour, theme.zoom)
            sheet.put(texts, theme.ink, each.label)
