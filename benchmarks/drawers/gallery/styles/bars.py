"""Bars: plain, grouped, stacked and diverging."""

from dataclasses import replace
from functools import partial

import numpy as np

from capt.core.charts.synthesis.varied import words
from capt.core.charts.synthesis.varied.labels import steps

from ..figure import Note, Panel
from .brief import Brief, rounded, series_of, shares_of, stack

_OPINIONS = [
    ("Oppose", "Favor"),
    ("Worse", "Better"),
    ("Men", "Women"),
    ("Very bad", "Bad", "Good", "Very good"),
    ("Never", "Rarely", "Often", "Always"),
]


def _print_values(panel: Panel, axis: bool) -> Panel:
    within = panel.arrangement in ("stacked", "diverging")
    side = "within" if within else "right" if panel.level else "above"
    notes = [
        Note(x, (low + high) / 2 if within else high, f"{value:g}{panel.suffix}", number, side)
        for number, each in enumerate(panel.series)
        for x, low, high, value in zip(each.x, each.low, each.high, each.values, strict=True)
    ]
    least, most = min(min(each.low) for each in panel.series), max(max(each.high) for each in panel.series)
    limits = (1.03 * least, (1.03 if within else 1.17) * most)
    return replace(panel, notes=notes, value_axis=axis, limits=limits)


def bars(brief: Brief, most_series=1, tiny=False, errors=False, printed=False, hatched=False) -> Panel:
    plan, several = brief.plan, most_series > 1
    level = not errors and plan.chance(0.45)
    labels = brief.names(3, 5 if several else 10, 24 if level else 11)
    if not level and plan.chance(0.3):
        labels = steps(len(labels.texts), plan)
    texts = brief.series_names(1 if errors or printed else 2, most_series, labels) if several else [""]
    (measure, top), suffix = brief.measure(), ""
    if printed or plan.chance(0.25):
        measure, top, suffix = plan.one_of(words.SHARES), 80, "%"
    rows = rounded(top * brief.rng.uniform(0.15, 1, (len(texts), len(labels.texts))), top)
    if tiny and not brief.small:
        rows[0, brief.rng.integers(len(labels.texts))] = rounded(top * plan.one_of([0, 0.008]), top)
    if not (several or labels.stepped) and plan.chance(0.5):
        rows = -np.sort(-rows)
    thickness = plan.between(0.65, 0.85) / len(texts)
    series = [
        series_of(
            name,
            row,
            x=np.arange(len(row)) + (number - (len(texts) - 1) / 2) * thickness,
            spread=row * brief.rng.uniform(0.05, 0.2, len(row)) if errors else (),
        )
        for number, (name, row) in enumerate(zip(texts, rows, strict=True))
    ]
    panel = brief.panel(
        "horizontal_bar" if level else "vertical_bar",
        labels,
        series,
        measure,
        arrangement="grouped" if len(series) > 1 else "single",
        level=level,
        thickness=thickness,
        suffix=suffix,
        hatched=hatched,
    )
    fits = rows.size * 7 < brief.letters
    return (
        _print_values(panel, not printed) if printed or (fits and not errors and plan.chance(0.3)) else panel
    )


def stacked(brief: Brief) -> Panel:
    plan = brief.plan
    level, (measure, top) = plan.chance(0.5), brief.measure()
    labels = brief.names(3, 8, 20) if level else steps(brief.count(4, 9), plan)
    texts = brief.series_names(2, 5, labels)
    kind = "horizontal_bar" if level else "vertical_bar"
    panel = partial(brief.panel, kind, labels, arrangement="stacked", level=level)
    if plan.chance(0.5):
        rows = rounded(top * brief.rng.uniform(0.08, 0.6, (len(texts), len(labels.texts))), top)
        return panel(stack(texts, rows), measure)
    shares = panel(stack(texts, shares_of(brief, len(texts), len(labels.texts))), "Share (%)")
    return _print_values(shares, plan.chance(0.5))


def diverging(brief: Brief) -> Panel:
    labels, texts = brief.names(4, 9, 22), brief.plan.one_of(_OPINIONS)
    rows = shares_of(brief, len(texts), len(labels.texts)) - brief.rng.integers(2, size=len(labels.texts))
    series = stack(texts, rows, base=-rows[: len(texts) // 2].sum(axis=0))
    panel = brief.panel("horizontal_bar", labels, series, "Share (%)", arrangement="diverging", level=True)
    return _print_values(panel, axis=False)
