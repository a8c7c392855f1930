"""Puts a histogram's reading together."""

from dataclasses import replace

import cv2
import numpy as np

from ...axes import Scale, read_categories
from ...legend import Legend
from ...masks import grown, opened
from ...ocr.text import Text
from ...page import Page
from ...pairing import names_by_colour
from ...plots import Frame, PlotInk, find_frame, plot_ink
from ...plots.colours import FAINT
from ...plots.frame import measured
from ...table import Estimate, Mark, Name, Reading, Trace
from .bins import LEVEL, Bins, find_bins, ranges
from .skylines import Skyline, find_skylines


def read_histogram(page: Page, legend: Legend | None) -> Reading | None:
    frame = find_frame(page, legend)
    scale = frame and frame.scale("left", "right")
    if not frame or not scale or not scale.rising:
        return None
    ink = plot_ink(frame).within(frame.outer.inset(bottom=-frame.outer.height))
    baseline = _baseline(frame, scale, ink)
    entries = legend.entries if legend else []
    skylines = find_skylines(ink, baseline - ink.top, entries) if baseline - ink.top > 10 else []
    binned = _binned(skylines, ink.stroke)
    if not binned or _leave_much_out(ink, baseline, skylines) or _are_dodged(skylines):
        return None
    # The sides of the bars would pass for a grid, so only ticks beneath them are looked at.
    across = frame.scale("bottom", plot=frame.inner._replace(top=baseline + 1.5, bottom=baseline + 2))
    names = names_by_colour([line.colour for line, _ in binned], entries, noisy=True)
    ranks = {entry.name.text: rank for rank, entry in enumerate(entries)}
    order = np.argsort([ranks[name.text] if name else len(entries) for name in names], kind="stable")
    marks, series, used = list[Mark](), list[Trace](), [*scale.texts, *(across.texts if across else ())]
    for index, found in enumerate(order.tolist()):
        line, bins = binned[found]
        own, texts = _marks(frame, scale, across, replace(bins, edges=bins.edges + ink.left), baseline)
        own = [replace(mark, series=index) for mark in own if not line.uncertain[int(mark.place - ink.left)]]
        is_lost = len(own) < len(bins.heights) or opened(line.uncertain[None], 1, 3 * ink.stroke).any()
        is_clear = not is_lost and bins.errors.max() < 2 * LEVEL and not bins.are_samples
        places = [mark.place for mark in marks]  # Series that share their bins share their places.
        own = [replace(m, place=next((at for at in places if abs(at - m.place) < 1.2), m.place)) for m in own]
        marks, used = marks + own, used + texts
        series.append(
            Trace(names[found], 0.98 if is_clear and not _is_cut(frame, ink, bins, baseline) else 0.5)
        )
    patches = sum(entry.kind == "patch" for entry in entries)
    all_series = 0.98 if len(binned) == len(skylines) and len(binned) >= patches else 0.4
    if len(series) == 1 and not series[0].name:
        series = [replace(series[0], whole=min(series[0].whole, all_series))]
    reading = Reading("histogram", 0.98, frame.box, marks, series, all_series, unit=scale.unit)
    return frame.titled(reading, scale.side, "bottom", used)


def _binned(skylines: list[Skyline], stroke: int) -> list[tuple[Skyline, Bins]]:
    """Series mostly share their bins, which helps one that shows too few edges."""
    found = [find_bins(line.heights, stroke) for line in skylines]
    if like := next((bins for bins in found if bins and not bins.are_samples), None):
        found = [
            bins or find_bins(line.heights, stroke, like) for line, bins in zip(skylines, found, strict=True)
        ]
    return [(line, bins) for line, bins in zip(skylines, found, strict=True) if bins]


def _baseline(frame: Frame, scale: Scale, ink: PlotInk) -> float:
    """Nought on the scale, or else the foot of the plot."""
    nought, foot = scale.pixel_of(0), min(frame.outer.bottom, ink.top + len(ink.pixels))
    if not scale.logarithmic and nought < foot + 2 * ink.stroke:
        return min(nought, ink.top + len(ink.pixels))
    inked = np.flatnonzero((ink.strength[: int(foot) - ink.top] > FAINT).mean(axis=1) > 0.05)
    return float(ink.top + inked[-1] + 1) if len(inked) else foot


