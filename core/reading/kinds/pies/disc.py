"""Finds the circle of a pie or a doughnut, and unrolls it."""

from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ....charts.geometry import Rectangle
from ...masks import Floats, Mask
from ...patches import Surface, difference

_TRIALS = 150
_SMALLEST = 0.1
"""The least radius, as a share of the picture's shorter side. Smaller discs are markers and icons."""


@dataclass(frozen=True, eq=False)
class Disc:
    """Angles are in degrees, clockwise from the top. A `reach` is a share of the radius."""

    centre: Floats
    radii: Floats
    """Across and down. They differ in a picture that was stretched."""
    rim: float = 0
    """The share of the circle along which the marks end. Slices that are drawn out leave it."""
    overhang: float = 0
    """The share of it beyond which they reach, as those slices and shadows do."""
    hole: float = 0
    """The reach at which the slices start."""
    rest: float = 0
    """The area of other solid shapes on the page, as a share of its own."""

    @property
    def radius(self) -> float:
        return float(self.radii.mean())

    @property
    def box(self) -> Rectangle:
        return Rectangle.around(np.array([self.centre - self.radii, self.centre + self.radii]))

    def point(self, angle: ArrayLike, reach: ArrayLike) -> Floats:
        turn = np.radians(angle)
        way = np.stack([np.sin(turn), -np.cos(turn)], axis=-1)
        return np.asarray(self.centre + way * np.asarray(reach)[..., None] * self.radii)

    def reach(self, points: ArrayLike) -> Floats:
        return np.asarray(np.linalg.norm((np.asarray(points) - self.centre) / self.radii, axis=-1))

    def angle(self, points: ArrayLike) -> Floats:
        way = (np.asarray(points) - self.centre) / self.radii
        return np.asarray(np.degrees(np.arctan2(way[..., 0], -way[..., 1])) % 360)

    def unrolled(self, surface: Surface, reaches: Floats, angles: int) -> Floats:
        """Colours, by reach and angle."""
        points = self.point((np.arange(angles) + 0.5) * 360 / angles, reaches[:, None]) - 0.5
        x, y = points.astype(np.float32).transpose(2, 0, 1)
        pixels = cv2.remap(surface.page.pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return pixels.astype(np.float64)


def ink_of(surface: Surface, tolerance: int) -> Mask:
    """Where the page differs from all its grounds."""
    masks = (cv2.inRange(surface.page.pixels, each - tolerance, each + tolerance) for each in surface.grounds)
    return np.asarray(reduce(np.bitwise_or, masks) == 0)


def find_disc(surface: Surface) -> Disc | None:
    shapes = _shapes(surface)
    if not shapes:
        return None
    outline = np.concatenate(shapes)
    disc = _circle(outline, shapes[0])
    if disc is None or disc.rim < 0.9:
        box = Rectangle.around(outline)
        oval = Disc(np.array(box.centre), np.array([box.width, box.height]) / 2)
        if oval.radii.min() > 0.6 * oval.radii.max() and (rim := _rim(oval, outline)) > 0.9:
            disc = replace(oval, rim=rim)
    if disc is None or disc.radius < max(_SMALLEST * min(surface.page.pixels.shape[:2]), 20):
        return None
    apart = [shape for shape in shapes if np.median(disc.reach(shape)) > 1.35]
    rest = sum(cv2.contourArea(shape.astype(np.float32)) for shape in apart) / (np.pi * disc.radius**2)
    reaches = disc.reach(outline)
    beyond = outline[(reaches > 1.015 + 1.5 / disc.radius) & (reaches < 1.35)]
    return replace(disc, overhang=_coverage(disc, beyond), hole=_hole(surface, disc), rest=rest)


def _shapes(surface: Surface) -> list[Floats]:
    """The outlines of the large solid shapes that are not rectangles, the largest first."""
    ink = ink_of(surface, 12 if surface.noisy else 4).view(np.uint8)
    side = surface.stroke // 2 * 2 + 1
    solid = cv2.morphologyEx(ink, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)))
    shapes = []
    for contour in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        area, (_, _, width, height) = cv2.contourArea(contour), cv2.boundingRect(contour)
        if 0.001 * ink.size < area < 0.92 * (width - 1) * (height - 1):
            shapes.append((area, contour[:, 0].astype(np.float64) + 0.5))
    return [shape for _, shape in sorted(shapes, key=lambda each: -each[0])[:40]]


def _near(disc: Disc, points: Floats) -> Mask:
    return np.abs(disc.reach(points) - 1) * disc.radius < 1.2 + 0.004 * disc.radius


def _coverage(disc: Disc, points: Floats) -> float:
    """The share of all directions in which some of the points lie."""
    return len(np.unique(disc.angle(points) // 4)) / 90


def _rim(disc: Disc, outline: Floats) -> float:
    return _coverage(disc, outline[_near(disc, outline)])


def _circle(outline: Floats, largest: Floats) -> Disc | None:
    """The circle along which most of the outline runs, of those through three of its outermost points."""
    random = np.random.default_rng(0)
    hulls = [cv2.convexHull(each.astype(np.float32))[:, 0].astype(np.float64) for each in (outline, largest)]
    sample, span = outline[:: 1 + len(outline) // 600], float(np.ptp(outline, axis=0).max())
    trials = [
        disc
        for hull in hulls
        for three in random.integers(len(hull), size=(_TRIALS // 2, 3))
        if (disc := _fitted(hull[three])) and disc.radius < 0.6 * span
    ]
    best = max(trials, key=lambda disc: _near(disc, sample).sum(), default=None)
    for _ in range(3):
        best = best and _fitted(outline[_near(best, outline)])
    if best is None:
        return None
    best = replace(best, rim=_rim(best, outline))
    if best.rim > 0.45 and np.mean(best.reach(outline) > 1.25) < 0.05:
        return best
    # If every slice is drawn out, each has a centre of its own, and the pie's is amid them.
    centre, radius = cv2.minEnclosingCircle(hulls[0].astype(np.float32))
    around = Disc(np.array(centre), np.full(2, 0.96 * radius))
    covered = _coverage(around, outline[around.reach(outline) > 0.88])
    return replace(around, rim=min(best.rim, 0.5)) if covered > 0.7 else best


def _fitted(points: Floats) -> Disc | None:
    """By least squares, in the form that is linear in the centre."""
    terms = np.column_stack([2 * points, np.ones(len(points))])
    solution, _, rank, _ = np.linalg.lstsq(terms, (points**2).sum(axis=1))
    if rank < 3:
        return None
    return Disc(solution[:2], np.full(2, np.sqrt(max(solution[2] + solution[:2] @ solution[:2], 1))))


def _hole(surface: Surface, disc: Disc) -> float:
    """The slices reach inwards for as long as most of each ring is like the one outside it."""
    reaches = np.linspace(0.93, 0.2, 38)
    rings = disc.unrolled(surface, reaches, 180)
    filled = surface.contrast(rings[0]) > 12
    if not filled.any():
        return 0.0
    leeway = np.minimum(surface.contrast(rings[0])[filled] * 0.7, 60)
    kept = (difference(rings, rings[0])[:, filled] < leeway).mean(axis=1)
    lost = np.flatnonzero((kept[:-1] < 0.4) & (kept[1:] < 0.4))
    return float(reaches[lost[0] - 1]) if len(lost) else 0.0
