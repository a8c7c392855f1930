"""Pies, scatter plots, histograms, boxes and heat maps."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from capt.core.charts.synthesis.varied import words
from capt.core.charts.synthesis.varied.labels import LabelSet, steps
from capt.core.reading.table import BOX_LEVELS

from ..figure import Note, Panel
from .brief import Brief, rounded, series_of, shares_of


def pie(brief: Brief) -> Panel:
    labels, plan = brief.names(3, 6), brief.plan
    series = [series_of("", shares_of(brief, len(labels.texts), 1)[:, 0])]
    legend, hole = plan.chance(0.5) and not brief.small, plan.one_of([0, 0, 0.45])
    return Panel("pie", labels.texts, series, labels.name, "Share", legend=legend, hole=hole, suffix="%")


def scatter(brief: Brief) -> Panel:
    plan, rng, (measure, top) = brief.plan, brief.rng, brief.measure()
    across = plan.one_of([name for name in words.AMOUNTS if name != measure])
    span, count = plan.one_of([1, 10, 60, 500]), plan.one_of([8, 14, 25, 50, 150])
    tie, series = rng.choice([-0.95, -0.7, 0, 0.7, 0.95]), []
    for name in brief.series_names(1, 3, LabelSet(across, [], False)):
        x = rng.normal(rng.uniform(-0.7, 0.7), 1, count)
        y = tie * x + (1 - tie**2) ** 0.5 * rng.normal(0, 1, count)
        series.append(series_of(name, np.round(top * (4 + y) / 7, 3), np.round(span * (4.5 + x) / 8, 4)))
    return Panel("scatter", [], series, across, measure, axis="numbers", legend=len(series) > 1)


def histogram(brief: Brief) -> Panel:
    plan, rng, count = brief.plan, brief.rng, brief.count(8, 24)
    edges = plan.one_of([0.1, 0.5, 1, 2, 5, 10, 50]) * (plan.one_of([0, 0, 5, 10]) + np.arange(count + 1))
    sample = rng.beta(*rng.uniform(1.3, 5, 2), plan.one_of([150, 600, 3000]))
    series = [series_of("", np.histogram(sample, count)[0], (edges[1:] + edges[:-1]) / 2)]
    labels = [f"{low:g} to {high:g}" for low, high in pairwise(edges)]
    axes = plan.one_of(words.AMOUNTS), plan.one_of(["Count", "Frequency", "Number of samples"])
    return Panel("histogram", labels, series, *axes, axis="numbers", thickness=float(edges[1] - edges[0]))


def boxes(brief: Brief) -> Panel:
    labels, (measure, top), rng = brief.names(3, 7), brief.measure(), brief.rng
    count = len(labels.texts)
    gaps = rng.uniform([0.2, 0.06, 0.04, 0.04, 0.06], [0.5, 0.2, 0.12, 0.12, 0.2], (count, 5))
    levels = rounded(top * gaps.cumsum(axis=1).T, top)
    outliers = [(x, float(levels[-1, x] + top * rng.uniform(0.04, 0.2))) for x in range(count)]
    looks = {"level": brief.plan.chance(0.25), "thickness": brief.plan.between(0.45, 0.75), "legend": False}
    series = list(map(series_of, BOX_LEVELS, levels))
    return brief.panel("box", labels, series, measure, outliers=outliers[:: rng.integers(2, 5)], **looks)


def heat_map(brief: Brief) -> Panel:
    labels, (measure, top) = steps(brief.count(4, 8), brief.plan), brief.measure()
    texts = brief.names(3, 8).texts
    rows = rounded(top * brief.rng.uniform(0.1, 1, (len(texts), len(labels.texts))), top)
    notes = [Note(x, y, f"{value:g}", y, "within") for (y, x), value in np.ndenumerate(rows)]
    printed = brief.plan.chance(0.5) and not brief.small
    series = list(map(series_of, texts, rows))
    narrow = replace(brief, letters=brief.letters - 12)
    return narrow.panel("heat_map", labels, series, measure, legend=False, notes=notes * printed)
