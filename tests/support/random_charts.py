"""Seeded charts with many ties and touching lines, and labels chosen to trouble a parser."""

import numpy as np

from capt.core.charts.chart import FIGCAP_TYPES, Chart, Series

COLOURS = [
    "Blue", "Sky Blue", "Deep Sky Blue", "Light Sky Blue", "Red", "Dark Red", "Tan", "Gold", "Sea Green",
    "Green", "Medium Sea Green", "Light Golden Rod Yellow",
]  # fmt: skip
AWKWARD = [
    "U.S.", "Research and Development", "1", "5", "1.5", "2,088.9%", "A", "This", "It is", "line", "and",
    "Red Crosses", "Korea, Rep.", "mW", "MW", "{subject}", "(a+b)*", "Straße", "東京", ".NET", "-3", "Q1: EU",
    "is the maximum", "And More", "two\nlines",
]  # fmt: skip


def random_charts(count, labels=COLOURS, seed=0):
    rng = np.random.default_rng(seed)
    for index in range(count):
        kind = FIGCAP_TYPES[index % 5]
        size = rng.integers(2, 11 if "bar" in kind else 8)
        points = rng.integers(5, 21) if "line" in kind else 1
        wiggle = rng.normal(size=(size, points)).cumsum(axis=1) * rng.uniform(0, 3, (size, 1))
        values = np.abs(np.rint(rng.uniform(5, 40, (size, 1)) + wiggle)) + 1
        x = rng.integers(1, 4, points).cumsum().astype(float).tolist() if points > 1 else []
        names = [labels[place] for place in rng.permutation(len(labels))[:size]]
        yield Chart(kind, [Series(name, row.tolist()) for name, row in zip(names, values, strict=True)], x)


def bars(kind="vertical_bar", **heights):
    return Chart(kind, [Series(label, [height]) for label, height in heights.items()])


def lines(x, **values):
    return Chart("line", [Series(label, line) for label, line in values.items()], x)
