"""A name for each box: its category, and its series or group if categories have several boxes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...axes import Categories, Side, axis_labels, read_categories
from ...masks import Floats
from ...ocr.text import Text
from ...pairing import tied
from ...patches import difference
from ...plots import Frame
from ...plots.colours import tints
from ...table import Name

_SAME_COLOUR = 80


def name_boxes(
    frame: Frame, side: Side, places: list[float], colours: Floats, used: Sequence[Text]
) -> Categories:
    """`colours` are each box's filling and its outline, (box, 2, 3)."""
    ignore = [*used, *frame.ignored]
    series = _series(frame, colours)
    labelled = [label.place for label in axis_labels(frame.page, side, frame.inner, ignore)]
    if any(series) and 0 < len(labelled) < len(places):
        groups = np.abs(np.subtract.outer(places, labelled)).argmin(axis=1)
        found = read_categories(frame.page, side, frame.inner, labelled, ignore)
        names = [_joined(found.names[group], own) for group, own in zip(groups, series, strict=True)]
        # A group without one of the series may have a box that was missed.
        short = Counter(groups.tolist())
        lacking = [at for at in range(len(labelled)) if short[at] < len(set(series) - {None})]
        labels = axis_labels(frame.page, side, frame.inner, ignore)
        found = Categories(names, [labels[at] for at in lacking], found.texts)
    else:
        found = read_categories(frame.page, side, frame.inner, places, ignore)
        found = _with_groups(frame, side, places, found, ignore)
        if not any(found.names):
            found = replace(found, names=series)
    counts = Counter(name.text for name in found.names if name)
    return replace(found, names=[name and tied(name, 1 / counts[name.text]) for name in found.names])


def _series(frame: Frame, colours: Floats) -> list[Name | None]:
    """By the fillings or by the outlines, whichever the legend is nearer to."""
    entries = frame.legend.entries if frame.legend else []
    if len(entries) < 2:
        return [None] * len(colours)
    paper, listed = np.array(frame.page.background, np.float64), np.array([entry.colour for entry in entries])
    # A thin outline is paler than its colour, so only its tint tells.
    outlines = 2 * difference(tints(colours[:, 1], paper)[:, None], tints(listed, paper))
    apart = np.stack([difference(colours[:, :1], listed), outlines], axis=1)
    apart = apart[:, apart.min(axis=2).mean(axis=0).argmin()]
    best, second = np.sort(apart, axis=1)[:, :2].T
    return [
        tied(entries[entry].name, 1 if far > 1.5 * near + 8 else 0.5) if near < _SAME_COLOUR else None
        for entry, near, far in zip(apart.argmin(axis=1), best, second, strict=True)
    ]


def _with_groups(
    frame: Frame, side: Side, places: list[float], found: Categories, ignore: Sequence[Text]
) -> Categories:
    """Where labels repeat, a further row of them names the groups."""
    texts = [name.text if name else "" for name in found.names]
    period = len(set(texts))
    if not 1 < period < len(texts) or texts != texts[:period] * (len(texts) // period):
        return found
    middles = np.reshape(places, (-1, period)).mean(axis=1).tolist()
    groups = read_categories(frame.page, side, frame.inner, middles, [*ignore, *found.texts])
    names = [_joined(groups.names[at // period], name) or name for at, name in enumerate(found.names)]
    return Categories(names, found.strays, found.texts + groups.texts)


def _joined(category: Name | None, series: Name | None) -> Name | None:
    if not (category and series):
        return None
    return Name(f"{category.text}, {series.text}", category.confidence * series.confidence, category.printed)
