"""Names for points: the category that each stands in, or the words that are written beside it."""

from collections.abc import Sequence

import numpy as np

from ...axes import Categories, Side, axis_labels, read_categories
from ...numbers import number_in
from ...ocr.text import Text
from ...pairing import pair_up, tied
from ...plots import Frame
from ...plots.ink import is_writing
from ...table import Name
from .points import Point

_MOST_NAMES = 60
_FARTHEST = 1.5
"""From a marker to its name, in sizes of the font."""


def categories_of(frame: Frame, side: Side, places: list[float], used: Sequence[Text]) -> Categories:
    """Points may be dodged or jittered about their category."""
    labels = axis_labels(frame.page, side, frame.inner, used)
    labelled = np.array([label.place for label in labels])
    if len(labels) < 2:
        return Categories([None] * len(places), [], [])
    found = read_categories(frame.page, side, frame.inner, labelled.tolist(), used)
    apart = np.abs(np.subtract.outer(places, labelled))
    are_numbers = all(number_in(label.text) for label in labels)
    nearest, near = (
        apart.argmin(axis=1),
        apart.min(axis=1) < (0.1 if are_numbers else 0.42) * np.diff(labelled).min(),
    )
    if near.mean() < 0.95:  # The labels are ticks of a scale that was not read, or only some are printed.
        return Categories([None] * len(places), [], found.texts)
    names = [found.names[at] if close else None for at, close in zip(nearest, near, strict=True)]
    return Categories(names, [label for at, label in enumerate(labels) if at not in nearest], found.texts)


def names_beside(frame: Frame, points: list[Point], used: Sequence[Text]) -> Categories:
    texts = [
        text
        for text in frame.page.texts_but(used)
        if is_writing(text)
        and frame.outer.touches(text.box)
        and sum(map(str.isalpha, text.text)) > 1
        and not set(text.text) & set("=<>")
    ]
    names: list[Name | None] = [None] * len(points)
    if not 1 < len(texts) <= _MOST_NAMES:
        return Categories(names, [], [])
    places = np.array([(point.x, point.y) for point in points])
    radii = np.array([point.marker.size / 2 for point in points])
    gaps = np.array([(text.box.distance_to(places) - radii).clip(0) / text.size for text in texts])
    near = np.flatnonzero(gaps.min(axis=0) < _FARTHEST)
    if not 0 < len(near) <= 2 * _MOST_NAMES:
        return Categories(names, [], [])
    pairs = pair_up(6 * gaps[:, near], alone=6 * _FARTHEST)
    # Notes lie beside points by chance. Names do so all together.
    share = sum(pair is not None for pair in pairs) / len(texts)
    for text, pair in zip(texts, pairs, strict=True):
        if pair and share > 0.6:
            names[near[pair.partner]] = tied(text.name, pair.confidence * (0.97 if len(texts) > 3 else 0.8))
    return Categories(names, [], [text for text, pair in zip(texts, pairs, strict=True) if pair])
