"""Cuts a disc into slices where its colour changes."""

from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from ...masks import Floats
from ...patches import Surface, difference, meeting
from ...table import Estimate
from .disc import Disc
from .ring import ANGLES, STEP, Fill, Ring, find_fills, lookup, once_round, without_borders

_MOST_SLICES = 60


@dataclass(frozen=True, eq=False)
class Slice:
    start: float
    span: float
    """In degrees."""
    colour: Floats
    share: Estimate
    sliver: bool = False
    """Too thin to show its own colour."""

    @property
    def middle(self) -> float:
        return (self.start + self.span / 2) % 360


@dataclass(frozen=True)
class Cut:
    slices: list[Slice]
    """Clockwise, from the top."""
    even: float
    """The share of the disc that has the colour of its slice, text aside."""
    exploded: bool


def cut(surface: Surface, disc: Disc) -> Cut | None:
    inner = max(disc.hole + 0.03, 0.5 if disc.rim > 0.9 else 0.55)
    reaches = np.linspace(min(inner, 0.92), 0.96 if disc.rim > 0.9 else max(0.88, inner), 21)
    ring = Ring.of(surface, disc, reaches)
    fills = find_fills(surface, ring)
    blank = [fill for fill in fills if surface.is_ground(fill.colour)]
    gaps = [fill.width / ring.pixel for fill in blank if fill.width < ANGLES / 12]
    # Borders are all of one width, as the gaps between slices that are drawn out are not.
    uneven = len(gaps) > 2 and np.median(gaps) > surface.stroke and np.ptp(gaps) > 2
    # A label may overhang the rim too, but a slice that is drawn out has a gap or a shadow on each side.
    drawn_out = disc.overhang > 0.03 and (blank or sum(fill.is_dull for fill in fills) > 1)
    exploded = bool(drawn_out or uneven or (gaps and disc.rim < 0.9 and max(gaps) > 2))
    fills = without_borders(surface, fills, ring.pixel, exploded)
    if not 2 <= len(fills) <= _MOST_SLICES:
        return None
    slices = _slices(surface, ring, fills, disc, exploded)
    slices = _by_area(surface, disc, slices, reaches) if exploded else _without_opening(surface, slices)
    within = np.concatenate([np.arange(fill.start, fill.stop) % ANGLES for fill in fills])
    even = float(ring.agreement[within].mean()) * min(len(within) / (0.7 * ANGLES), 1)
    return Cut(sorted(slices, key=lambda each: (each.start + 1.5) % 360), even, exploded)


def _without_opening(surface: Surface, slices: list[Slice]) -> list[Slice]:
    """Half a doughnut is open at the bottom, and its slices share what is left."""
    for opening in slices:
        if surface.is_ground(opening.colour) and opening.span > 60 and abs(opening.middle - 180) < 2:
            rest = 1 - opening.share.value
            return [
                replace(each, share=Estimate(each.share.value / rest, each.share.error / rest))
                for each in slices
                if each is not opening
            ]
    return slices


def _slices(surface: Surface, ring: Ring, fills: list[Fill], disc: Disc, exploded: bool) -> list[Slice]:
    """Neighbours meet in the middle of what is between them, unless that is wide enough to hold a sliver."""
    following = [*fills[1:], once_round(fills[0])]
    gaps = np.array([after.start - fill.stop for fill, after in zip(fills, following, strict=True)])
    usual = float(np.percentile(gaps, 40))
    stops, starts, slivers = [], [], []
    # The centre is known to a few tenths of a pixel, and so is each edge.
    error = 0.0002 + float((0.4 + 0.4 * surface.noisy + 3 * (1 - disc.rim)) * ring.pixel / ANGLES)
    if np.ptp(disc.radii) > 0.03 * disc.radius or _has_shadow(surface, ring, disc):
        error += 0.004
    for fill, after, gap in zip(fills, following, gaps.tolist(), strict=True):
        between = ring.colours[np.arange(fill.stop, after.start + 1) % ANGLES]
        if (
            not exploded
            and gap - usual > 1.3 * ring.pixel
            and (not surface.noisy or _is_foreign(between, fill.colour, after.colour))
        ):
            stop, start = fill.stop + usual / 2, after.start - usual / 2
            share = Estimate((start - stop) / ANGLES, 2 * error)
            colour = between[len(between) // 2]
            slivers.append(Slice(stop * STEP % 360, share.value * 360, colour, share, sliver=True))
        elif usual > (9 if surface.noisy else 4) * ring.pixel:
            stop = start = fill.stop + gap / 2  # Beside a pale slice, a wide border would pass for a blend.
        else:
            stop = start = fill.stop + meeting(between[:-1], fill.colour, after.colour)
        stops.append(stop)
        starts.append(start)
    starts = [starts[-1] - ANGLES, *starts[:-1]]
    excess = np.maximum(gaps - usual, 0) / ANGLES / 5
    blurs = np.maximum(excess, np.roll(excess, 1))
    slices = []
    for fill, start, stop, blur in zip(fills, starts, stops, blurs.tolist(), strict=True):
        share = Estimate((stop - start) / ANGLES, error + blur)
        slices.append(Slice(start * STEP % 360, (stop - start) * STEP, fill.colour, share))
    return slivers + slices


def _by_area(surface: Surface, disc: Disc, slices: list[Slice], reaches: Floats) -> list[Slice]:
    """A slice that is drawn out looks narrower from the centre than it is, but keeps its area."""
    patches = surface.patches[surface.tolerances[1]][:150]
    areas = []
    for each in slices:
        angles = each.middle + each.span * np.array([-0.3, 0, 0.3])
        points = disc.point(angles, reaches[:, None]).reshape(-1, 2)
        area = 0.0
        for patch in patches:
            if (
                difference(patch.colour, each.colour) < 25
                and lookup(np.pad(patch.mask, 1), points - (patch.left - 1, patch.top - 1)).any()
            ):
                contours = cv2.findContours(
                    patch.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
                )[0]
                # The outline runs through the last even pixels, about one short of the true edge.
                area += sum(
                    cv2.contourArea(line) + cv2.arcLength(cv2.convexHull(line), True) for line in contours
                )
        areas.append(area)
    shares = np.array(areas) / max(sum(areas), 1)
    spans = np.array([each.span for each in slices]) / 360
    if np.abs(shares - spans).max() > 0.06 or min(areas) == 0:
        error = 0.008 if disc.rim > 0.9 else 0.03
        return [replace(each, share=Estimate(each.span / 360, error)) for each in slices]
    return [
        replace(each, share=Estimate(share, 0.003 + 0.004 * surface.noisy))
        for each, share in zip(slices, shares.tolist(), strict=True)
    ]


def _is_foreign(between: Floats, first: Floats, second: Floats) -> bool:
    """Whether a hue shows between two fills that no blend of them with a black or white border would give."""

    def hue(colours: Floats) -> Floats:
        return np.asarray(colours - colours.mean(axis=-1, keepdims=True))

    shares = [pair for pair in product(np.linspace(0, 1, 9), repeat=2) if sum(pair) <= 1]
    blends = np.array(shares) @ hue(np.array([first, second]))
    return bool(difference(hue(between)[:, None], blends).min(axis=1).max() > 28)


def _has_shadow(surface: Surface, ring: Ring, disc: Disc) -> bool:
    """Whether one side of the rim lacks its slices' colours, so that the circle was fitted off centre."""
    rim = disc.unrolled(surface, np.array([1 - 2 / disc.radius]), ANGLES)[0]
    return bool(0.15 < (difference(rim, ring.colours) > 60).mean() < 0.6)
