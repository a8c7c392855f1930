"""Names bars by their axis, and series or bars by a legend's colours or by what is written at them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ...legend import Legend
from ...masks import Floats, opened
from ...ocr.text import Text
from ...pairing import names_by_colour, tied
from ...patches import difference
from ...table import Name
from .headers import find_bar_labels, find_headers
from .layout import palette
from .places import Places
from .row import BarRow
from .series import BarSeries


@dataclass(frozen=True)
class BarNaming:
    labels: list[Name | None]
    """Of the places."""
    series: list[Name | None]
    all_series: float = 0.995
    unmatched: int = 0
    """Entries of a legend that names the bars, for which there is no bar."""
    texts: list[Text] = field(default_factory=list)
    """The names of the series, if no legend has them."""
    spare: Sequence[Text] = ()
    """Headers that stand over no bars."""


def name_series(
    row: BarRow, places: Places, series: Sequence[BarSeries], legend: Legend | None, ignore: Sequence[Text]
) -> BarNaming:
    """Of several."""
    entries, labels = legend.entries if legend else [], places.named.categories.names
    drawn = [each.colour for each in series if each.colour is not None]
    found = iter(_listed(row, drawn, legend) if legend else [None] * len(drawn))
    names = [None if each.colour is None else next(found) for each in series]
    if legend and entries[0].kind == "text":  # Where a name stands says more than the colour of thin letters.
        ignore = [text for text in ignore if text not in legend.texts]
    elif all(names) and legend:
        return BarNaming(labels, names, legend.confidence if len(names) == len(entries) else 0.4)
    headers = (find_bar_labels if places.grouped else find_headers)(row, series, ignore)
    if headers.texts and len(headers.texts) >= sum(map(bool, names)):
        # One beyond all the bars heads a column of numbers.
        within = [text for text in headers.spare if row.view.vertical or text.box.left < row.plot.right]
        whole = 0.98 if all(headers.names) and not within else 0.4
        return BarNaming(labels, headers.names, whole, texts=headers.texts, spare=headers.spare)
    return BarNaming(labels, names, 0.9 if all(names) and len(names) == len(entries) else 0.4)


def _listed(row: BarRow, colours: list[Floats], legend: Legend) -> list[Name | None]:
    entries = legend.entries
    names = names_by_colour(colours, entries, row.view.surface.noisy)
    if len(entries) < len(colours):  # Two names may have been taken for one.
        return [name and tied(name, 0.8) for name in names]
    apart = difference(np.array(colours)[:, None], [entry.colour for entry in entries])
    grey = np.ptp([entry.colour for entry in entries], axis=1).min() < 20
    if (
        len(entries) > len(colours)
        or not grey
        or (apart.min(axis=1).max() < 20 and (apart < 20).sum() == len(colours))
    ):
        return names
    # A small sample shows little of a pattern, but a legend keeps the order of its series, or reverses it.
    by_columns = sorted(range(len(entries)), key=lambda at: round(entries[at].sample.left / 10))
    forwards = [tuple(range(len(entries))), tuple(by_columns)]
    orders = list(dict.fromkeys([*forwards, *(order[::-1] for order in forwards)]))
    costs = np.array([2 * np.log1p((apart[range(len(colours)), order] / 20) ** 2).sum() for order in orders])
    odds = np.exp(costs.min() - costs) * [
        8 if order in forwards and row.view.vertical else 1 for order in orders
    ]
    best = orders[int(odds.argmax())]
    return [tied(entries[at].name, 0.97 * float(odds.max() / odds.sum())) for at in best]


def absent_series(row: BarRow, legend: Legend | None, naming: BarNaming) -> list[Name]:
    """The entries of the bars' legend whose colour is nowhere in the plot, since their values are tiny."""
    found = {name.text for name in naming.series if name}
    if legend is None or not all(naming.series) or naming.texts or row.unexplained > 0.02:
        return []
    surface, kinds = row.view.surface, {entry.kind for entry in legend.entries if entry.name.text in found}
    plot = surface.pixels.copy()
    plot[legend.box.grown(2).window] = surface.page.background
    plot = plot[row.plot.grown(row.width).window]
    return [
        entry.name
        for entry in legend.entries
        # A series that was switched off is listed in grey.
        if entry.name.text not in found and entry.kind in kinds and np.ptp(entry.colour) > 20
        if not opened(difference(plot, entry.colour) < 25, 3, 3).any()
    ]


def name_bars(row: BarRow, places: Places, legend: Legend | None) -> BarNaming:
    """Of one series."""
    surface, entries = row.view.surface, legend.entries if legend else []
    labels = places.named.categories.names
    bars = [bar for (bar,) in places.bars if bar.segments]
    colours = [bar.colour for bar in bars]
    names = names_by_colour(colours, entries, surface.noisy)
    named = sum(map(bool, names))
    if places.named.printed * 2 <= len(bars) and len(entries) > 1 and named > 0.7 * len(bars):
        by_bar = dict(zip(bars, names, strict=True))
        return BarNaming([by_bar.get(bar) for (bar,) in places.bars], [None], unmatched=len(entries) - named)

    names = names_by_colour(palette(colours, surface.alike)[0], entries, surface.noisy)
    # A legend that knows these bars and lists more tells of a line, or of a series too thin to see.
    others = any(names) and len(entries) > sum(map(bool, names))
    return BarNaming(labels, names if len(names) == 1 else [None], 0.4 if others else 0.995)
