"""Rectangles of one colour, and the columns that they form where grid lines or other series cut a bar."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ....charts.geometry import Rectangle
from ...masks import Floats, Mask, numbered, opened
from ...patches import Patch, difference
from .view import BarView

_OUTLINE = 70
"""The least contrast of a line that makes a bar of nothing but the ground within it."""
_BLACK = 90


@dataclass(frozen=True, eq=False)
class BarBlock:
    left: int
    right: int
    low: int
    high: int
    colour: Floats
    hollow: bool = False


@dataclass(frozen=True, eq=False)
class Column:
    blocks: list[BarBlock]
    """By rising level."""
    left: int
    right: int

    @property
    def low(self) -> int:
        return self.blocks[0].low

    @property
    def high(self) -> int:
        return self.blocks[-1].high

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def area(self) -> int:
        return self.width * (self.high - self.low)

    def cut_at(self, level: int) -> list["Column"]:
        """In two, if one of its blocks ends there and the next begins."""
        at = next((at for at, block in enumerate(self.blocks) if at and abs(block.low - level) <= 2), 0)
        return [replace(self, blocks=blocks) for blocks in (self.blocks[:at], self.blocks[at:]) if blocks]


def find_columns(view: BarView, patches: Sequence[Patch], legend: Sequence[Rectangle]) -> list[Column]:
    """Leaves out what lies within a text or one of the legend's samples."""
    taken = np.array([box.grown(2) for box in (*view.texts, *legend)]).reshape(-1, 4)
    blocks: list[BarBlock] = []
    for patch in patches:
        within = (taken[:, :2] <= (patch.left, patch.top)) & (taken[:, 2:] >= (patch.right, patch.bottom))
        if not within.all(axis=1).any():
            blocks += [block for piece in _without_lines(view, patch) for block in _blocks(view, piece)]
    chains: list[list[BarBlock]] = []
    by_left: dict[int, list[list[BarBlock]]] = {}
    for block in sorted(blocks, key=lambda block: block.low):
        near = (chain for left in range(block.left - 3, block.left + 4) for chain in by_left.get(left, []))
        chain = next((chain for chain in near if _continues(view, chain[-1], block)), None)
        if chain is None:
            chains.append(chain := [])
            by_left.setdefault(block.left, []).append(chain)
        chain.append(block)
    longest = [max(chain, key=lambda block: block.high - block.low) for chain in chains]
    return [Column(chain, block.left, block.right) for chain, block in zip(chains, longest, strict=True)]


def _without_lines(view: BarView, patch: Patch) -> list[Patch]:
    """Dark bars run together with the axis, the frame and their error bars."""
    if view.surface.is_ground(patch.colour) or patch.colour.max() > 140:
        return [patch]
    solid, side = patch.mask | view.surface.page.text_mask[patch.window], view.surface.stroke | 1
    if solid.mean() > 0.95 or min(solid.shape) <= 2 * side:
        return [patch]
    numbers, measures = numbered(opened(np.pad(solid, 1), side, side)[1:-1, 1:-1])
    return [
        Patch(
            patch.left + left,
            patch.top + top,
            numbers[top : top + height, left : left + width] == n,
            patch.colour,
        )
        for n, (left, top, width, height, _) in enumerate(measures.tolist())
        if n
    ]


def _blocks(view: BarView, patch: Patch) -> Iterator[BarBlock]:
    mask: Mask = view.turned(patch.mask)
    box = Rectangle(patch.left, patch.top, patch.right, patch.bottom)
    (left, right), (low, high) = map(int, view.places(box)), map(int, view.levels(box))
    if view.surface.is_ground(patch.colour):
        block = BarBlock(left, right, low, high, patch.colour, hollow=True)
        framing = mask.size > 0.25 * view.pixels[..., 0].size
        if min(mask.shape) >= 4 and not framing and mask.mean() > 0.75 and _is_outlined(view, block):
            yield block
        return
    lows, highs = mask.argmax(axis=0), len(mask) - mask[::-1].argmax(axis=0)
    if steps := _steps(lows, highs):
        for start, stop in steps:
            middle = (start + stop) // 2
            levels = low + int(lows[middle]), low + int(highs[middle])
            yield BarBlock(left + start, left + stop, *levels, patch.colour)
    elif mask.mean() > 0.25 and _is_oblong(mask, float((highs - lows).sum())):
        yield BarBlock(left, right, low, high, patch.colour)


