"""The series of a plot as ink: those of the legend, and any other colour that runs across it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...legend import LegendEntry
from ...legend.samples import angle_between
from ...masks import Floats, Mask, grown, without_holes
from .ink import Ink
from .markers import Dots, loose_dots
from .palette import Palette
from .tracks import Track, follow, trimmed

_SHORTEST = 0.2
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

    @property
    def loose(self) -> bool:
        return self.dots is not None and self.dots.size >= 4


@dataclass(frozen=True)
class Strands:
    found: list[Strand]
    absent: list[LegendEntry]
    """Entries of the legend with no line."""
    inked: Mask


def find_strands(ink: Ink, entries: Sequence[LegendEntry]) -> Strands:
    palette = Palette(ink)
    colours = [[entry.colour if entry.stroke is None else entry.stroke, entry.colour] for entry in entries]
    named = np.array(colours).reshape(-1, 2, 3)
    named = palette.adjusted(named - ink.ground) if entries else named
    inks = np.concatenate([named, palette.others(named, least=40)])
    found: list[Strand] = []
    absent = []
    for number, mask in enumerate(palette.masks(inks) if len(inks) else ()):
        entry = entries[number] if number < len(entries) else None
        strand = _strand(entry, inks[number, 1], mask, ink, palette.inked)
        if entry and strand:
            distances = palette.distances_of(band(strand.track, mask.shape) & mask, named)
            twins = sum(np.abs(other.colour - entry.colour).max() < 12 for other in entries) > 1
            margin = 0.3 if twins else 0.1 if ink.noisy else 0.05
            found.append(replace(strand, distinct=_distinct(distances, number, margin)))
        elif entry:
            absent.append(entry)
        elif strand and (host := _host(strand, found)) is not None:
            longer = max(found[host].track, strand.track, key=lambda track: len(track.x))
            near = band(strand.track if _goes_on(found[host], strand) else longer, mask.shape)
            both = found[host].mask | (mask & grown(near, 8))
            if whole := _strand(found[host].entry, found[host].colour, both, ink, palette.inked):
                found[host] = replace(whole, distinct=found[host].distinct)
        elif strand and _is_a_series(strand, found, ink):
            found.append(strand)
    # A level line that no legend names marks a target or a mean.
    inked = palette.inked
    guides = [strand for strand in found if not strand.entry and _is_level(strand.track)]
    if len(guides) < len(found):
        found = [strand for strand in found if strand not in guides]
        for guide in guides:
            inked = inked & ~grown(band(guide.track, inked.shape), 1)
    unnamed = [number for number, strand in enumerate(found) if not strand.entry]
    if (
        len(absent) == len(unnamed) == 1
        and angle_between(absent[0].colour - ink.ground, found[unnamed[0]].colour) < 0.5
    ):
        found[unnamed[0]] = replace(found[unnamed[0]], entry=absent.pop(), distinct=0.96)
    return Strands(found, absent, inked)


def _strand(entry: LegendEntry | None, colour: Floats, mask: Mask, ink: Ink, inked: Mask) -> Strand | None:
    mask = without_holes(mask)
    dots = loose_dots(mask)
    loose = bool(dots and dots.size >= 4)
    track = follow(mask, ink.strength, inked | ink.hidden, leaping=loose)
    if track is None or len(track.x) < 12:
        return None
    return Strand(entry, colour, mask, track if loose else trimmed(track, inked | ink.hidden), dots)


def _host(strand: Strand, others: Sequence[Strand]) -> int | None:
    """The series that this ink is a part of: the filling or the edge of its markers, or the line that joins
    them.
    """
    for number, other in enumerate(others):
        part, whole = sorted((strand.track, other.track), key=lambda track: len(track.x))
        stretch = np.hypot(1, np.interp(part.x, whole.x, whole.slope))
        off = np.abs(np.interp(part.x, whole.x, whole.y) - part.y) / stretch
        if np.mean(off < 3 + part.width / 2) > 0.8 or _goes_on(other, strand):
            return number
    return None


def _goes_on(one: Strand, other: Strand) -> bool:
    """Whether they are one line that changes colour, as where a forecast begins."""
    first, second = sorted((one.track, other.track), key=lambda track: float(track.x[0]))
    return bool(np.hypot(first.x[-1] - second.x[0], first.y[-1] - second.y[0]) < 6 + 3 * first.width)


def _is_level(track: Track) -> bool:
    return bool(np.percentile(track.y, 90) - np.percentile(track.y, 10) < 1.5)


def band(track: Track, shape: tuple[int, ...]) -> Mask:
    """The pixels that a track runs through."""
    inside, rows = np.zeros(shape, bool), np.arange(shape[0])[:, None]
    inside[:, track.x.astype(int)] = (rows >= track.top - 1) & (rows <= track.bottom)
    return inside


def _distinct(distances: Floats, own: int, margin: float) -> float:
    rival = np.delete(distances, own).min(initial=np.inf)
    return float(np.interp(rival - distances[own], (0, margin), (0.5, 1)))


def _is_a_series(strand: Strand, others: Sequence[Strand], ink: Ink) -> bool:
    """Unlike a logo, what is left of a grid, or the fringe of another line."""
    track, mask = strand.track, strand.mask
    faint_grey = np.ptp(strand.colour) < 20 and np.abs(strand.colour).max() < 50
    least = 0.7 if faint_grey else 0.02 if strand.loose else 0.3
    if track.span < _SHORTEST * ink.box.width or len(track.x) < max(15, least * track.span):
        return False
    own = mask & band(track, mask.shape)
    if strand.loose and others and own.sum() < 0.5 * np.median([other.mask.sum() for other in others]):
        return False  # Translucent dots mix a new colour where they overlap.
    theirs = [other.mask & band(other.track, mask.shape) for other in others]
    taken = np.logical_or.reduce(theirs or [own & False])
    if (own & ~grown(taken, 2) & ~grown(ink.hidden, 1)).sum() < max(0.35 * own.sum(), 30):
        return False
    return bool(own.sum() > 0.3 * mask.sum() or not others)
