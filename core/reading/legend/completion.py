"""Adds the entries of a legend that were not made out alone, where the others say that they must be."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ...charts.geometry import Rectangle
from ..ocr.text import Text
from ..page import Page
from ..rereading import read_again
from .pairs import LegendPair, blocks_of, lines_of
from .samples import LegendSample, sample_within

_REACH = 4.5
"""How far the next entry of a column may be, in heights of a letter."""
_MOST_ENTRIES = 40


def completed(page: Page, group: list[LegendPair], texts: list[Text]) -> list[LegendPair]:
    group, searched = list(group), 0
    while searched < min(len(group), _MOST_ENTRIES):
        model, searched = group[searched], searched + 1
        for text in _names_in_line(model, texts):
            free = lines_of(group).isdisjoint(text.lines)
            if free and (
                sample := _sample_at(page, group, model, model.sample.box.centre[0], text.middle[1])
            ):
                group.append(replace(model, text=text, sample=sample))
        for x, y in [*_steps(group, model), *_starts(model, texts), *_blots(page, model)]:
            sample = _sample_at(page, group, model, x, y)
            if sample and _is_twin(sample, model) and (name := _read_name(page, model, sample)):
                group.append(replace(model, text=name, sample=sample))
    # The first word of a name, if it was not detected, looks like the sample of the rest.
    names = [pair.text for pair in group if pair.text not in texts and not pair.text.parts]
    return [
        pair
        for pair in group
        if pair.sample.is_no_letter
        or not any(name.holds(*pair.sample.box.centre) for name in names if name is not pair.text)
    ]


def _names_in_line(model: LegendPair, texts: list[Text]) -> Iterator[Text]:
    """Those whose samples a grid line, a neighbour or the data may touch."""
    side = 0 if model.hand == "left" else 2
    yield from blocks_of(
        [
            text
            for text in texts
            if abs(text.box[side] - model.text.box[side]) < 0.4 * model.letter
            and abs(text.y - model.text.y) < _REACH * model.letter
            and 0.7 < text.size / model.text.size < 1.4
        ]
    )


def _sample_at(
    page: Page, group: list[LegendPair], model: LegendPair, x: float, y: float
) -> LegendSample | None:
    half, tall = max(pair.sample.box.width for pair in group) / 2, max(0.6 * model.letter, 4)
    if model.sample.kind == "patch":
        tall = max(tall, model.sample.box.height / 2 + 1)
    box = Rectangle(x - half, y - tall, x + half, y + tall)
    middle = box.inset(top=0.7 * tall, bottom=0.7 * tall)
    if any(middle.touches(pair.box) for pair in group):
        return None
    sample = sample_within(page, box, model.letter)
    return None if sample and any(sample.box.grown(-1).touches(p.sample.box) for p in group) else sample


def _steps(group: list[LegendPair], model: LegendPair) -> list[tuple[float, float]]:
    """Where a sample would be that kept step in its row: before, between or after two others."""
    x, y = model.sample.box.centre
    row = sorted(pair.sample.box.centre[0] for pair in group if abs(pair.sample.box.centre[1] - y) < 3)
    steps = [(one, other) for one, other in pairwise(row) if x in (one, other)]
    return [(one + share * (other - one), y) for one, other in steps for share in (-1, 0.5, 2)]


def _starts(model: LegendPair, texts: list[Text]) -> list[tuple[float, float]]:
    """Of its neighbours in a row, which may have swallowed their samples."""
    box, around = model.sample.box, model.box.inset(left=-4 * model.letter, right=-4 * model.letter)
    level = [text for text in texts if abs(text.y - model.text.y) < 0.4 * model.letter]
    near = [text for text in level if text.box.touches(around) and model.hand == "left"]
    return [(text.box.left + box.width / 2, box.centre[1]) for text in near]


def _blots(page: Page, model: LegendPair) -> list[tuple[float, float]]:
    """The middles of whatever is above and below a sample."""
    reach, box = _REACH * model.letter, model.sample.box
    rows, columns = box.inset(top=-reach, bottom=-reach).window
    contrast = np.abs(page.pixels[rows, columns] - np.array(model.text.ground)).max(axis=2)
    inked = (contrast > 30).mean(axis=1) > 0.1
    ends = np.flatnonzero(np.diff(inked, prepend=False, append=False)).reshape(-1, 2)
    return [(box.centre[0], rows.start + float(each.mean())) for each in ends]


def _is_twin(sample: LegendSample, model: LegendPair) -> bool:
    """With no name to vouch for it, it must be of the same size, and no letter of a title."""
    own = model.sample
    sized = max(abs(sample.box.width - own.box.width), abs(sample.box.height - own.box.height)) <= 2
    tinted = np.ptp(sample.colour) > 25 and np.ptp(sample.colour - model.text.colour) > 40
    return bool(sized and (sample.kind == own.kind == "patch" or (sample.is_no_letter and tinted)))


def _read_name(page: Page, model: LegendPair, sample: LegendSample) -> Text | None:
    """A lone letter is often not detected, and OCR may take a sample for the first letter of its name."""
    (x, y), letter = sample.box.centre, model.letter
    known = [text for text in page.texts if not text.angle and text.holds(x, y) and len(text.text) > 1]
    if model.hand == "right":
        start, end = x - model.indent - model.text.length - letter, x - model.indent
    else:
        start = x + model.indent
        end = known[0].box.right if known else start + max(model.text.length, 3 * letter) + letter
        # The detector may have found the end of the name alone.
        end = max([end, *(text.box.right + 1 for text in page.texts if not known and text.holds(end, y))])
    box = Rectangle(start, y - letter / 2, end, y + letter / 2).grown(0.3 * letter)
    if model.hand == "left":
        box = box._replace(left=max(box.left, sample.box.right + 1))
    if min(box.left, box.top, len(page.pixels) - box.bottom) < 0 or (
        known and known[0].box.left < x - model.indent
    ):
        return None
    text = read_again(page, box)
    if text is None or not any(map(str.isalnum, text.text)):
        return None
    return replace(text, whole=known[0]) if known else text
