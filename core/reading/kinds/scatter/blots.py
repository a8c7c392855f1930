"""The blots of a scatter plot's ink, and which of them are shaped like one marker."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ...masks import Floats, Mask, numbered
from ...plots.colours import FAINT, Levels

_SHADING = 60
"""A band of confidence is fainter."""
_LARGEST = 0.2
"""Of a bubble, as a share of the plot."""
_MOST_BLOTS = 1500


@dataclass(frozen=True, eq=False)
class MarkerBlot:
    left: int
    top: int
    ink: Mask
    body: Mask
    """With the inside of a hollow marker."""

    @property
    def window(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.top + len(self.ink), self.left : self.left + self.ink.shape[1]]

    @cached_property
    def moments(self) -> dict[str, float]:
        return dict(cv2.moments(self.body.view(np.uint8), binaryImage=True))

    @cached_property
    def centroid(self) -> Floats:
        """From its top left."""
        return np.array([self.moments[axis] / self.moments["m00"] + 0.5 for axis in ("m10", "m01")])

    @property
    def size(self) -> float:
        """The width of a disc that is as spread out."""
        return float(np.sqrt(8 * (self.moments["mu20"] + self.moments["mu02"]) / self.moments["m00"] + 4 / 3))

    @property
    def elongation(self) -> float:
        """The ratio of its variances along and across. One pixel more or less counts for little."""
        across, down, slant = (self.moments[name] / self.moments["m00"] for name in ("mu20", "mu02", "mu11"))
        mean, half = (across + down) / 2 + 0.7, np.hypot((across - down) / 2, slant)
        return float((mean + half) / (mean - half))

    @property
    def is_symmetric(self) -> bool:
        spread = np.sqrt(self.moments["mu20"] * self.moments["mu02"]) + self.moments["m00"]
        if abs(self.moments["mu11"]) > 0.25 * spread:  # A slanted dash.
            return False
        near = cv2.dilate(self.body.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0
        return bool(max(near[:, ::-1][self.body].mean(), near[::-1][self.body].mean()) > 0.96)

    @property
    def is_convex(self) -> bool:
        hull = cv2.convexHull(np.argwhere(self.body)[:, ::-1].astype(np.int32))
        return bool(
            self.moments["m00"] > 0.96 * cv2.fillConvexPoly(self.body.astype(np.uint8), hull, (1,)).sum()
        )


def inked(strength: Levels, share: float) -> Mask:
    """What has such a share of the contrast beside it. Neither JPEG's ripples nor a wide pale band is ink."""
    heart, near = (cv2.dilate(strength, np.ones((side, side), np.uint8)) for side in (3, 9))
    numbers, measures = numbered(strength > FAINT)
    is_wide = measures[:, 2:4].max(axis=1) > _LARGEST * max(strength.shape)
    least = np.where(is_wide, _SHADING, FAINT).astype(np.uint8)[numbers]
    return np.asarray((strength > least) & (strength >= np.float32(share) * heart) & (strength > near // 6))


def filled(ink: Mask) -> Mask:
    """With the holes closed that are small and round enough to be inside a marker."""
    numbers, measures = cv2.connectedComponentsWithStats((~ink).view(np.uint8), connectivity=4)[1:3]
    shorter, longer = np.sort(measures[:, 2:4], axis=1).T
    holes = (longer < 0.6 * _LARGEST * max(ink.shape)) & (longer <= 2.5 * shorter + 1)
    return np.asarray(ink | (holes & (measures[:, 4] > 0.4 * shorter * longer))[numbers])


def blots_of(ink: Mask, bodies: Mask) -> list[MarkerBlot]:
    """Those that are neither specks nor far too large or long for a marker."""
    numbers, measures = numbered(bodies)
    shorter, longer = np.sort(measures[:, 2:4], axis=1).T
    fit = (
        (shorter > 1) & (measures[:, 4] > 3) & (longer < _LARGEST * max(ink.shape)) & (longer <= 2 * shorter)
    )
    chosen, blots = np.flatnonzero(fit[1:]) + 1, []
    for number in chosen[:: len(chosen) // _MOST_BLOTS + 1].tolist():
        left, top, width, height, _ = measures[number].tolist()
        window = np.s_[top : top + height, left : left + width]
        body = numbers[window] == number
        blots.append(MarkerBlot(left, top, ink[window] & body, body))
    return blots


def cores_of(ink: Mask, bodies: Mask) -> list[MarkerBlot]:
    """The thick parts of blots, which are markers without their error bars or the line through them."""
    depth = cv2.distanceTransform(bodies.view(np.uint8), cv2.DIST_L2, 3)
    peaks = (depth > 2.4) & (depth >= cv2.dilate(depth, np.ones((9, 9), np.uint8)))
    numbers, measures = numbered(peaks)
    peaks &= (measures[:, 2:4].max(axis=1) < 5)[numbers]  # The ridge of a thick line is long.
    if not peaks.any():
        return []
    width = max(3, round(1.2 * float(np.percentile(depth[peaks], 60))) - 1) | 1
    disc = (
        cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
        if width > 3
        else np.ones((3, 3), np.uint8)
    )
    cores = blots_of(ink, cv2.morphologyEx(bodies.view(np.uint8), cv2.MORPH_OPEN, disc) > 0)
    return [
        core for core in cores if core.size > 4.6 and core.body.mean() > 0.5
    ]  # Not the middle of a cross.


def single_markers(blots: list[MarkerBlot]) -> list[MarkerBlot]:
    """Markers are symmetric, about as high as wide, and like one another, unless they are bubbles."""
    blots = [blot for blot in blots if blot.elongation < 3 and blot.is_symmetric]
    blots = _without_dotted_lines(blots)
    compact = np.array([blot.size for blot in blots if blot.elongation < 1.5])
    if not len(blots):
        return []
    sizes, long = np.array([(blot.size, blot.elongation) for blot in blots]).T
    usual = (
        np.quantile(compact, 0.5, weights=compact, method="inverted_cdf")
        if len(compact)
        else np.median(sizes)
    )
    shapes = np.array([blot.body.shape for blot in blots])
    peers = (np.abs(shapes[:, None] - shapes) <= 1).all(axis=2).sum(axis=1)
    is_common = peers >= np.where(long < 1.5, max(3, 0.08 * len(blots)), max(3, 0.2 * len(blots)))
    is_usual = (long < 1.5) & (sizes > 0.6 * usual) & (sizes < 1.25 * usual)
    return [
        blot
        for blot, size, common, plain in zip(blots, sizes, is_common, is_usual, strict=True)
        if plain
        or (common and size > 0.35 * usual)
        or (size > 4.5 and blot.elongation < 1.15 and blot.is_convex)
    ]


def are_chained(blots: list[MarkerBlot], reach: float) -> Mask:
    """Whether each lies in line between its nearest two, which are within so many of its sizes."""
    if len(blots) < 3:
        return np.zeros(len(blots), np.bool_)
    points = np.array([complex(*blot.centroid) + complex(blot.left, blot.top) for blot in blots])
    offsets = points - points[:, None]
    first, second = np.take_along_axis(offsets, np.argpartition(np.abs(offsets), (1, 2))[:, 1:3], axis=1).T
    is_near = np.abs(second) < reach * np.array([blot.size for blot in blots])
    return np.asarray(is_near & (np.abs(np.angle(-first * second.conj())) < 0.45))


def _without_dotted_lines(blots: list[MarkerBlot]) -> list[MarkerBlot]:
    """The dots of a line are smaller than the markers."""
    sizes, chained = np.array([blot.size for blot in blots]), are_chained(blots, 4)
    if chained.sum() < 5:
        return blots
    alike = sizes < 1.3 * np.median(sizes[chained])
    is_line = chained[alike].mean() > 0.4 and (~alike).sum() > 2
    return [blot for blot, dot in zip(blots, alike, strict=True) if not (dot and is_line)]
