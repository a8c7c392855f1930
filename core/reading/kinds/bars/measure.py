"""Follows one bar from the baseline to its tip, and finds that to a fraction of a pixel."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...masks import Floats
from ...ocr.networks import Pixels
from ...patches import LUMA, difference, meeting, overshoot
from .blocks import Column
from .runs import Run, find_runs
from .view import BarView

_FRAY = 9
"""JPEG spreads an edge over a tile of eight pixels."""


class Segment(NamedTuple):
    colour: Floats
    end: float
    """In pixels from the baseline."""
    error: float


@dataclass(frozen=True, eq=False)
class Bar:
    left: float
    right: float
    base: int
    """The level at which its filling starts."""
    sign: int
    segments: list[Segment]
    """From the baseline outwards. Only a stack has several, and only an empty place has none."""
    hollow: bool = False

    @property
    def place(self) -> float:
        return (self.left + self.right) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def length(self) -> float:
        return self.segments[-1].end if self.segments else 0.0

    @property
    def colour(self) -> Floats:
        return self.segments[0].colour


def measure(view: BarView, column: Column, base: int, sign: int) -> Bar:
    rows, foot = view.outwards(base, sign), column.blocks[::sign][0]
    known = column.high - base if sign > 0 else base - column.low
    thick = [block for block in column.blocks[::sign] if block.high - block.low >= view.surface.stroke]
    if thick and all(block.hollow for block in thick):
        foot, known = thick[0], thick[-1].high - base if sign > 0 else base - thick[-1].low
        end = _stroke_after(rows[:, column.left : column.right], known, foot.colour, view.surface.stroke)
        return Bar(column.left, column.right, base, sign, [Segment(foot.colour, end, 0.5)], hollow=True)
    left, right = column.left, column.right
    runs = find_runs(view, base, sign, (left, right), known) or [Run(0, known, foot.colour)]
    return bar_of(view, base, sign, (left, right), runs)


def bar_of(view: BarView, base: int, sign: int, places: tuple[int, int], runs: list[Run]) -> Bar:
    (left, right), rows = places, view.outwards(base, sign)
    joints = [_joint(rows[:, left:right], run, after) for run, after in pairwise(runs)]
    return Bar(
        left, right, base, sign, [*joints, tip_of(view, rows, left, right, runs[-1].stop, runs[-1].colour)]
    )


def _joint(lane: Pixels, run: Run, after: Run) -> Segment:
    between = np.median(lane[run.stop : after.start], axis=1)
    return Segment(run.colour, run.stop + meeting(between, run.colour, after.colour), 0.4 + len(between) / 10)


def unfrayed(view: BarView, column: Column) -> Column:
    """Compression frays the edges of a patch. The true ones are where the colour has changed by half."""

    def frayed(beside: Pixels, colour: Floats) -> int:
        if not beside.size:
            return 0
        change = difference(beside.mean(axis=0), colour)
        return int(np.argmax(change >= min(change.max() / 2, 40)))

    block, blocks = max(column.blocks, key=lambda block: block.high - block.low), list(column.blocks)
    rows = view.pixels[block.low : block.high : 1 + (block.high - block.low) // 12]
    left = column.left - frayed(rows[:, : column.left][:, ::-1][:, :_FRAY], block.colour)
    right = column.right + frayed(rows[:, column.right :][:, :_FRAY], block.colour)
    lane = view.pixels[:, column.left : column.right : 1 + (right - left) // 12].swapaxes(0, 1)
    low = column.low - frayed(lane[:, : column.low][:, ::-1][:, :_FRAY], blocks[0].colour)
    high = column.high + frayed(lane[:, column.high :][:, :_FRAY], blocks[-1].colour)
    blocks[0] = replace(blocks[0], low=low)
    blocks[-1] = replace(blocks[-1], high=high)
    return Column(blocks, left, right)


def _colour_at(lane: Pixels, row: int) -> Floats:
    line = lane[min(max(row, 0), len(lane) - 1)]
    return np.asarray(np.sort(line, axis=0)[len(line) // 2], np.float64)


def tip_of(view: BarView, rows: Pixels, left: int, right: int, end: int, colour: Floats) -> Segment:
    """`end` is as far as the bar is known to go."""
    surface, lane = view.surface, rows[:, left:right]
    end = _run_on(view, rows, left, right, end, colour)
    inset = (right - left) // 5
    start = max(end - 2, 0)
    profile = np.median(lane[start : end + 2 * surface.stroke, inset : right - left - inset], axis=1)
    if len(profile) < surface.stroke + 4:
        return Segment(
            colour, end, end / 2 if end >= len(rows) else 0.6
        )  # The picture's edge may cut it off.
    inside = _colour_at(lane, end - 3) if end > 4 else colour
    if difference(inside, colour) > surface.contrast(colour) / 2 and surface.contrast(inside) < 20:
        inside = colour
    beyond = profile[surface.stroke :]
    outside = beyond[surface.contrast(beyond).argmin()]
    edge = profile[: surface.stroke + 2]
    error = 0.45 if surface.noisy else 0.3
    error += 0.4 * bool(
        inside.max() < 25
    )  # A black bar hides its outline, half of which lies beyond its tip.
    if surface.contrast(outside) > max(40, float(surface.contrast(colour)) / 2):
        # Something lies on its tip, and may hide as much again as lies between here and the ground.
        clear = surface.contrast(np.median(lane[end:, :: 1 + (right - left) // 9], axis=1)) < 20
        error = float(max(2 * surface.stroke, clear.argmax() if clear.any() else len(clear)))

    middle = rows[max(end - 1 - min(end // 2, 6), 0)]
    side = middle[max(left - surface.stroke, 0) : left + 1].astype(np.float64)
    ink = overshoot(edge, inside, outside)
    if ink.max() > 25 and overshoot(side, inside, outside).max() > 25:
        ink = np.maximum(ink - 0.2 * ink.max(), 0)
        return Segment(colour, start + 0.5 + float(ink @ np.arange(len(ink)) / ink.sum()), error + 0.15)
    behind = _behind(rows[start : start + len(edge)], left, right, outside)
    error += 0.25 * bool(difference(behind[:4], outside).max() > 25)
    cover = _cover(edge, inside, behind)
    cover[: max(end - start - 1, 0)] = 1
    return Segment(colour, start + float(np.minimum.accumulate(cover)[:5].sum()), error)


def _run_on(view: BarView, rows: Pixels, left: int, right: int, end: int, colour: Floats) -> int:
    """Goes on for as long as the colour does: round text, and under a line that is drawn over the bar."""
    tolerance = min(30.0, float(view.surface.contrast(colour)) / 3)
    columns = np.unique(np.linspace(left, right - 1, 16).astype(int))
    flanks = [max(left - 4, 0), min(right + 3, rows.shape[1] - 1)]
    while end < len(rows):
        ahead = rows[end : end + view.surface.stroke + 1, columns]
        share = (difference(ahead, colour) <= tolerance).mean(axis=1)
        if share[0] >= 0.3:
            end += 1
            continue
        # The stem of an error bar goes on beyond its cap, but can be told only from a bar with a hue.
        resumes = np.flatnonzero(share >= (0.4 if np.ptp(colour) > 40 else 0.85))
        if not len(resumes) or (difference(rows[end + resumes[0], flanks], colour) <= tolerance).all():
            break
        end += int(resumes[0]) + 1
    return end


def _behind(rows: Pixels, left: int, right: int, ground: Floats) -> Floats:
    """What each row would show without the bar. A grid line by its tip is seen beside it too."""
    flanks = rows[:, [max(left - 3, 0), min(right + 2, rows.shape[1] - 1)]].astype(np.float64)
    apart = difference(flanks, ground)
    if apart.min(axis=0).max() > 3:
        return np.tile(ground, (len(rows), 1))  # It has neighbours.
    return np.where((apart.min(axis=1) > 8)[:, None], flanks.mean(axis=1), ground)


def _cover(profile: Floats, inside: Floats, behind: Floats) -> Floats:
    """How much of each pixel the bar covers. Compression keeps brightness sharper than hue."""
    towards = inside - behind
    weights = LUMA if np.abs(towards @ LUMA).min() > 30 else towards
    whole, part = (towards * weights).sum(axis=1), ((profile - behind) * weights).sum(axis=1)
    return np.asarray(np.clip(part / np.where(np.abs(whole) < 1, 1, whole), 0, 1))


def _stroke_after(lane: Pixels, end: int, ground: Floats, stroke: int) -> float:
    ink = difference(np.median(lane[end : end + stroke], axis=1), ground)
    return end + 0.5 + float(ink @ np.arange(len(ink)) / max(ink.sum(), 1))
