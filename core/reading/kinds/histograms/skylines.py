"""The height of each series of a histogram in each column of pixels, whether it is filled or outlined."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from ...legend import LegendEntry
from ...masks import Floats, Mask, closed, grown, numbered, opened
from ...ocr.networks import Pixels
from ...patches import difference, meeting
from ...plots import PlotInk
from ...plots.colours import FAINT, Levels, common_colours, contrast, toned

_ALIKE = 16
_MOST_FILLINGS = 8


@dataclass(frozen=True, eq=False)
class Skyline:
    colour: Floats
    heights: Floats
    """In pixels above the baseline."""
    uncertain: Mask
    """Where it stands on another series, or behind it: a stack and an opaque overlay look the same."""


def find_skylines(ink: PlotInk, baseline: float, entries: list[LegendEntry]) -> list[Skyline]:
    """`baseline` is a row of the ink."""
    rows = int(baseline)
    pixels, strength = np.ascontiguousarray(ink.pixels[:rows][::-1]), ink.strength[:rows][::-1]
    solid = opened(strength > FAINT, ink.stroke + 2, 3) & opened(strength > FAINT, 3, ink.stroke + 2)
    is_filled = solid.sum() > 0.4 * (strength > FAINT).sum()
    found = _filled(ink, pixels, strength, entries) if is_filled else _outlined(ink, pixels, strength)
    return [
        Skyline(s.colour, np.where(s.heights > 0, s.heights + baseline - rows, 0), s.uncertain) for s in found
    ]


def _filled(ink: PlotInk, pixels: Pixels, strength: Levels, entries: list[LegendEntry]) -> list[Skyline]:
    """Rows run upwards. Where translucent series overlap, their blend lies beneath whichever is higher."""
    inked, tones = strength > FAINT, toned(pixels)
    even = opened(inked, 2 * ink.stroke, 1) & (contrast(tones, np.roll(tones, 2, axis=0)) < 7)
    even &= opened(contrast(tones, np.roll(tones, 1, axis=1)) < 7, 2 * ink.stroke, 1)
    colours = common_colours(pixels[even], _ALIKE, 0.015, _MOST_FILLINGS)
    if not len(colours):
        return []
    # JPEG gives a filling a narrow fringe of another colour.
    bodies = [opened(contrast(pixels, colour) < _ALIKE, 2 * ink.stroke, 4).sum() for colour in colours[1:]]
    colours = colours[np.r_[np.inf, bodies] > 0.012 * even.sum()]
    known = toned(np.vstack([colours, ink.ground])[None].astype(np.uint8))[0]
    apart = np.stack([contrast(tones, tone) for tone in known])
    owners = np.where(apart.min(axis=0) < 1.5 * _ALIKE, apart.argmin(axis=0), -1)
    owners[owners == len(colours)] = -1
    beneath = _beneath(owners, len(colours), ink.stroke)
    listed = np.array(
        [any(difference(colour, entry.colour) < 1.5 * _ALIKE for entry in entries) for colour in colours]
    )
    unrelated = ~(beneath | beneath.T | np.eye(len(colours), dtype=np.bool_))
    blends = ((beneath @ unrelated) & beneath).any(axis=1) & ~listed
    if not blends.any() and listed.sum() < 2 and not (listed.any() and beneath.any()):
        # These colours only shade the bins, or pick some out.
        own = opened(inked, 3, 2) if len(colours) > 2 else owners >= 0
        return [
            Skyline(
                colours[0], _tops(_votes(own, ~inked), pixels, ink.stroke), np.zeros(own.shape[1], np.bool_)
            )
        ]
    skylines = []
    for pure in np.flatnonzero(~blends):
        under = np.flatnonzero(beneath[:, pure])
        mixed = [each for each in under if blends[each] or (listed[pure] and not listed[each])]
        opaque = np.isin(owners, np.setdiff1d(under, mixed))
        votes = _votes(np.isin(owners, [pure, *mixed]), ~inked | np.isin(owners, np.flatnonzero(~blends)))
        heights = _tops(votes * ~opaque, pixels, ink.stroke)
        # Between its outlines, a low bar of one series may have the colour of a blend.
        runs = numbered(closed(heights[None] > 0, 1, 2 * ink.stroke + 1))[0][0]
        heights *= np.isin(runs, runs[(heights > 3 * ink.stroke) | opened(owners == pure, 3, 5).any(axis=0)])
        # The blend of three is too like that of the upper two.
        murky = np.isin(owners, [each for each in mixed if beneath[each, ~blends].sum() > 2])
        uncertain = (opaque | murky).sum(axis=0) > ink.stroke
        skylines.append(Skyline(colours[pure], heights * ~uncertain, uncertain))
    return skylines


def _beneath(owners: NDArray[np.intp], count: int, stroke: int) -> Mask:
    """Whether one colour lies beneath another, directly or by way of a third."""
    bodies = np.stack([opened(owners == each, stroke + 1, 2) for each in range(count)])
    sizes = bodies.sum(axis=1)
    middles = (bodies * np.arange(len(owners))[:, None]).sum(axis=1) / np.maximum(sizes, 1)
    lower = ((sizes[:, None] > 0) & (sizes > 0) & (middles[:, None] < middles)).sum(axis=2)
    beneath = lower > 3 + 3 * lower.T
    for _ in range(2):
        beneath |= beneath @ beneath
    return np.asarray(beneath)


def _votes(own: Mask, absent: Mask) -> Floats:
    """For each pixel being within a series. Outlines, curves and grids hardly count."""
    # The soft side of an outline may have the colour of the filling.
    is_wide = np.roll(own, 1, axis=1) | np.roll(own, -1, axis=1)
    votes = np.where(own & is_wide, 1, np.where(absent, -1, -0.15))
    votes[:2] = votes[:2].clip(0)  # The axis covered these.
    return votes


def _tops(votes: Floats, pixels: Pixels, stroke: int) -> Floats:
    """The height in each column that has the most votes beneath it."""
    tops = np.cumsum(np.pad(votes, ((1, 0), (0, 0))), axis=0).argmax(axis=0)
    heights = tops.astype(np.float64)
    padded = np.pad(pixels, ((0, stroke + 2), (0, 0), (0, 0)), "edge")
    for start, end in pairwise(np.flatnonzero(np.diff(tops, prepend=-1, append=-1)).tolist()):
        if (top := tops[start]) > 3:  # The edge is amid an outline, or where the colour has half changed.
            inside, *edge, outside = padded[top - 3 : top + stroke + 2, start:end].mean(axis=1)
            heights[start:end] = top - 2 + meeting(np.array(edge), inside, outside)
    if (tall := tops > 3).any():  # Low bars have the same outline, and too little inside to show it.
        heights[(tops > 0) & ~tall] += np.median((heights - tops)[tall]).clip(0)
    return np.asarray(heights)


def _outlined(ink: PlotInk, pixels: Pixels, strength: Levels) -> list[Skyline]:
    """Rows run upwards. Unlike a curve's crest, a bin's top is between uprights, or over no level stroke."""
    heart = cv2.dilate(strength, np.ones((3, 3), np.uint8))
    inked = (strength > 2 * FAINT) & (strength > 0.45 * heart)
    upright = opened(inked, 2 * ink.stroke + 1, 1)
    level = opened(inked, 1, ink.stroke + 2)
    level[:2] = False
    numbers, measures = numbered(level)
    crossed = level.any(axis=0)  # Here a top may be lost in a curve, or beneath that of another series.
    is_top = [False] + [
        grown(upright[top : top + height, left : left + width], 2)[:, [0, -1]].any(axis=0).all()
        or (height <= ink.stroke and level[:top, left : left + width].any(axis=0).mean() < 0.5)
        for left, top, width, height, _ in measures[1:].tolist()
    ]
    level = np.array(is_top)[numbers] & ~upright
    # A thin stroke is a blend of its colour with the ground, which changes only its length.
    changes = (pixels[level] - ink.ground) / np.maximum(strength[level], 1)[:, None] * 200
    hues = common_colours(changes, 45, 0.1, 4)
    owners = np.full(level.shape, -1)
    if len(hues):
        owners[level] = difference(changes[:, None], hues).argmin(axis=1)
    skylines = []
    for index in range(len(hues)):
        own = owners == index
        rows = np.arange(len(own))[:, None] + 0.5
        stroke = own & (rows > np.where(own, rows, 0).max(axis=0) - ink.stroke)
        weights = np.where(stroke, strength, 0)
        heights = (weights * rows).sum(axis=0) / np.maximum(weights.sum(axis=0), 1)
        colour = np.median(pixels[own & (strength >= np.percentile(strength[own], 70))], axis=0)
        within = np.maximum.accumulate(heights > 0) & np.maximum.accumulate(heights[::-1] > 0)[::-1]
        lost = crossed & within & (heights == 0)
        if lost.sum() < (heights > 0).sum():  # A curve is level only here and there.
            skylines.append(Skyline(colour, heights, lost))
    return skylines
