"""A series as ink: the pixels of its colour, and the path through them."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...legend import LegendEntry
from ...legend.shapes import angle_between
from ...masks import Floats, Image, Mask, grown, opened, without_holes
from .bundles import untangled
from .ink import Ink
from .markers import Dots, loose_dots
from .tracks import Track, band, follow, trimmed

SHORTEST = 0.2
"""Of a line that no legend names, as a share of the frame's width."""


@dataclass(frozen=True, eq=False)
class Strand:
    entry: LegendEntry | None
    colour: Floats
    """Less the ground."""
    mask: Mask
    track: Track
    dots: Dots | None
    """If its ink is in separate blots."""
    distinct: float = 1
    """The confidence that its colour is its entry's and not another's."""
    followed: float = 1
    """The confidence that it is the same line on both sides of each crossing with one of its own colour."""

    @property
    def loose(self) -> bool:
        return self.dots is not None and self.dots.size >= 4

    @property
    def faint(self) -> bool:
        return bool(np.ptp(self.colour) < 20 and np.abs(self.colour).max() < 50)

    @property
    def level(self) -> bool:
        return not self.lone and bool(np.ptp(np.percentile(self.track.y, (10, 90))) < 1.5)

    @property
    def lone(self) -> bool:
        """Whether it is a single point."""
        return bool(self.track.span < 3 + 1.4 * (self.track.bottom - self.track.top).max() < 40)


@dataclass(frozen=True)
class Strands:
    found: list[Strand]
    absent: list[LegendEntry]
    """Entries of the legend with no line."""
    inked: Mask


def strand_in(colour: Floats, ink: Ink, strands: Strands) -> Strand | None:
    """A short line or a lone point, in the colour of a name that has no other, among the ink that is left."""
    mask = strands.inked.copy()
    for strand in strands.found:
        if angle_between(strand.colour, colour) < 0.3:
            mask &= ~grown(band(strand.track, mask.shape), 2)
    mask[mask] = ink.change[mask] @ colour > 0.985 * ink.strength[mask] * np.linalg.norm(colour)
    track = follow(mask, ink.strength, strands.inked)
    if track is None or len(track.x) < max(3, 0.5 * track.span) or np.median(track.bottom - track.top) < 1:
        return None
    own = mask & band(track, mask.shape)
    return Strand(None, colour, own, track, None) if own.sum() > max(5, 0.5 * mask.sum()) else None


def bundle_of(strand: Strand, ink: Ink, inked: Mask) -> list[Strand]:
    """The lines of its colour, if there are several."""
    shape, shortest = strand.mask.shape, 0.75 * SHORTEST * ink.box.width
    rest = strand.mask & ~grown(band(strand.track, shape), 3)
    if strand.loose or strand.faint or rest.any(axis=0).sum() < shortest:
        return []
    lines = untangled(strand.mask, ink.strength, inked | ink.hidden, strand.track.width)
    lines = [(track, sure) for track, sure in lines if len(track.x) > max(shortest, 0.4 * track.span)]
    bands = [grown(band(track, shape), 2) for track, _ in lines]
    spare = strand.mask & ~np.logical_or.reduce(bands or [rest])
    found = [
        Strand(None, strand.colour, strand.mask & own | spare, track, None, followed=sure)
        for (track, sure), own in zip(lines, bands, strict=True)
    ]
    return found if len(found) > 1 else []


def _core(mask: Mask, strength: Image) -> Mask:
    """Without the pale part of ink that is thick all along, which is a narrow band round the line."""
    thick = opened(mask, 5, 5)
    if thick.any(axis=0).sum() < 0.5 * mask.any(axis=0).sum():
        return mask
    return mask & (strength > 0.5 * cv2.dilate(strength * mask, np.ones((15, 3), np.uint8)))


def strand_of(entry: LegendEntry | None, colour: Floats, mask: Mask, ink: Ink, inked: Mask) -> Strand | None:
    mask = without_holes(_core(without_holes(mask), ink.strength))
    dots = loose_dots(mask)
    loose = bool(dots and dots.size >= 4)
    covered = inked | ink.hidden
    track = follow(mask, ink.strength, covered, 0.03 if loose else 1)
    if track and not loose and np.count_nonzero(np.diff(track.x) > 1) > max(15, track.span / 40):
        track = follow(mask, ink.strength, covered, 0.3)  # Steep dashes are far apart for their width.
    if track is None or len(track.x) < 12:
        return None
    return Strand(entry, colour, mask, track if loose else trimmed(track, covered), dots)
