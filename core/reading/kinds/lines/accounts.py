"""Squares the lines that were found with the names that are printed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...masks import grown
from ...ocr.text import Text
from .framing import Axes
from .ink import Ink
from .names import Names, is_coloured, names_beside, tint_of
from .strands import Strand, Strands, strand_in
from .tracks import band

_A_GUESS = 0.5


def accounted_for(strands: Strands, ink: Ink, texts: Sequence[Text], axes: Axes) -> tuple[Strands, Names]:
    """With the short lines and lone points that only their names lead to, which come last."""
    texts = [text for text in texts if ink.box.top - 2 * text.size < text.y < ink.box.bottom + 2 * text.size]
    texts = [] if any(strand.entry for strand in strands.found) else texts

    def names(strands: Strands) -> Names:
        return names_beside([s.track for s in strands.found], [s.colour for s in strands.found], texts)

    for entry in strands.absent:
        if strand := strand_in(entry.colour - ink.ground, ink, strands):
            absent = [other for other in strands.absent if other is not entry]
            strands = replace(strands, found=[*strands.found, replace(strand, entry=entry)], absent=absent)
    for text in filter(is_coloured, names(strands).spare):
        if strand := strand_in(tint_of(text), ink, strands):
            strands = replace(strands, found=[*strands.found, strand])
    strands = _without_guides(strands, names(strands))
    found = sorted(
        strands.found + _beneath_nought(strands, names(strands).spare, axes), key=lambda strand: strand.lone
    )
    strands = replace(strands, found=found)
    return strands, names(strands)


def _without_guides(strands: Strands, names: Names) -> Strands:
    """A level line marks a target or a mean, unless it is named as the others are."""
    found, inked = strands.found, strands.inked
    named = [strand for strand, name in zip(found, names.names, strict=True) if strand.entry or name]
    if all(strand.level for strand in named):
        named = [strand for strand in named if strand.entry]
    guides = [strand for strand in found if strand.level and strand not in named]
    if len(guides) == len(found):
        return strands
    for guide in guides:
        inked = inked & ~grown(band(guide.track, inked.shape), 1)
    return replace(strands, found=[strand for strand in found if strand not in guides], inked=inked)


def _beneath_nought(strands: Strands, spare: Sequence[Text], axes: Axes) -> list[Strand]:
    """Series that are tiny beside the rest all lie along nought, where the last to be drawn covers them."""
    if axes.scale is None or axes.scale.logarithmic:
        return []
    nought = axes.scale.pixel_of(0)
    low = [strand for strand in strands.found if np.median(np.abs(strand.track.y - nought)) < 2.5]
    if not low:
        return []
    cover = replace(max(low, key=lambda strand: strand.track.span), followed=_A_GUESS)
    beside = [text for text in spare if is_coloured(text) and abs(text.y - nought) < 4 * text.size]
    hidden = [replace(cover, entry=entry, distinct=0.8) for entry in strands.absent]
    return hidden + [replace(cover, colour=tint_of(text)) for text in beside]
