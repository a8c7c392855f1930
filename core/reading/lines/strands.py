"""The series of a plot as ink: those of the legend, and any other colour that runs across it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..legend import Entry
from .ink import Floats, Ink, Mask, grown
from .palette import Palette, without_holes
from .tracks import Track, follow

_SHORTEST = 0.2
"""Of a line that no legend names, as a share of the frame's width."""


@dataclass(frozen=True, eq=False)
class Strand:
    entry: Entry | None
    colour: Floats
    """Less the ground."""
    mask: Mask
    track: Track
    distinct: float
    """The confidence that its colour is its entry's and not another's."""


@dataclass(frozen=True)
class Strands:
    found: list[Strand]
    absent: list[Entry]
    """Entries of the legend with no line."""
    inked: Mask


def find_strands(ink: Ink, entries: Sequence[Entry]) -> Strands:
    palette = Palette(ink)
    named = np.array([entry.colour - ink.ground for entry in entries]).reshape(-1, 3)
    if entries:
        named = palette.adjusted(named)
    colours = np.concatenate([named, palette.others(named, least=50)])
    if not len(colours):
        return Strands([], [], palette.inked)
    found, absent = [], []
    for number, mask in enumerate(palette.masks(colours)):
        entry = entries[number] if number < len(entries) else None
        mask = without_holes(mask)
        track = follow(mask, ink.strength, palette.inked)
        if track and entry and len(track.x) >= 12:
            seen = palette.colour_in(mask & band(track, mask.shape))
            distinct = _distinct(palette.distances(seen[None], named)[0], number, ink.noisy)
            found.append(Strand(entry, colours[number], mask, track, distinct))
        elif entry:
            absent.append(entry)
        elif track and _is_a_series(track, mask, found, ink):
            found.append(Strand(None, colours[number], mask, track, 1))
    return Strands(found, absent, palette.inked)


def band(track: Track, shape: tuple[int, ...]) -> Mask:
    """The pixels that a track runs through."""
    inside, rows = np.zeros(shape, bool), np.arange(shape[0])[:, None]
    inside[:, track.x.astype(int)] = (rows >= track.top - 1) & (rows <= track.bottom)
    return inside


def _distinct(distances: Floats, own: int, noisy: bool) -> float:
    rival = np.delete(distances, own).min(initial=np.inf)
    return float(np.interp(rival - distances[own], (0, 0.1 if noisy else 0.05), (0.5, 1)))


def _is_a_series(track: Track, mask: Mask, others: Sequence[Strand], ink: Ink) -> bool:
    """Unlike a logo, what is left of a grid, or the fringe of another line."""
    if track.span < _SHORTEST * ink.box.width or len(track.x) < max(15, 0.04 * track.span):
        return False
    own = mask & band(track, mask.shape)
    taken = np.logical_or.reduce(
        [other.mask & band(other.track, mask.shape) for other in others] or [own & False]
    )
    if (own & ~grown(taken, 2) & ~grown(ink.hidden, 1)).sum() < max(0.35 * own.sum(), 30):
        return False
    level = np.percentile(track.y, 90) - np.percentile(track.y, 10) < 1.5
    return not (level and others) and (own.sum() > 0.3 * mask.sum() or not others)
