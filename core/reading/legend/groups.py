"""Which names with samples belong together, and whether they make a legend.

A tick mark beside a number and a bar beside its name look like entries too. What makes a legend is that the
samples are alike in size, stand in line, and differ in colour or in shape.
"""

import numpy as np

from ..numbers import number_in
from ..patches import difference
from .pairs import LegendPair, box_of
from .samples import LegendSample

_OTHER_COLOUR, _OTHER_SHAPE = 14, 0.17


def grouped(pairs: list[LegendPair]) -> list[list[LegendPair]]:
    groups: list[list[LegendPair]] = []
    for pair in pairs:
        near = [group for group in groups if any(_in_line(pair, other) for other in group)]
        groups = [group for group in groups if group not in near]
        groups.append([pair, *(other for group in near for other in group)])
    return groups


def without_values(group: list[LegendPair]) -> list[LegendPair]:
    """A short bar and its number may be in line with a legend, where its colour has a name in words."""
    worded = [pair.sample.colour for pair in group if not number_in(pair.text)]
    if len(worded) < 2:
        return group
    return [
        pair
        for pair in group
        if not number_in(pair.text) or difference(worded, pair.sample.colour).min() > _OTHER_COLOUR
    ]


def _in_line(one: LegendPair, other: LegendPair) -> bool:
    letter = max(one.letter, other.letter)
    if min(one.letter, other.letter) < 0.6 * letter:
        return False
    # Dots, lines and patches may share a legend, whose names are then as far from the middle of each.
    mixed = one.sample.kind != other.sample.kind or one.sample.kind == "dot"
    indented_alike = abs(one.indent - other.indent) < 0.3 * letter
    plain = one.sample.is_no_letter and other.sample.is_no_letter
    if not (one.sample.resembles(other.sample, letter) or (mixed and plain and indented_alike)):
        return False
    across, down = np.abs(np.subtract(one.sample.box.centre, other.sample.box.centre))
    both = box_of([one, other])
    if across < 0.5 * letter:
        flush = min(abs(one.text.box[side] - other.text.box[side]) for side in (0, 2)) < 0.5 * letter
        return bool(flush and down < 7 * letter)
    spaced_alike = indented_alike or abs(one.gap - other.gap) < 0.6 * letter
    between = both.width - one.box.width - other.box.width
    if down < 0.35 * letter:
        return spaced_alike and between < 16 * letter
    return bool(spaced_alike and down < 2.8 * letter and between < 0)  # Rows that are centred, or wrapped.


def merit(group: list[LegendPair]) -> float:
    """About the number of entries, and 0 for what is no legend."""
    samples = [pair.sample for pair in group]
    numeric = sum(bool(number_in(pair.text)) for pair in group) > 0.75 * len(group)
    if len(group) == 1:
        (pair,), (sample,) = group, samples
        large = sample.box.width >= (1.2 if sample.kind == "line" else 0.5) * pair.letter
        usual_hand = pair.hand == "left" or "line" in sample.kind
        plain = sample.plain and large and usual_hand and pair.gap < 1.6 * pair.letter
        at_a_lines_end = np.abs(sample.colour - pair.text.colour).max() < 50 < np.ptp(sample.colour) + 20
        is_entry = plain and not numeric and not at_a_lines_end and len(pair.text.lines) == 1
        return float(is_entry) / (1 + 0.1 * pair.gap / pair.letter)
    # Tick marks follow their labels, and the pixels give them several shapes.
    markers = not numeric and group[0].hand == "left" and any(sample.kind == "dot" for sample in samples)

    def differ(one: LegendSample, other: LegendSample) -> bool:
        shaped = (
            markers and one.plain and other.plain and np.abs(one.shape - other.shape).mean() > _OTHER_SHAPE
        )
        return bool(shaped or difference(one.colour, other.colour) > _OTHER_COLOUR)

    distinct = sum(all(differ(sample, other) for other in samples[:at]) for at, sample in enumerate(samples))
    if sum(sample.is_no_letter or sample.kind == "patch" for sample in samples) <= len(group) / 2:
        return 0
    uneven = np.ptp([sample.box.width for sample in samples]) > 0.25 * group[0].letter
    beside_bars = group[0].hand == "right" and samples[0].kind in ("patch", "dot")
    if uneven and (beside_bars or (numeric and all(sample.kind == "patch" for sample in samples))):
        return 0  # Short bars, after their names or before their numbers.
    hues = np.array([sample.colour - sample.colour.mean() for sample in samples])
    strokes = all("line" in sample.kind for sample in samples)
    long = all(pair.sample.box.width > 1.5 * pair.letter for pair in group)
    if strokes and np.ptp(hues, axis=0).max() < _OTHER_COLOUR:
        # Tick marks come out in several greys. Lines that are told apart by their dashes have longer samples.
        distinct = len(group) if long and not numeric else 0
    if distinct < max(2, 0.5 * len(group)) or (numeric and not _regular(group)):
        return 0
    # In a row, each name but one has a sample on its wrong side too, which is farther away.
    gap = float(np.mean([pair.gap / pair.letter for pair in group]))
    return len(group) - 0.05 * (group[0].hand == "right") - 0.05 * gap


def _regular(group: list[LegendPair]) -> bool:
    """Whether all stand in one row or in columns, as the values printed beside a chart's marks seldom do."""
    centres = np.array([(pair.text.box.left, pair.sample.box.centre[0], pair.text.y) for pair in group])
    if np.diff(np.sort(centres[:, 2])).min() > 4 * group[0].letter:
        return False  # The ticks of an axis.
    aligned = np.abs(centres[:, None] - centres) < 0.2 * group[0].letter
    return bool((aligned.any(axis=2).sum(axis=1) > 1).all())
