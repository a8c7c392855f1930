"""Lines and areas."""

from dataclasses import replace

import numpy as np

from capt.core.charts.synthesis.varied import words
from capt.core.charts.synthesis.varied.labels import LabelSet, steps

from ..figure import Note, Panel
from .brief import Brief, rounded, series_of, stack


def _walks(brief: Brief, lines: int, count: int) -> np.ndarray:
    """Within about 0 to 1. They start apart and end apart, so that each can be named there."""
    rng, levels = brief.rng, np.linspace(0.2, 0.9, max(lines, 3))
    starts, ends = (rng.permutation(levels)[:lines] + rng.uniform(-0.035, 0.035, lines) for _ in range(2))
    walks = rng.normal(0, 0.17 / count**0.5, (count, lines)).cumsum(axis=0)
    return (np.linspace(starts, ends, count) + walks - np.linspace(walks[0], walks[-1], count)).T.clip(0.04)


def lines(brief: Brief, least=2, most=5, bands=False, late=False, log=False) -> Panel:
    plan, labels, (measure, top) = brief.plan, steps(brief.count(6, 22), brief.plan), brief.measure()
    texts = brief.series_names(least, most, labels)
    walks = _walks(brief, len(texts), len(labels.texts))
    rows = np.round(10 ** (0.5 + 3.5 * walks), 1) if log else rounded(top * walks, top)
    series = []
    for number, (name, row) in enumerate(zip(texts, rows, strict=True)):
        first = int(brief.rng.integers(2, len(row) - 2)) if late and number % 2 else 0
        spread = np.minimum(row, top * brief.rng.uniform(0.04, 0.07, len(row))) if bands else ()
        series.append(series_of(name, row[first:], range(first, len(row)), spread=spread))
    return brief.panel("dot_line" if plan.chance(0.35) else "line", labels, series, measure, log=log)


def named_ends(brief: Brief) -> Panel:
    panel = lines(brief)
    notes = [Note(s.x[-1], s.high[-1], s.name, n, "right") for n, s in enumerate(panel.series)]
    room = (max(len(note.text) for note in notes) + 3) / brief.letters
    last = len(panel.labels) - 1
    ticks = panel.ticks[:: 1 if panel.angle or len(panel.ticks) < 5 else 2]
    return replace(panel, notes=notes, legend=False, ticks=ticks, reach=(-0.4, last / (1 - room)))


def dated(brief: Brief) -> Panel:
    first, (measure, top) = brief.plan.whole(1995, 2015), brief.measure()
    days = [f"{first + month // 12}-{month % 12 + 1:02}-01" for month in range(brief.plan.whole(50, 130))]
    texts = brief.series_names(1, 3, LabelSet("Date", days, True))
    series = list(map(series_of, texts, rounded(top * _walks(brief, len(texts), len(days)), top / 10)))
    return Panel("line", days, series, value_name=measure, axis="dates", legend=len(series) > 1)


def slope(brief: Brief) -> Panel:
    year, texts = brief.plan.whole(1995, 2015), brief.names(3, 6).texts
    labels = LabelSet("Year", [str(year), str(year + brief.plan.whole(1, 10))], True)
    series = list(map(series_of, texts, np.round(90 * _walks(brief, len(texts), 2))))
    notes = [Note(0, s.high[0], f"{s.name}  {s.high[0]:g}%", n, "left") for n, s in enumerate(series)]
    notes += [Note(1, s.high[1], f"{s.high[1]:g}%", n, "right") for n, s in enumerate(series)]
    panel = brief.panel("dot_line", labels, series, brief.plan.one_of(words.SHARES), legend=False)
    return replace(panel, notes=notes, reach=(-0.7, 1.3), value_axis=False, suffix="%")


def areas(brief: Brief, least=1, most=1) -> Panel:
    labels, (measure, top) = steps(brief.count(7, 24), brief.plan), brief.measure()
    texts = brief.series_names(least, most, labels)
    walks = np.concatenate([_walks(brief, 1, len(labels.texts)) for _ in texts])
    rows = rounded(top * walks.clip(0.12), top)
    arrangement = "stacked" if len(texts) > 1 else "single"
    return brief.panel("area", labels, stack(texts, rows), measure, arrangement=arrangement)
