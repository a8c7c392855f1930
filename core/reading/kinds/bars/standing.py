"""Which columns stand on a baseline, or hang from it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...patches import FAINT
from .blocks import Column
from .view import BarView


def standing_on(view: BarView, columns: Sequence[Column], base: int) -> list[Column]:
    standing = [part for column in columns for part in column.cut_at(base) if sign_of(view, part, base)]
    if view.surface.noisy:
        standing = [each for each in standing if each.blocks[0].hollow or is_clear(view, each)]
    if len(view.fills) > 1:
        standing += _propped(view, columns, standing, base)
    return _without_outlines(view, standing)


def sign_of(view: BarView, column: Column, base: int) -> int:
    """1 if it stands on the baseline, -1 if it hangs from it, and otherwise 0."""
    slack = view.surface.stroke
    if column.high - column.low < slack or column.width < 3:
        return 0  # It may be a piece of a line. Slivers are looked for later, where bars are due.
    if abs(column.low - base) <= slack - 1 and column.high > base:
        return 1
    return -1 if -slack - 1 <= column.high - base <= 1 and column.low < base else 0


def is_clear(view: BarView, column: Column) -> bool:
    """Whether it is more than one of the ripples that compression leaves beside an edge."""
    colours = [block.colour for block in column.blocks]
    return bool(column.area > 60 and view.surface.contrast(colours).max() > 15)


def _propped(view: BarView, columns: Sequence[Column], standing: list[Column], base: int) -> list[Column]:
    """Stacks whose first part is too patterned to be a block, and is seen only as ink beneath the rest."""
    widths = [
        each.width for each in standing if each.width > 2 * view.surface.stroke and each.high > base + 1
    ]
    found: list[Column] = []
    for column in sorted(columns, key=lambda each: each.low):
        if column.low <= base or all(abs(column.width - width) > 2 for width in widths):
            continue
        broad = (each for each in (*standing, *found) if each.width > column.width / 2)
        if any(each.left < column.right and column.left < each.right for each in broad):
            continue
        beneath = view.pixels[base : column.low, column.left : column.right : 1 + column.width // 12]
        if (view.surface.contrast(beneath) > FAINT).mean() > 0.95:
            foot = replace(column.blocks[0], low=base, high=column.low)
            found.append(replace(column, blocks=[foot, *column.blocks]))
    return found


def _without_outlines(view: BarView, columns: list[Column]) -> list[Column]:
    """Those of two narrow neighbours run together, and are nearly as wide as the bars."""
    dark = {each for each in columns if each.blocks[0].colour.max() < 70}
    widths = [each.width for each in columns if each not in dark and is_clear(view, each)]
    widest = min(view.surface.stroke + 1, 0.75 * float(np.median(widths or [0])))
    return [each for each in columns if each not in dark or each.width > widest]
