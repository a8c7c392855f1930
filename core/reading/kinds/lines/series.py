"""Which inks of a plot are series: those of the legend, and any other colour that runs across it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...legend import LegendEntry
from ...legend.shapes import angle_between
from ...masks import Floats, Mask, grown
from ...page import Page
from .ink import Ink
from .palette import Palette
from .patterns import by_dashes, by_markers, samples_of
from .strands import SHORTEST, Strand, Strands, bundle_of, strand_of
from .tracks import band

_PALER = 0.65
"""A band has less than this share of its line's colour."""
_WIDEST_BAND = 60
_WASH = 150
"""No band differs from the ground by more."""


def find_strands(page: Page, ink: Ink, entries: Sequence[LegendEntry]) -> Strands:
    palette = Palette(ink)
    lots: list[list[LegendEntry]] = []
    for entry in entries:
        if lot := next((lot for lot in lots if _are_twins(entry, lot[0], ink)), None):
            lot.append(entry)
        else:
            lots.append([entry])
    colours = [[lot[0].colour if lot[0].stroke is None else lot[0].stroke, lot[0].colour] for lot in lots]
    named = np.array(colours).reshape(-1, 2, 3)
    named = palette.adjusted(named - ink.ground) if entries else named
    inks = np.concatenate([named, palette.others(named, least=40)])
    masks = palette.masks(inks) if len(inks) else []

    found: list[Strand] = []
    for number, (lot, mask) in enumerate(zip(lots, masks, strict=False)):
        if len(lot) > 1:
            found += _twins(page, lot, inks[number, 1], mask, ink, palette.inked)
        elif (strand := strand_of(lot[0], inks[number, 1], mask, ink, palette.inked)) and not _is_scraps(
            strand
        ):
            distances = palette.distances_of(band(strand.track, mask.shape) & mask, named)
            found.append(replace(strand, distinct=_distinct(distances, number, 0.1 if ink.noisy else 0.05)))
    found, inked = _with_unnamed(found, inks[len(lots) :, 1], masks[len(lots) :], ink, palette.inked)

    absent = [entry for entry in entries if all(strand.entry is not entry for strand in found)]
    unnamed = [number for number, strand in enumerate(found) if not strand.entry]
    if len(absent) == len(unnamed) == 1:
        own = found[unnamed[0]]
        if angle_between(absent[0].colour - ink.ground, own.colour) < 0.5:
            found[unnamed[0]] = replace(own, entry=absent.pop(), distinct=0.96)
    return Strands(found, absent, inked)


def _is_scraps(strand: Strand) -> bool:
    """Such as the fringe of another line, or what is left of letters."""
    return not strand.loose and len(strand.track.x) < min(0.25 * strand.track.span, 60)


def _are_twins(one: LegendEntry, other: LegendEntry, ink: Ink) -> bool:
    """A thin black stroke comes out grey, and a hollow marker shows only its stroke."""
    black = all(np.ptp(e.colour) < 15 and np.abs(e.colour - ink.ground).min() > 195 for e in (one, other))
    return black or bool(np.abs(one.colour - other.colour).max() < 12)


def _twins(
    page: Page, entries: Sequence[LegendEntry], colour: Floats, mask: Mask, ink: Ink, inked: Mask
) -> list[Strand]:
    samples = samples_of(page, entries, ink.ground)
    found = []
    for lot, own in by_dashes(mask, samples) if samples else [(list(range(len(entries))), mask)]:
        if (strand := strand_of(None, colour, own, ink, inked)) is None:
            continue
        if len(lot) == 1:
            found.append(replace(strand, entry=entries[lot[0]], distinct=0.95))
            continue
        lines = bundle_of(strand, ink, inked) or [replace(strand, followed=0.5)]
        if samples:
            pairs = by_markers([line.track for line in lines], [samples[n] for n in lot], ink.strength)
            lines = [
                replace(line, entry=entries[lot[pair.partner]], distinct=0.97 * pair.confidence)
                if pair
                else line
                for line, pair in zip(lines, pairs, strict=True)
            ]
        found += lines
    return found


