"""A wing: the bars of one width that stand on one baseline, or hang from it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...masks import Floats
from ...patches import FAINT, difference
from .blocks import Column
from .measure import Bar, measure
from .standing import sign_of, standing_on
from .view import BarView

MOST_BARS = 400


def _salience(view: BarView, column: Column) -> float:
    lengths = [block.high - block.low for block in column.blocks]
    contrast = float(
        np.average(view.surface.contrast([block.colour for block in column.blocks]), weights=lengths)
    )
    return float(np.sqrt(column.area)) * min(max(contrast / (2 * FAINT), 0.1), 1)


def baselines(view: BarView, columns: Sequence[Column]) -> Iterator[int]:
    """The level that most stands on, the one that most hangs from, and one from which more go both ways."""
    if not columns:
        return
    weights = [_salience(view, column) for column in columns]
    lows, highs = (
        _commonest(np.array(ends), weights) for ends in zip(*((c.low, c.high) for c in columns), strict=True)
    )
    joints = [
        (upper.low, weight)
        for column, weight in zip(columns, weights, strict=True)
        for lower, upper in pairwise(
            each for each in column.blocks if each.high - each.low > 2 and not each.hollow
        )
        if difference(lower.colour, upper.colour) > 2 * view.surface.alike
    ]
    found = [lows, highs]
    if len(joints) > 1:
        middle = _commonest(np.array([level for level, _ in joints]), [weight for _, weight in joints])
        found = [middle, *found] if middle[1] > 1.15 * max(lows[1], highs[1]) else found
    seen: list[int] = []
    for base, _ in found:
        if all(abs(base - other) > view.surface.stroke + 1 for other in seen):
            seen.append(base)
            yield base


def _commonest(levels: Floats, weights: Sequence[float]) -> tuple[int, float]:
    support = np.exp(-0.5 * ((levels[:, None] - levels) / 1.5) ** 2) @ np.array(weights)
    return int(levels[support.argmax()]), float(support.max())


def wings_on(view: BarView, columns: Sequence[Column], base: int) -> list[list[Bar]]:
    """Two if bars go both ways from the same places, or lie on one another. Otherwise one or none."""
    standing = standing_on(view, columns, base)
    if not 0 < len(standing) <= MOST_BARS:
        return []
    standing.sort(key=lambda each: each.left)
    rising, hanging = ([each for each in standing if sign_of(view, each, base) == sign] for sign in (1, -1))
    two_sided = any(
        abs(one.left - other.left) + abs(one.right - other.right) < 5 for one in rising for other in hanging
    )
    # The axis between the two sides belongs to neither.
    foot = int(np.median([each.high for each in hanging])) if two_sided else base
    bars = _rejoined(view, base, [measure(view, each, base, 1) for each in rising])
    bars += _rejoined(view, foot, [measure(view, each, foot, -1) for each in hanging])
    if overlaid := _overlaid(view, bars):
        return overlaid
    bars = _of_one_width(view, bars)
    sides = [_apart([bar for bar in bars if bar.sign == sign and not bar.hollow]) for sign in (-1, 1)]
    if any(in_line(one, other) for one in sides[0] for other in sides[1]):
        return sides
    return [_apart(bars)] if bars else []


def in_line(one: Bar, other: Bar) -> bool:
    return abs(one.place - other.place) < 2 + 0.2 * one.width


def _overlaid(view: BarView, bars: list[Bar]) -> list[list[Bar]]:
    """The broad bars and the narrow ones, where each narrow one leaves two equal strips of a broad one."""
    broad, narrow, alike = [], [], view.surface.alike
    for left, middle, right in zip(bars, bars[1:], bars[2:], strict=False):
        touching = max(middle.left - left.right, right.left - middle.right) < view.surface.stroke
        twins = abs(left.length - right.length) < 2 and abs(left.width - right.width) < 3
        if (
            touching
            and twins
            and difference(left.colour, right.colour) < alike < difference(left.colour, middle.colour)
        ):
            broad.append(replace(left, right=right.right))
            narrow.append(replace(middle, segments=middle.segments[:1]))
    return [broad, narrow] if len(broad) > 1 and 0.8 * len(bars) < 3 * len(broad) <= len(bars) else []


def _of_one_width(view: BarView, bars: list[Bar]) -> list[Bar]:
    widths = np.array([bar.width for bar in bars])
    contrast = np.clip(view.surface.contrast([bar.colour for bar in bars]) / (2 * FAINT), 0.1, 1)
    weights = np.sqrt(widths * [max(bar.length, 0) for bar in bars]) * contrast
    slack = np.minimum(2 + view.surface.noisy * 3 + 0.06 * widths, 0.45 * widths)
    fits = np.abs(widths[:, None] - widths) <= slack[:, None]
    for index in np.flatnonzero(widths > 1.8 * widths.min()):
        if widths.min() > 10 and _parts(bars[index], bars, widths.min()):
            weights[index] = 0
    usual = int((fits @ weights).argmax())
    kept = [
        part
        for bar, fit in zip(bars, fits[usual], strict=True)
        for part in ([bar] if fit else _parts(bar, bars, widths[usual]))
    ]
    hollow = [bar.length for bar in kept if bar.hollow]
    if hollow and np.ptp(hollow) < 2.5 and (len(hollow) > 1 or len(kept) == 1):
        kept = [bar for bar in kept if not bar.hollow]  # The cells of a dark grid, or a frame.
    return kept


def _parts(bar: Bar, bars: Sequence[Bar], width: float) -> list[Bar]:
    """Among touching bars of one colour, equal neighbours look like one that is several times as wide."""
    count = round(bar.width / width)
    beside = (other for other in bars if min(abs(other.left - bar.right), abs(bar.left - other.right)) < 2)
    if (
        count < 2
        or abs(bar.width - count * width) > 3
        or not any(difference(other.colour, bar.colour) < 2 for other in beside)
    ):
        return []
    edges = np.linspace(bar.left, bar.right, count + 1).tolist()
    return [replace(bar, left=left, right=right) for left, right in pairwise(edges)]


def _apart(bars: Sequence[Bar]) -> list[Bar]:
    """Of two in one place, the longer. The other is left unexplained."""
    kept: list[Bar] = []
    for bar in sorted(bars, key=lambda bar: bar.left):
        if not kept or bar.left > kept[-1].right - 2:
            kept.append(bar)
        elif bar.length > kept[-1].length:
            kept[-1] = bar
    return kept


def _rejoined(view: BarView, base: int, bars: Sequence[Bar]) -> list[Bar]:
    """Mends the bars that a grid line splits from end to end."""
    whole: list[Bar] = []
    for bar in bars:
        if whole and _are_halves(view, base, whole[-1], bar):
            whole[-1] = replace(whole[-1], right=bar.right)
        else:
            whole.append(bar)
    return whole


def _are_halves(view: BarView, base: int, first: Bar, second: Bar) -> bool:
    """Equal neighbours look the same, but the gap between them does not go on as a line beyond their tips."""
    if not (
        0 <= second.left - first.right <= view.surface.stroke + 2 * view.surface.noisy
        and abs(first.sign * first.length - second.sign * second.length) < 2
        and difference(first.colour, second.colour) <= 2 * view.surface.alike
    ):
        return False
    start, left, right = int(first.length) + 3, int(first.right) - 1, int(second.left) + 1
    beyond = view.outwards(base, first.sign)[start : start + 60]
    if len(beyond) < 4 or left < 2:
        return False
    flanks = beyond[:, [left - 2, min(right + 1, beyond.shape[1] - 1)]]
    ruled = difference(beyond[:, left:right, None], flanks[:, None]).min(axis=2).max(axis=1) > 5
    return bool(max(ruled[:8].mean(), ruled.mean()) > 0.6)
