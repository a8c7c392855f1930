"""Puts together the parts of one chart that has no frame, and gaps that make it look like several."""

from collections.abc import Sequence
from itertools import pairwise

from ...charts.geometry import Rectangle
from ..numbers import number_in
from ..ocr.text import Text
from ..page import Page
from .cells import beside, neighbours, overlap
from .network import FoundPlot


def rejoined(plots: Sequence[FoundPlot], page: Page) -> Sequence[FoundPlot]:
    types, boxes = {plot.type for plot in plots}, [plot.box for plot in plots]
    if len(plots) < 2 or len(types) > 1:
        return plots
    tests = {"horizontal_bar": [_are_blocks_of_bars], "line": [_are_bands_of_lines, _are_stretches]}
    if not any(test(boxes, page.texts) for test in tests.get(plots[0].type or "", [_are_stretches])):
        return plots
    return [max(plots, key=lambda plot: plot.confidence)._replace(box=Rectangle.enclosing(boxes))]


def _are_blocks_of_bars(boxes: list[Rectangle], texts: list[Text]) -> bool:
    """They have no scale, and one column of labels."""
    for box in boxes:
        if sum(bool(number_in(text)) for text in _row_beneath(box, texts)) > 2:
            return False
        for before in neighbours(box, boxes, "left")[:1]:
            if sum(not number_in(text) for text in beside(texts, box, "left", box.left - before.right)) > 1:
                return False
    return True


def _are_bands_of_lines(boxes: list[Rectangle], texts: list[Text]) -> bool:
    """They stand one above another on one axis, and the numbers to their left never start again."""
    if any(neighbours(box, boxes, "left") for box in boxes):
        return False
    *upper, lowest = sorted(boxes, key=lambda box: box.top)
    labels = {text.text for text in _row_beneath(lowest, texts)}
    if any(len(labels & {text.text for text in _row_beneath(box, texts)}) > 1 for box in upper):
        return False
    whole = Rectangle.enclosing(boxes)
    inner = whole.inset(left=0.05 * whole.width)
    values = _values(sorted(beside(texts, inner, "left", inner.left), key=lambda text: text.y))
    return all(above >= below for above, below in pairwise(values))


def _are_stretches(boxes: list[Rectangle], texts: list[Text]) -> bool:
    """They stand side by side with nothing written between, and the numbers beneath them count on."""
    boxes = sorted(boxes)
    for before, box in pairwise(boxes):
        if overlap(before, box, "left") < 0.8 or beside(texts, box, "left", box.left - before.right):
            return False
    values = _values(sorted(_row_beneath(Rectangle.enclosing(boxes), texts), key=lambda text: text.x))
    return len(values) > 3 and all(before < after for before, after in pairwise(values))


def _values(texts: list[Text]) -> list[float]:
    return [number.value for text in texts if (number := number_in(text))]


def _row_beneath(box: Rectangle, texts: list[Text]) -> list[Text]:
    beneath = beside(texts, box, "bottom", 0.15 * box.height + 25)
    return [text for text in beneath if abs(text.y - beneath[0].y) < 0.5 * text.size]
