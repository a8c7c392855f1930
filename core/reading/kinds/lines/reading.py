"""Puts a line chart's reading together: its points, their names and values, and the doubts about them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....charts.geometry import Rectangle
from ...axes import Scale, axis_labels, read_categories, read_scale
from ...legend import Legend
from ...legend.samples import angle_between
from ...numbers import number_in
from ...ocr.text import Text
from ...page import Page
from ...printed import with_printed
from ...table import Estimate, Mark, Name, Reading, Trace
from ...titles import read_axis_name, read_title
from .checks import doubts, goes_beyond, is_one_area, is_outlined
from .course import Course, course_of_lines
from .dots import course_of_dots
from .frame import Frame, find_frame
from .ink import MOSTLY_FILLED, Ink, find_ink
from .names import names_beside
from .strands import Strands, find_strands

_LEGIBLE = 0.2
"""What OCR is less sure of may be a row of dots or dashes."""


def read_lines(page: Page, legend: Legend | None) -> Reading | None:
    used = list(legend.texts) if legend else []
    texts = [text for text in page.texts_but(used) if _is_writing(text)]
    frame = find_frame(texts, page.pixels.shape[1], page.pixels.shape[0])
    if frame is None:
        return None
    ink = find_ink(page, frame.box, texts, legend.box if legend else None)
    is_filled = ink.filled.mean() > MOSTLY_FILLED
    if is_filled and not is_one_area(ink):
        return None
    strands = find_strands(ink, legend.entries if legend else [])
    if not strands.found or (is_filled and not is_outlined(ink, strands)):
        return None
    plot = _plot(strands, ink, frame)
    labels = np.array([label.place - ink.box.left for label in axis_labels(page, "bottom", plot, used)])
    course = course_of_dots(strands.found, strands.inked)
    course = course or course_of_lines(strands.found, labels, ink.hidden)

    if legend and course.style == "dots" and _is_the_last_place(legend, course, ink):
        return read_lines(page, None)

    scale = read_scale(page, "left", plot, used)
    if scale and not scale.rising and len(scale.ticks) < 3:
        scale = None  # A printed value above a year. It would turn every claim upside down.
    second = read_scale(page, "right", plot, used) if len(frame.columns) > bool(scale) else None
    two_scales = bool(scale and second and _differ(scale, second, plot))
    used += [text for each in (scale, second) if each for text in each.texts]
    scale = None if two_scales else scale or second
    places = course.places[course.counted] + ink.box.left
    categories = read_categories(page, "bottom", plot, places.tolist(), used)
    used += categories.texts
    named = iter(categories.names)
    place_names = [next(named) if counted else None for counted in course.counted]

    names = [strand.entry.name if strand.entry else None for strand in strands.found]
    if not any(names) or all(not s.entry or s.entry.kind == "text" for s in strands.found):
        beside = names_beside(strands.found, page.texts_but(used), ink)
        names = [name or (each[0] if each else None) for name, each in zip(names, beside, strict=True)]
        used += [each[1] for each in beside if each]

    marks = _marks(course, ink, plot, place_names, scale)
    heights = np.concatenate([points.y for points in course.points]) + ink.box.top
    boxes = [
        Rectangle(m.place, y, m.place, y).grown(course.size / 2)
        for m, y in zip(marks, heights.tolist(), strict=True)
    ]
    marks = with_printed(page, marks, boxes, "point", used)
    wholes, all_series, likeness = doubts(course, strands, ink, plot)
    if goes_beyond(strands, ink, plot, labels):
        wholes = [0.6 * whole for whole in wholes]
    if two_scales:  # Heights on different scales cannot be compared.
        wholes = [0.3 * whole for whole in wholes]
    if strands.absent and any(strand.entry for strand in strands.found):
        all_series *= 0.3
    traces = [
        Trace(replace(name, confidence=name.confidence * strand.distinct) if name else None, whole)
        for name, strand, whole in zip(names, strands.found, wholes, strict=True)
    ]
    if len(traces) == 1:
        traces = [replace(traces[0], whole=traces[0].whole * all_series)]

    # A diagram's arrows have no numbers.
    quantified = scale or second or sum(bool(mark.printed) for mark in marks) > 1
    likeness *= 0.45 if frame.has_panels else 1
    likeness *= 1 if quantified or len(categories.texts) > 4 else 0.4
    return Reading(
        "line" if course.style == "line" else "dot_line",
        likeness,
        plot,
        marks,
        traces,
        all_series,
        title=read_title(page, plot, used),
        value_name=read_axis_name(page, scale.side if scale else "left", plot, used),
        category_name=read_axis_name(page, "bottom", plot, used),
        unit=scale.unit if scale else "{}",
    )


def _is_writing(text: Text) -> bool:
    return any(map(str.isalnum, text.text)) and (text.confidence >= _LEGIBLE or bool(number_in(text)))


def _is_the_last_place(legend: Legend, course: Course, ink: Ink) -> bool:
    """Whether what looked like a legend is the last dot of each series, with its name beside it."""
    last = ink.box.left + course.places[-1] + np.array([0, course.places[-1] - course.places[-2]])
    pairs = zip(legend.entries, legend.texts, strict=False)
    return any(
        np.abs(e.sample.centre[0] - last).min() < 2
        and angle_between(e.colour - ink.ground, t.colour - ink.ground) < 0.25
        for e, t in pairs
    )


def _plot(strands: Strands, ink: Ink, frame: Frame) -> Rectangle:
    """Round the lines, and down to the labels beneath them."""
    tracks = [strand.track for strand in strands.found]
    left, right = min(t.x[0] for t in tracks) + ink.box.left, max(t.x[-1] for t in tracks) + ink.box.left
    top, bottom = min(t.top.min() for t in tracks) + ink.box.top, max(t.y.max() for t in tracks) + ink.box.top
    for ticks in frame.columns[:1]:
        top, bottom = min(top, ticks[0].y), max(bottom, ticks[-1].y)
    if frame.row:
        bottom = frame.box.bottom - 2
    return Rectangle(float(left), float(top), float(right), float(bottom))


def _differ(scale: Scale, other: Scale, plot: Rectangle) -> bool:
    ours, theirs = (np.array([each(y).value for y in (plot.top, plot.bottom)]) for each in (scale, other))
    return bool(np.abs(ours - theirs).max() > 0.03 * np.ptp(ours))


def _marks(
    course: Course, ink: Ink, plot: Rectangle, names: Sequence[Name | None], scale: Scale | None
) -> list[Mark]:
    # On a scale that runs downwards, as ranks do, or by factors, a point's height is not its size.
    span = scale(plot.top).value - scale(plot.bottom).value if scale else 0
    per_unit = plot.height / abs(span) if scale and span and (span < 0 or scale.logarithmic) else None
    marks = []
    for series, points in enumerate(course.points):
        rows = np.column_stack([course.places + ink.box.left, points.y + ink.box.top, points.error])
        for (x, y, error), name in zip(rows.tolist(), names, strict=True):
            size, value = Estimate(plot.bottom - y, error), scale(y, error) if scale else None
            if value and per_unit:
                size = Estimate(per_unit * value.value, per_unit * value.error)
            marks.append(Mark(x, size, name, series, value if scale and scale.confidence > 0.85 else None))
    return marks
