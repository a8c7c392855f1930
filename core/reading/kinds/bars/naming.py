"""Names bars by their axis, and series or bars by a legend's colours."""

from dataclasses import dataclass

from ...legend import Legend
from ...pairing import pair_by_colour, tied
from ...table import Name
from .layout import palette
from .places import Places
from .row import BarRow


@dataclass(frozen=True)
class BarNaming:
    labels: list[Name | None]
    """Of the places."""
    series: list[Name | None]
    all_series: float = 0.995
    unmatched: int = 0
    """Entries of a legend that names the bars, for which there is no bar."""


def name_bars(row: BarRow, places: Places, legend: Legend | None) -> BarNaming:
    surface, entries = row.view.surface, legend.entries if legend else []
    labels = places.named.categories.names
    if places.arrangement != "single":
        pairs = pair_by_colour(places.colours, entries, surface.noisy)
        series = [pair and tied(entries[pair.partner].name, pair.confidence) for pair in pairs]
        return BarNaming(labels, series, 0.99 if all(pairs) and len(pairs) == len(entries) else 0.4)

    bars = [bar for (bar,) in places.bars if bar.segments]
    pairs = pair_by_colour([bar.colour for bar in bars], entries, surface.noisy)
    if places.named.printed * 2 <= len(bars) and len(entries) > 1 and sum(map(bool, pairs)) > 0.7 * len(bars):
        by_bar = {
            bar: pair and tied(entries[pair.partner].name, pair.confidence)
            for bar, pair in zip(bars, pairs, strict=True)
        }
        return BarNaming(
            [by_bar.get(bar) for (bar,) in places.bars],
            [None],
            unmatched=len(entries) - sum(map(bool, pairs)),
        )

    colours, _ = palette([bar.colour for bar in bars], surface.alike)
    pairs = pair_by_colour(colours, entries, surface.noisy)
    name = tied(entries[pairs[0].partner].name, pairs[0].confidence) if len(pairs) == 1 and pairs[0] else None
    # A legend that knows these bars and lists more tells of a line, or of a series too thin to see.
    others = any(pairs) and len(entries) > sum(map(bool, pairs))
    return BarNaming(labels, [name], 0.4 if others else 0.995)
