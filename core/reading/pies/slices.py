"""Cuts a disc into slices where its colour changes."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from ..patches import Floats, Surface, difference
from ..table import Estimate
from .disc import Disc

_ANGLES = 2160
_STEP = 360 / _ANGLES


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


class _Fill(NamedTuple):
    """A run of one colour round the ring. It may stop past the end of the ring."""

    start: int
    stop: int
    colour: Floats


def cut(surface: Surface, disc: Disc) -> Cut | None:
    inner = max(disc.hole + 0.03, 0.5 if disc.rim > 0.9 else 0.55)
    reaches = np.linspace(min(inner, 0.92), 0.96 if disc.rim > 0.9 else max(0.88, inner), 21)
    band = disc.unrolled(surface, reaches, _ANGLES)
    ring = _ring(surface, disc, band, reaches)
    pixel = _ANGLES / (2 * np.pi * disc.radius * reaches.mean())
    fills = _fills(surface, ring, pixel)
    exploded = disc.rim < 0.9 and any(
        surface.is_ground(fill.colour) and fill.stop - fill.start < _ANGLES / 12 for fill in fills
    )
    fills = _without_borders(surface, fills, pixel, exploded)
    if not 2 <= len(fills) <= 60:
        return None
    slices = _slices(surface, ring, fills, pixel, disc, exploded)
    if exploded:
        slices = _by_area(surface, disc, slices, reaches)
    within = np.concatenate([np.arange(fill.start, fill.stop) % _ANGLES for fill in fills])
    points = disc.point(within * _STEP, reaches[:, None])
    alike = (difference(band[:, within], ring[within]) < 40) | _at(surface.page.text_mask, points)
    even = float(alike.mean()) * min(len(within) / (0.7 * _ANGLES), 1)
    return Cut(sorted(slices, key=lambda each: (each.start + 1.5) % 360), even, exploded)


def _at(mask: np.ndarray, points: Floats) -> np.ndarray:
    x, y = points.astype(int).T
    return np.asarray(mask[y.clip(0, mask.shape[0] - 1), x.clip(0, mask.shape[1] - 1)].T)


def _ring(surface: Surface, disc: Disc, band: Floats, reaches: Floats) -> Floats:
    """The colour at each angle: the median along the radius, of what is not written over."""
    written = _at(surface.page.text_mask, disc.point((np.arange(_ANGLES) + 0.5) * _STEP, reaches[:, None]))
    written &= (~written).sum(axis=0) >= 3
    ordered = np.sort(np.where(written[..., None], np.inf, band), axis=0)
    return np.asarray(ordered[(~written).sum(axis=0) // 2, np.arange(_ANGLES)])


def _fills(surface: Surface, ring: Floats, pixel: float) -> list[_Fill]:
    reach = max(round(0.8 * pixel), 1)
    before, after = np.roll(ring, reach, axis=0), np.roll(ring, -reach, axis=0)
    steps = np.maximum(
        np.maximum(difference(before, ring), difference(ring, after)), difference(before, after)
    )
    even = steps <= (7 if surface.noisy else 3)
    if even.all():
        return []
    first = int(even.argmin())
    ends = first + np.flatnonzero(np.diff(np.roll(even, -first), append=False)).reshape(-1, 2) + 1
    twice = np.concatenate([ring, ring, ring])
    fills: list[_Fill] = []
    for start, stop in ends.tolist():
        if stop - start >= (1.5 if surface.noisy else 0.7) * pixel:
            fills.append(_Fill(start, stop, np.median(twice[start:stop], axis=0)))

    def are_one(first: _Fill, second: _Fill) -> bool:
        """Ripples and letters break a slice up, and only a border parts two of one colour."""
        thin = min(first.stop - first.start, second.stop - second.start) < 5 * pixel
        alike = surface.alike * (2 if thin and surface.noisy else 0.6)
        between = twice[first.stop : second.start + 1]
        parted = difference(between, first.colour).max() > (45 if surface.noisy else 25)
        return bool(difference(first.colour, second.colour) <= alike and not parted)

    def joined(first: _Fill, second: _Fill) -> _Fill:
        return _Fill(
            first.start, second.stop, max(first, second, key=lambda each: each.stop - each.start).colour
        )

    whole: list[_Fill] = []
    for fill in fills:
        while whole and are_one(whole[-1], fill):
            fill = joined(whole.pop(), fill)
        whole.append(fill)
    if len(whole) > 1 and are_one(whole[-1], again := _once_round(whole[0])):
        whole = [*whole[1:-1], joined(whole[-1], again)]
    return whole


def _once_round(fill: _Fill) -> _Fill:
    return _Fill(fill.start + _ANGLES, fill.stop + _ANGLES, fill.colour)


def _without_borders(surface: Surface, fills: list[_Fill], pixel: float, exploded: bool) -> list[_Fill]:
    """A thin fill is a border if it has the ground's colour, or one that other thin fills have too."""
    thin = [fill for fill in fills if fill.stop - fill.start < 2 * surface.stroke * pixel]

    def is_border(fill: _Fill) -> bool:
        if surface.contrast(fill.colour) < 12 and (exploded or any(fill is each for each in thin)):
            return True
        twins = sum(bool(difference(fill.colour, each.colour) < 20) for each in thin)
        return any(fill is each for each in thin) and twins >= max(2, len(fills) / 3)

    return [fill for fill in fills if not is_border(fill)]


