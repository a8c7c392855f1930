"""Bars whose labels come round again under each of several headings are groups, and the labels are series."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...ocr.text import Text
from ...table import Name
from .headers import wording, wrapped
from .places import Places, has_ink
from .row import BarRow


class Nested(NamedTuple):
    places: Places
    series: list[Name | None]


def find_nested(row: BarRow, places: Places, ignore: Sequence[Text]) -> Nested | None:
    pairs = zip(places.bars, places.named.categories.names, strict=True)
    drawn = [(bars[0], name) for bars, name in pairs if has_ink(bars)]
    labels = [name.text for _, name in drawn if name]
    if len(labels) < len(drawn):
        return None
    count = len(set(labels))
    plain = len(places.bars[0]) == 1 and all(len(bar.segments) == 1 for bar, _ in drawn)
    if not plain or not 1 < count < len(drawn) or labels != labels[:count] * (len(drawn) // count):
        return None
    groups = [[bar for bar, _ in drawn[first : first + count]] for first in range(0, len(drawn), count)]
    texts = [
        text
        for text in wording(row.view.surface.page, ignore)
        if not any(text.text in each for each in labels)
    ]
    blocks = [block for block in wrapped(texts) if row.view.levels(block.box)[0] < row.base + 2 * block.size]
    headings: list[Text] = []
    start = 2 * groups[0][0].left - groups[1][0].left + groups[0][-1].right - groups[0][0].left
    for group in groups:
        own = [block for block in blocks if start < np.mean(row.view.places(block.box)) < group[-1].right]
        if not own or (len(own) > 1 and headings):
            return None
        headings.append(own[-1])  # A subtitle may be just above the first.
        start = group[-1].right
    old = places.named.categories
    names: list[Name | None] = [Name(text.text, 0.97 * text.confidence) for text in headings]
    named = replace(
        places.named, categories=replace(old, names=names, strays=[], texts=[*old.texts, *headings])
    )
    middles = [(group[0].place + group[-1].place) / 2 for group in groups]
    return Nested(
        Places(middles, groups, named, grouped=True, regular=True), [name for _, name in drawn[:count]]
    )
