"""A chart whose marks are of no kind that is read. Only its title and its legend are certain."""

from dataclasses import replace

import cv2
import numpy as np

from ...charts.geometry import Rectangle
from ..axes import read_scale
from ..describe.claims import SURE
from ..legend import Legend
from ..page import Page
from ..table import Reading, Trace
from ..titles import read_title

_INK = 30
"""The least contrast with the paper, out of 255."""
_LEAST_TICKS = 3
_BY_ITS_LEGEND = 0.6
_MOST_TEXT = 0.04
"""Text covers more of a table than this, and less of a plot."""


def read_unknown(page: Page, legend: Legend | None, attempt: Reading | None) -> Reading | None:
    """`attempt` was too doubtful to use. If its marks answer to a legend, this is a chart all the same."""
    found = _beside_a_scale(page)
    names = [entry.name for entry in legend.entries] if legend and legend.confidence >= SURE else []
    if not found and attempt and sum(trace.name is not None for trace in attempt.series) >= len(names) > 1:
        found = Reading(None, _BY_ITS_LEGEND, attempt.plot, title=attempt.title)
    return replace(found, series=[Trace(name, whole=0) for name in names]) if found and names else found


def _beside_a_scale(page: Page) -> Reading | None:
    """It takes a scale of numbers, beside a drawing with little text in it."""
    plot = _drawing(page)
    if plot is None or _share_of_text(page, plot) > _MOST_TEXT:
        return None
    found = read_scale(page, "left", plot), read_scale(page, "bottom", plot)
    scales = [scale for scale in found if scale and len(scale.ticks) >= _LEAST_TICKS]
    if not scales:
        return None
    used = [text for scale in scales for text in scale.texts]
    return Reading(None, max(scale.confidence for scale in scales), plot, title=read_title(page, plot, used))


def _drawing(page: Page) -> Rectangle | None:
    """Round the bulk of all ink that is not text."""
    inked = cv2.absdiff(page.without_text, np.full_like(page.pixels, page.background)).max(axis=2) > _INK
    points = np.argwhere(inked)[:, ::-1]
    if len(points) < 100:
        return None
    box = Rectangle.around(np.quantile(points, [0.03, 0.97], axis=0))
    height, width = inked.shape
    return box if box.width > 0.2 * width and box.height > 0.2 * height else None


def _share_of_text(page: Page, plot: Rectangle) -> float:
    inside = [text for text in page.texts if plot.touches(Rectangle(text.x, text.y, text.x, text.y))]
    return sum(text.length * text.height for text in inside) / (plot.width * plot.height)
