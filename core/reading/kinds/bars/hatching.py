"""Paints over the hatches and error bars on coloured bars, so that each is one flat patch again."""

import cv2
import numpy as np

from ...masks import Floats, Mask, closed, grown, numbered, opened
from ...ocr.networks import Pixels
from ...patches import FAINT, LUMA, Surface, difference

_MOST_COLOURS = 14


def without_hatches(surface: Surface) -> Pixels:
    pixels = surface.pixels.copy()
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    tolerance = 24 if surface.noisy else 10
    for colour in _fills(surface, tolerance):
        near = min(tolerance, float(surface.contrast(colour)) / 2)
        whole = cv2.inRange(surface.pixels, colour - near, colour + near)
        whole[surface.page.text_mask] = 0
        left, top, width, height = cv2.boundingRect(whole)
        if min(width, height) <= surface.stroke:
            continue
        window = np.s_[top : top + height, left : left + width]
        fill = whole[window] > 0
        if np.ptp(colour) < 25:
            # The soft edges of black hatches on white are grey too, but make no patch.
            fill &= grown(opened(fill, 2, 2), 1)
        # Dots and stars are wider than lines. A light line can only be told from a gap by its slant.
        dark = _bridged(fill, 2 * surface.stroke + 3) & (grey[window] < colour @ LUMA + near)
        _paint(pixels[window], colour, fill, dark | fill, surface.stroke, any_way=True)
        _paint(
            pixels[window], colour, fill, _bridged(fill, surface.stroke | 1), surface.stroke, any_way=False
        )
    return pixels


def _fills(surface: Surface, tolerance: int) -> list[Floats]:
    """The commonest flat colours but the ground's."""
    sample = surface.pixels[:-1:3, :-1:3].astype(np.int32)
    steps = np.abs(sample - surface.pixels[1::3, 1::3]).sum(axis=2)
    flat = sample[(steps <= tolerance) & (difference(sample, surface.page.background) > FAINT / 2)]
    codes = (flat // 8) @ (1024, 32, 1)
    counts = np.bincount(codes, minlength=1)
    fills: list[Floats] = []
    for code in np.argsort(-counts)[: 4 * _MOST_COLOURS]:
        if counts[code] < 25 or len(fills) == _MOST_COLOURS:
            break
        colour = np.median(flat[codes == code], axis=0)
        new = all(difference(colour, other) > tolerance for other in fills)
        if new and surface.contrast(colour) > FAINT / 2 and colour.max() > 30:
            fills.append(colour)
    return fills


def _bridged(fill: Mask, gap: int) -> Mask:
    return closed(np.pad(fill, gap), gap, gap)[gap:-gap, gap:-gap]


def _paint(pixels: Pixels, colour: Floats, fill: Mask, bridged: Mask, stroke: int, any_way: bool) -> None:
    """Pieces are of one bar if their edges are slanted or, `any_way`, if together they make a rectangle."""
    if np.count_nonzero(bridged) < 1.003 * np.count_nonzero(fill):
        return
    numbers, measures = numbered(bridged)
    large = np.flatnonzero(measures[:, 2:4].min(axis=1) > stroke)
    for number in large[large > 0][:400]:
        left, top, width, height, _ = measures[number].tolist()
        window = np.s_[top : top + height, left : left + width]
        blob = numbers[window] == number
        own = fill[window] & blob
        # A word that was not read is as fine and as dense, but narrow and grey.
        wordlike = min(width, height) < 5 * stroke and np.ptp(colour) < 25
        if wordlike or not 0.25 < own.sum() / blob.sum() < 0.995:
            continue
        pieces = cv2.connectedComponentsWithStats(own.view(np.uint8), connectivity=4)[2][1:]
        pieces = pieces[pieces[:, 4] > 5]
        slanted = (pieces[:, 4] < 0.75 * pieces[:, 2] * pieces[:, 3]) & (pieces[:, 2:4].min(axis=1) > 3)
        hatched = slanted.sum() >= max(3, 0.5 * len(pieces))
        # Two pieces may be two bars, with the axis or an outline between them.
        if (hatched or (any_way and (len(pieces) != 2 or slanted.any()))) and _is_rectangle(
            blob, stroke, stroke if len(pieces) > 5 else 2
        ):
            pixels[window][~own] = colour
        elif hatched and min(width, height) > 3 * stroke:
            pixels[window][blob & ~own] = colour


def _is_rectangle(blob: Mask, stroke: int, depth: int) -> bool:
    """A line that ends in a corner takes a little off it, and rings that graze a side fray it to a depth."""
    sides = [each.any(axis=0) for turned in (blob, blob.T) for each in (turned[:depth], turned[-depth:])]
    return blob.mean() > 0.8 and all((~side).sum() <= max(stroke + 1, 0.2 * side.size) for side in sides)