def _leave_much_out(ink: PlotInk, baseline: float, skylines: list[Skyline]) -> bool:
    """Whether much ink is beneath no skyline, as of bars that lie down or hang. A curve is thin, and less."""
    inked, foot = ink.strength > FAINT, int(baseline) - ink.top
    highest = np.max([line.heights for line in skylines], axis=0, keepdims=True)
    tops = foot - cv2.dilate(highest, np.ones((1, 2 * ink.stroke + 1), np.uint8))
    rows = np.arange(len(inked))[:, None]
    uncertain = np.max([line.uncertain for line in skylines], axis=0, keepdims=True)
    tops[grown(uncertain, ink.stroke)] = 0
    has_foot = inked[:foot][-3 * ink.stroke :].max(axis=0, keepdims=True)
    outside = (rows < tops - 2) | (rows > foot + 2) | ~has_foot
    ends = np.flatnonzero(highest)[[0, -1]]
    if not grown(has_foot, ink.stroke)[0, ends].any() and np.ptp(ends) < inked.shape[1] - 7 * ink.stroke:
        return True  # Neither end comes down to the baseline, and they are not cut off.
    solid = opened(inked, ink.stroke + 2, ink.stroke + 2)
    is_solid_outside = (solid & outside).sum() > 0.25 * max(solid.sum(), 0.02 * solid.size)
    return bool(is_solid_outside or (inked & (rows < tops - 2)).sum() > 0.5 * inked[:foot].sum())


def _are_dodged(skylines: list[Skyline]) -> bool:
    """Whether series take turns within each bin, so that none shows where it ends."""
    present = np.array([line.heights > 0 for line in skylines])
    turns = np.count_nonzero(np.diff(present.argmax(axis=0)[present.any(axis=0)]))
    return bool(
        (present.sum(axis=0) > 1).sum() < 0.1 * present.any(axis=0).sum() and turns > 2 * len(skylines)
    )


def _is_cut(frame: Frame, ink: PlotInk, bins: Bins, baseline: float) -> bool:
    """Whether a bar runs off the top of the plot, or in behind the legend."""
    tops = np.column_stack([ink.left + (bins.edges[1:] + bins.edges[:-1]) / 2, baseline - bins.heights])
    behind = frame.legend is not None and (frame.legend.box.distance_to(tops) < 4 * ink.stroke).any()
    return bool(behind or (tops[:, 1] < frame.outer.top + 1.5).sum() > 1)


def _marks(
    frame: Frame, scale: Scale, across: Scale | None, bins: Bins, baseline: float
) -> tuple[list[Mark], list[Text]]:
    """With the texts that name the bins, where those are not on a scale."""
    places = ((bins.edges[1:] + bins.edges[:-1]) / 2).tolist()
    marks = []
    for place, height, error in zip(places, bins.heights.tolist(), bins.errors.tolist(), strict=True):
        mark = replace(measured(scale, place, baseline - height, error), size=Estimate(height, error))
        if not height and mark.value and (scale.logarithmic or abs(mark.value.value) < 4 * mark.value.error):
            mark = replace(mark, value=mark.value._replace(value=0.0))
        marks.append(mark)
    if across is None:
        found = read_categories(frame.page, "bottom", frame.inner, places, [*scale.texts, *frame.ignored])
        return [replace(mark, label=name) for mark, name in zip(marks, found.names, strict=True)], found.texts
    for index, (low, high, decimals) in enumerate(ranges(across, bins.edges)):
        ends = (np.format_float_positional(round(end, decimals) + 0.0, trim="-") for end in (low, high))
        label = Name(" to ".join(map(across.unit.format, ends)), across.confidence, printed=False)
        marks[index] = replace(
            marks[index], label=None if bins.are_samples else label, x=across(places[index])
        )
    return marks, []