def _with_unnamed(
    named: Sequence[Strand], colours: Floats, masks: Sequence[Mask], ink: Ink, inked: Mask
) -> tuple[list[Strand], Mask]:
    """→ all series, and the ink without their bands"""
    found, lengths = list(named), np.linalg.norm(colours, axis=1)
    palest = 0.0
    # A band has more pixels than its line, which must be found first.
    for number in np.argsort(lengths < _WASH, kind="stable").tolist():
        colour, mask = colours[number], masks[number]
        if lengths[number] < palest or any(_is_its_band(colour, mask, line) for line in found):
            palest = min(_WASH, _PALER * min(float(np.linalg.norm(line.colour)) for line in found))
            inked = inked & ~mask
        elif (strand := strand_of(None, colour, mask, ink, inked)) is None:
            continue
        elif (
            lengths[number] < _WASH
            and np.mean(ink.washed[mask]) > 0.8
            and strand.track.span < 0.6 * ink.box.width
        ):
            inked = inked & ~mask  # Where two bands overlap.
        elif (host := _host(strand, found, ink.noisy)) is not None:
            longer = max(found[host], strand, key=lambda each: len(each.track.x))
            near = band((strand if _goes_on(found[host], strand) else longer).track, mask.shape)
            both = found[host].mask | (mask & grown(near, 8))
            if whole := strand_of(found[host].entry, longer.colour, both, ink, inked):
                found[host] = replace(whole, distinct=found[host].distinct, followed=found[host].followed)
        else:
            lines = bundle_of(strand, ink, inked)
            found += [line for line in lines or [strand] if _is_a_series(line, found, ink)]
    return found, inked


def _is_its_band(colour: Floats, mask: Mask, line: Strand) -> bool:
    """Whether it is the same hue but paler, and lies on both sides of the line: a band, or its outline."""
    if (
        np.linalg.norm(colour) > _PALER * np.linalg.norm(line.colour)
        or angle_between(colour, line.colour) > 0.25
    ):
        return False
    track, steps = line.track, np.arange(2, _WIDEST_BAND)[:, None]
    above, below = (
        mask[rows.astype(int).clip(0, len(mask) - 1), track.x.astype(int)]
        for rows in (track.top - steps, track.bottom + steps)
    )
    # Two pale lines may have a dark one between them, but not always half way.
    halfway = np.abs(above.argmax(axis=0) - below.argmax(axis=0)) < 4 + 0.3 * below.argmax(axis=0)
    return bool(np.mean(above.any(axis=0) & below.any(axis=0) & halfway) > 0.3)


def _host(strand: Strand, others: Sequence[Strand], noisy: bool) -> int | None:
    """The series that this ink is a part of: the filling or the edge of its markers, or the line that joins
    them.
    """
    for number, other in enumerate(others):
        part, whole = sorted((strand.track, other.track), key=lambda track: len(track.x))
        stretch = np.hypot(1, np.interp(part.x, whole.x, whole.slope))
        off = np.abs(np.interp(part.x, whole.x, whole.y) - part.y) / stretch
        solid = all(len(track.x) > 0.7 * track.span for track in (part, whole))
        rival = solid and not noisy and angle_between(strand.colour, other.colour) > 0.3 and part.width < 4
        if (np.mean(off < 3 + part.width / 2) > 0.8 and not rival) or _goes_on(other, strand):
            return number
    return None


def _goes_on(one: Strand, other: Strand) -> bool:
    """Whether they are one line that changes colour, as where a forecast begins."""
    first, second = sorted((one.track, other.track), key=lambda track: float(track.x[0]))
    return bool(np.hypot(first.x[-1] - second.x[0], first.y[-1] - second.y[0]) < 6 + 3 * first.width)


def _distinct(distances: Floats, own: int, margin: float) -> float:
    rival = np.delete(distances, own).min(initial=np.inf)
    return float(np.interp(rival - distances[own], (0, margin), (0.5, 1)))


def _is_a_series(strand: Strand, others: Sequence[Strand], ink: Ink) -> bool:
    """Unlike a logo, what is left of a grid, or the fringe of another line."""
    track, mask = strand.track, strand.mask
    if strand.faint and strand.level:
        return False
    least = 0.7 if strand.faint else 0.02 if strand.loose else 0.3
    if track.span < SHORTEST * ink.box.width or len(track.x) < max(15, least * track.span):
        return False
    own = mask & band(track, mask.shape)
    if strand.loose and others and own.sum() < 0.5 * np.median([other.mask.sum() for other in others]):
        return False  # Translucent dots mix a new colour where they overlap.
    theirs = [other.mask & band(other.track, mask.shape) for other in others]
    taken = np.logical_or.reduce(theirs or [own & False])
    if (own & ~grown(taken, 2) & ~grown(ink.hidden, 1)).sum() < max(0.35 * own.sum(), 30):
        return False
    return bool(own.sum() > 0.3 * mask.sum() or not others)
