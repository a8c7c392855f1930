"""Names that are written beside lines or layers, in place of a legend."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...legend.shapes import angle_between
from ...masks import Floats
from ...numbers import parse_number
from ...ocr.text import Text, continues, joined, leading
from ...pairing import pair_up, tied
from ...table import Name
from .tracks import Track

MISSED = 0.3
"""The confidence that there are no more series, when a name has none."""
_SAME_HUE = 0.07
"""In radians: how far a name's colour usually is from its line's."""
_UNNAMED = 10.0
"""Costs are negative log odds. No name costs more than this."""
_IN_ORDER = 5.0
_A_SCRAP = 0.6
"""The confidence in a name in small letters among others with capitals."""
_LONGEST = 60
"""In letters. A longer text is a note."""


@dataclass(frozen=True)
class Names:
    names: list[Name | None]
    texts: list[Text | None]
    """Of each series."""
    spare: list[Text]
    """Those that stand among the names at the ends, but name nothing that was found."""


def names_beside(tracks: Sequence[Track], colours: Sequence[Floats], texts: Sequence[Text]) -> Names:
    """A name stands at an end of its line, or along it, and may have its colour, which is less the ground."""
    words = [text for text in texts if abs(text.angle) < 45 and _may_be_a_name(text)]
    columns = [_column(tracks, colours, words, way) for way in (1, -1)]
    in_columns = {line for column in columns for text in column for line in text.lines}
    others = _unwrapped([text for text in words if text not in in_columns], colours, most=0)
    blocks = [*columns[0], *columns[1], *(text for text in others if len(text.text) <= _LONGEST)]
    if not blocks:
        return Names([None] * len(tracks), [None] * len(tracks), [])

    costs = np.array([[_by_place(text, track) for text in blocks] for track in tracks])
    hues = np.array([[_by_colour(text, colour) for text in blocks] for colour in colours])
    coloured = np.array([is_coloured(text) for text in blocks])
    costs = np.where(coloured, costs.clip(max=0.65 * _UNNAMED), costs)
    for column, way in zip(columns, (1, -1), strict=True):
        own = [blocks.index(text) for text in column]
        if len(column) > 1 and all(angle_between(tint_of(column[0]), tint_of(t)) < _SAME_HUE for t in column):
            hues[:, own] = hues[:, own].clip(max=2)  # It is only the colour of the house's lettering.
        if len(column) == len(tracks):
            costs[:, own] = np.minimum(costs[:, own], 3) + _out_of_order(tracks, way)
    costs += hues
    for one, text in enumerate(blocks):  # A name may be written at both ends.
        if (first := [each.text for each in blocks].index(text.text)) < one:
            costs[:, first], costs[:, one] = np.minimum(costs[:, first], costs[:, one]), np.inf

    pairs = pair_up(costs, _UNNAMED)
    found = [blocks[pair.partner] if pair else None for pair in pairs]
    names = [tied(blocks[pair.partner].name, pair.confidence) if pair else None for pair in pairs]
    if any(name.text[0].isupper() for name in names if name):  # The start of one may have gone unread.
        names = [tied(name, _A_SCRAP) if name and _is_a_tail(name.text) else name for name in names]
    told = {text.text for text in found if text}
    spare = [
        text
        for column in columns
        for text in column
        if text.text not in told and any(each in column and _flush(each, text) for each in found if each)
    ]
    return Names(names, found, spare)


def is_coloured(text: Text) -> bool:
    return bool(np.ptp(tint_of(text)) > 25 > np.ptp(text.ground))


def tint_of(text: Text) -> Floats:
    return np.subtract(text.colour, text.ground).astype(np.float64)


def _may_be_a_name(text: Text) -> bool:
    is_year = len(text.text) == 4 and text.text.isdecimal() and text.text[:2] in ("19", "20")
    # A marker beside a value may be read as a sign before it, or as noughts after it.
    words = re.sub(r"^[^\w$€£<>]+|(?<=%)[0oO ]+$", "", text.text)
    values = parse_number(words) or re.fullmatch(r"[\d.,% ]+", words)  # Neighbours may be read as one line.
    return is_year or (any(map(str.isalnum, words)) and not values)


def _is_a_tail(words: str) -> bool:
    return words[0].islower() and words.islower()


def _flush(one: Text, other: Text) -> bool:
    alike = 0.75 < one.size / other.size < 1.33
    return (
        alike and min(abs(one.box.left - other.box.left), abs(one.box.right - other.box.right)) < one.size / 2
    )


def _gap(text: Text, x: float, way: int) -> float:
    """From a place outwards to a text, in sizes of its font."""
    return (text.box.left - x if way > 0 else x - text.box.right) / text.size


def _column(
    tracks: Sequence[Track], colours: Sequence[Floats], words: Sequence[Text], way: int
) -> list[Text]:
    """The names beyond the right or the left ends, from the top."""
    end = -(way > 0)
    edge = way * max(way * track.x[end] for track in tracks)
    top, bottom = min(track.top[end] for track in tracks), max(track.bottom[end] for track in tracks)
    beyond = [text for text in words if -2.5 < _gap(text, edge, way) < 6 and len(text.text) <= _LONGEST]
    column = [text for text in beyond if top - 3 * text.size < text.y < bottom + 3 * text.size]
    column = column or [text for text in beyond if is_coloured(text) and _gap(text, edge, way) > 0][:1]
    for _ in beyond:  # Names that were pushed apart go on without a break. One in colour may stand anywhere.
        column += [
            text
            for text in beyond
            if text not in column
            and any(_flush(text, c) and (abs(text.y - c.y) < 2 * c.size or is_coloured(text)) for c in column)
        ]
    return _unwrapped(column, colours, most=len(tracks), ends=[track.y[end] for track in tracks])


def _unwrapped(
    texts: Sequence[Text], colours: Sequence[Floats], most: int, ends: Sequence[float] = ()
) -> list[Text]:
    """Joins the closest lines of one colour until there are only so `most`, or if only one series has it."""
    blocks = sorted(texts, key=lambda text: text.y)

    def alike(one: Text, other: Text) -> bool:
        return angle_between(tint_of(one), tint_of(other)) < 1.5 * _SAME_HUE

    def belong(upper: Text, lower: Text) -> bool:
        # Lines that are set tight run into each other's boxes, so their sizes cannot be trusted.
        tight = (
            abs(upper.box.left - lower.box.left) < 3
            and abs(lower.box.top - upper.box.bottom) < 0.3 * lower.size
        )
        if re.search(r"\d%$", upper.text):  # A value ends a name.
            return False
        if not ((tight or continues(upper, lower)) and alike(upper, lower)):
            return False
        level = [{y for y in ends if abs(y - text.middle[1]) < 0.4 * text.size} for text in (upper, lower)]
        if is_coloured(upper) and not all(alike(upper, block) for block in blocks):
            costs = np.array([_by_colour(upper, colour) for colour in colours])
            if (costs < min(costs.min() + 0.3, 2)).sum() < 2:
                return True
        return len(blocks) > most and not (all(level) and level[0] != level[1])

    while pairs := [(a, b) for n, a in enumerate(blocks) for b in blocks[n + 1 :] if belong(a, b)]:
        upper, lower = min(pairs, key=lambda pair: leading(*pair))
        blocks[blocks.index(upper)] = joined([upper, lower])
        blocks.remove(lower)
    return blocks


def _by_place(text: Text, track: Track) -> float:
    def off(columns: slice | int) -> Floats:
        above, below = track.top[columns] - text.y, text.y - track.bottom[columns]
        return np.asarray(np.maximum(above, below).clip(0) / text.size)

    costs = [
        0.25 * max(gap, 0) + 3 * np.log1p((off(-(way > 0)) / 0.7) ** 2)
        for way in (1, -1)
        if -2.5 < (gap := _gap(text, track.x[-(way > 0)], way)) < 8
    ]
    across = (np.abs(track.x - text.x) - text.length / 2).clip(0) / text.size
    away = np.hypot(across, (off(slice(None)) - text.height / text.size / 2).clip(0)).min()
    return float(min([*costs, 2 + (1.2 if is_coloured(text) else 2.5) * away]))


def _by_colour(text: Text, colour: Floats) -> float:
    """Any text may be black or grey, or white on its layer."""
    if not is_coloured(text):
        both_grey = np.ptp(colour) < 25
        return (
            min(2.0, 2 * abs(np.log(np.linalg.norm(tint_of(text)) / np.linalg.norm(colour))))
            if both_grey
            else 2
        )
    return min(float(angle_between(tint_of(text), colour) / _SAME_HUE) ** 2 / 2, 9)


def _out_of_order(tracks: Sequence[Track], way: int) -> Floats:
    """(line, name). Names that are pushed apart keep the order of the ends, unless two are level."""
    heights = np.array([track.y[-(way > 0)] for track in tracks])
    steps = [
        np.interp(lower - upper, (0.7, 3), (0, _IN_ORDER / 2)) for upper, lower in pairwise(np.sort(heights))
    ]
    ranks = np.cumsum([0, *steps])
    return np.asarray(np.abs(ranks[heights.argsort().argsort(), None] - ranks).clip(max=_IN_ORDER))
