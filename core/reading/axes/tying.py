"""Ties the labels of an axis to the places that they point at."""

from dataclasses import dataclass

import numpy as np

from ..ocr.text import Text
from .rows import Anchor, AxisLabel, Side, is_slanted, place_of


@dataclass(frozen=True)
class Tie:
    taken: dict[int, Text]
    strays: list[AxisLabel]
    worth: float
    """The labels that found a place, less a share of each for its distance from there."""


def best_tie(texts: list[Text], side: Side, places: list[float], pitch: float) -> tuple[Tie, float]:
    """With the confidence that the labels do not all belong one place further on."""
    tie = _tie(texts, side, "end", places, pitch)
    if not any(map(is_slanted, texts)):
        return tie, 1
    other = _tie(texts, side, "middle", places, pitch)
    if all(tie.taken.get(index, text) is text for index, text in other.taken.items()) and (
        set(tie.taken) <= set(other.taken) or set(other.taken) <= set(tie.taken)
    ):
        return max(tie, other, key=lambda each: each.worth), 1
    # Most programs point with the end. A label that is left over, or a neater fit, tells against either way.
    lead = tie.worth - other.worth + 0.4
    return (tie if lead > 0 else other), 1 if abs(lead) > 0.35 else 0.7


def _tie(texts: list[Text], side: Side, anchor: Anchor, places: list[float], pitch: float) -> Tie:
    pointed = np.array([place_of(text, side, anchor) for text in texts])
    off = pointed[:, None] - places
    nearest = np.abs(off).argmin(axis=1)
    misses = off[np.arange(len(texts)), nearest]
    if len(texts) > 2 and is_slanted(texts[0]):  # Programs differ in which corner of a label they pin.
        misses -= np.clip(np.median(misses), -0.5 * texts[0].size, 0.5 * texts[0].size)
    taken: dict[int, Text] = {}
    strays, worth = [], 0.0
    for index in np.abs(misses).argsort():
        text, miss = texts[index], abs(misses[index])
        if miss < min(0.4 * pitch, 0.15 * pitch + 0.6 * text.size) and nearest[index] not in taken:
            taken[int(nearest[index])] = text
            worth += 1 - min(1, max(0, miss - 1.5) / text.size)
        else:
            strays.append(AxisLabel(float(pointed[index]), text))
    return Tie(taken, sorted(strays, key=lambda label: label.place), worth)
