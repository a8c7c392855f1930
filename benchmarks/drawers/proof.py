"""What a library really printed. Libraries skip, wrap, cut and overprint labels without saying so."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from matplotlib.path import Path as Outline
from PIL import Image

from .order import Order

_MOST_LINES = 4
_IN_A_ROW = 4
"""Pixels by which the labels of one axis may be out of line."""


@dataclass(frozen=True)
class Written:
    text: str
    corners: list[list[float]]
    """Of the line's ink, in the pixels of the design."""


@dataclass(frozen=True)
class Proof:
    image: Image.Image
    texts: list[Written]
    """In the order in which they were drawn."""


def printed_labels(order: Order, proof: Proof) -> list[str] | None:
    """Those of the chart's labels that stand whole on the picture. None if a person could not read it."""
    size = (order.design.width + 1, order.design.height + 1)
    if abs(proof.image.width / proof.image.height - size[0] / size[1]) > 0.05:
        return None  # The library outgrew its page, or took another.
    outlines = [Outline([*each.corners, each.corners[0]], closed=True) for each in proof.texts]
    if any((outline.vertices < -1).any() or (outline.vertices > size).any() for outline in outlines):
        return None
    if any(one.intersects_path(other) for one, other in combinations(outlines, 2)):
        return None
    chart, places = order.chart, _places(order, proof.texts)
    needed = [chart.title, chart.value_name, chart.category_name, *order.names]
    if not all(_find(text, proof.texts) for text in needed if text):
        return None
    if (
        len(places) < (3 if order.stepped and chart.type != "pie" else len(order.places))
        and places != order.places
    ):
        return None
    return chart.labels if order.several else places


def _places(order: Order, texts: list[Written]) -> list[str]:
    pie = order.chart.type == "pie"
    found = {place: _find(place, texts, with_value=pie) for place in order.places}
    if pie or not all(map(str.isdigit, order.places)):
        return [place for place in order.places if found[place]]

    # A number may also be a tick or a value, so take the longest row that stands in one line.
    def edge(text: Written) -> float:
        corners = np.array(text.corners)
        return float(corners[:, 0].max() if order.level else corners[:, 1].min())

    edges = {place: np.array([edge(text) for text in texts]) for place, texts in found.items()}
    lines = [line for own in edges.values() for line in own]
    rows = [[place for place, own in edges.items() if (abs(own - line) <= _IN_A_ROW).any()] for line in lines]
    return max(rows, key=len, default=[])


def _find(wanted: str, texts: list[Written], with_value: bool = False) -> list[Written]:
    """The first line of each run of lines that spells it."""
    pattern = re.compile(
        r"\s*".join(map(re.escape, wanted.replace(" ", ""))) + (r"([:;,]? .*)?" * with_value)
    )
    return [
        first
        for start, first in enumerate(texts)
        if any(
            pattern.fullmatch(" ".join(line.text for line in texts[start : start + count]))
            for count in range(1, _MOST_LINES + 1)
        )
    ]