def _is_oblong(mask: Mask, spanned: float) -> bool:
    """Allows for round corners, for text within, and for one end cut aslant by a line that crosses it."""
    if spanned >= 0.86 * mask.size:
        return True
    sides = mask[:, :2].any(axis=1).mean(), mask[:, -2:].any(axis=1).mean()
    ends = mask[:2].any(axis=0).mean(), mask[-2:].any(axis=0).mean()
    return bool(spanned > 0.6 * mask.size and max(sides) > 0.9 and min(sides) > 0.4 and max(ends) > 0.9)


def _steps(lows: Floats, highs: Floats) -> list[tuple[int, int]]:
    """Where touching bars of one colour have run together, the places of each. Otherwise nothing."""
    if len(lows) < 12:
        return []
    jumps = np.flatnonzero((np.diff(lows) != 0) | (np.diff(highs) != 0)) + 1
    steps = [(start, stop) for start, stop in pairwise([0, *jumps.tolist(), len(lows)]) if stop - start >= 4]
    widths = np.array([stop - start for start, stop in steps])
    if len(steps) < 2 or widths.sum() < 0.8 * len(lows):
        return []
    if (
        len(steps) == 3
        and abs(widths[0] - widths[2]) <= 2
        and lows[len(lows) // 2] > max(lows[2], lows[-3]) + 2
    ):
        return steps  # A narrower bar lies on it.
    # A number or an error bar at the tip of one bar leaves steps too, but of no common width.
    unit = widths[widths > 0.3 * np.median(widths)].min()
    multiples = np.abs(widths - np.round(widths / unit) * unit) <= 2
    even = multiples.mean() >= 0.7 and np.median(widths) < 2.2 * unit
    lengths = np.array([highs[start] - lows[start] for start, _ in steps])
    notched = len(steps) == 3 and lengths[0] == lengths[2] > lengths[1] > lengths[0] - 20
    return steps if even and not notched and np.ptp(lengths) > 3 else []


def _is_outlined(view: BarView, block: BarBlock) -> bool:
    """Whether thin, strong lines run down both its sides and close both its ends."""
    reach, (height, width) = view.surface.stroke + 1, view.pixels.shape[:2]
    if min(block.left, block.low, width - block.right, height - block.high) < reach:
        return False
    rows = slice(block.low, block.high, 1 + (block.high - block.low) // 5)
    middle = (3 * block.left + block.right) // 4
    faintest = _OUTLINE / 3
    for side in (slice(block.left - reach, block.left), slice(block.right, block.right + reach)):
        across = np.median(difference(view.pixels[rows, side], block.colour), axis=0)
        if across.max() < _OUTLINE:
            return False
        if (across > _OUTLINE / 2).sum() >= reach - 1:
            # Beside a filled bar, only black lines show that this is no mere gap.
            faintest = 1.5 * _OUTLINE
            if np.median(view.pixels[rows, side].max(axis=2), axis=0).min() > _BLACK:
                return False
    ends = (slice(block.low - reach, block.low + 1), slice(block.high - 1, block.high + reach))
    return all(difference(view.pixels[end, middle], block.colour).max() > faintest for end in ends)


def _continues(view: BarView, lower: BarBlock, upper: BarBlock) -> bool:
    slack = min(3, 1 + (upper.right - upper.left) // 10)
    if max(abs(lower.left - upper.left), abs(lower.right - upper.right)) > slack:
        return False
    if upper.low - lower.high <= 2 * view.surface.stroke:
        return upper.high > lower.high
    # A number that is as wide as its bar cuts it in two.
    between = view.box((upper.left, upper.right), (lower.high, upper.low))
    wide = [box for box in view.texts if np.ptp(view.places(box)) > 0.7 * (upper.right - upper.left) - 2]
    cuts = (view.levels(box.grown(view.surface.stroke + 2)) for box in wide if box.touches(between))
    return any(low < lower.high and upper.low < high for low, high in cuts)