def _slices(
    surface: Surface, ring: Floats, fills: list[_Fill], pixel: float, disc: Disc, exploded: bool
) -> list[Slice]:
    """Neighbours meet in the middle of what is between them, unless that is wide enough to hold a sliver."""
    following = [*fills[1:], _once_round(fills[0])]
    gaps = np.array([after.start - fill.stop for fill, after in zip(fills, following, strict=True)])
    usual = float(np.percentile(gaps, 40))
    stops, starts, slivers = [], [], []
    # The centre is known to a few tenths of a pixel, and so is each edge.
    error = 0.0002 + (0.4 + 0.3 * surface.noisy + 3 * (1 - disc.rim)) * pixel / _ANGLES
    if np.ptp(disc.radii) > 0.03 * disc.radius:
        error += 0.004
    for fill, after, gap in zip(fills, following, gaps.tolist(), strict=True):
        between = ring[np.arange(fill.stop, after.start + 1) % _ANGLES]
        if (
            not exploded
            and gap - usual > 1.3 * pixel
            and (not surface.noisy or _is_foreign(between, fill.colour, after.colour))
        ):
            stop, start = fill.stop + usual / 2, after.start - usual / 2
            share = Estimate((start - stop) / _ANGLES, 2 * error)
            slivers.append(
                Slice(stop * _STEP % 360, share.value * 360, between[len(between) // 2], share, True)
            )
        else:
            stop = start = fill.stop + _meeting(between, fill.colour, after.colour)
        stops.append(stop)
        starts.append(start)
    starts = [starts[-1] - _ANGLES, *starts[:-1]]
    excess = np.maximum(gaps - usual, 0) / _ANGLES / 5
    blurs = np.maximum(excess, np.roll(excess, 1))
    return slivers + [
        Slice(
            start * _STEP % 360,
            (stop - start) * _STEP,
            fill.colour,
            Estimate((stop - start) / _ANGLES, error + blur),
        )
        for fill, start, stop, blur in zip(fills, starts, stops, blurs.tolist(), strict=True)
    ]


def _meeting(between: Floats, first: Floats, second: Floats) -> float:
    """How far into a change of colour the edge is: amid a border, or else where the blend is half and half."""
    towards = first - second
    blend = np.clip((between - second) @ towards / max(towards @ towards, 1), 0, 1)
    border = difference(between, second + blend[:, None] * towards)
    if border.max() > 20 or difference(first, second) < 10:
        return (len(between) - 1) / 2
    return float(blend.sum())


def _by_area(surface: Surface, disc: Disc, slices: list[Slice], reaches: Floats) -> list[Slice]:
    """A slice that is drawn out looks narrower from the centre than it is, but keeps its area."""
    patches = [patch for patch in surface.patches[surface.tolerances[1]][:150]]
    areas = []
    for each in slices:
        points = disc.point(each.middle + each.span * np.array([-0.3, 0, 0.3]), reaches[:, None]).reshape(
            -1, 2
        )
        area = 0.0
        for patch in patches:
            if (
                difference(patch.colour, each.colour) < 25
                and _at(np.pad(patch.mask, 1), points - (patch.left - 1, patch.top - 1)).any()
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
        return [replace(each, share=Estimate(each.span / 360, 0.04)) for each in slices]
    return [
        replace(each, share=Estimate(share, 0.003 + 0.004 * surface.noisy))
        for each, share in zip(slices, shares.tolist(), strict=True)
    ]


def _is_foreign(between: Floats, first: Floats, second: Floats) -> bool:
    """Whether a hue shows between two fills that no blend of them with a black or white border would give."""

    def hue(colours: Floats) -> Floats:
        return np.asarray(colours - colours.mean(axis=-1, keepdims=True))

    shares = [
        (one, other) for one in np.linspace(0, 1, 9) for other in np.linspace(0, 1, 9) if one + other <= 1
    ]
    blends = np.array(shares) @ hue(np.array([first, second]))
    return bool(difference(hue(between)[:, None], blends).min(axis=1).max() > 28)
