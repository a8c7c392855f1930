"""Names bars by their axis, and series or bars by a legend's colours."""

from dataclasses import dataclass

from ...legend import Legend
from ...pairing import names_by_colour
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
        names = names_by_colour(places.colours, entries, surface.noisy)
        return BarNaming(labels, names, 0.99 if all(names) and len(names) == len(entries) else 0.4)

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
