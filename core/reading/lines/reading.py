"""Puts a line chart's reading together: its points, their names and values, and the doubts about them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...charts.geometry import Rectangle
from ..axes import Scale, axis_labels, read_categories, read_scale
from ..legend import Legend
from ..numbers import number_in
from ..page import Page
from ..printed import with_printed
from ..samples import angle_between
from ..table import Estimate, Mark, Name, Reading, Trace
from ..text import Text
from ..titles import read_axis_name, read_title
from .checks import drawn, stray_length, supported
from .course import Course, course_of_dots, course_of_lines
from .frame import Frame, find_frame
from .ink import Ink, find_ink, grown
from .names import names_beside
from .strands import Strands, band, find_strands

_LEGIBLE = 0.2
"""What OCR is less sure of may be a row of dots or dashes."""


def read_lines(page: Page, legend: Legend | None) -> Reading | None:
    used = list(legend.texts) if legend else []
    texts = [text for text in page.texts_but(used) if _is_writing(text)]
    frame = find_frame(texts, page.pixels.shape[1], page.pixels.shape[0])
    if frame is None:
        return None
    ink = find_ink(page, frame.box, texts, legend and legend.box)
    if ink.filled.mean() > 0.04:
        return None
    strands = find_strands(ink, legend.entries if legend else [])
    if not strands.found:
        return None
    plot = _plot(strands, ink, frame)
    labels = np.array([label.place - ink.box.left for label in axis_labels(page, "bottom", plot, used)])
    course = course_of_dots(strands.found, strands.inked) or course_of_lines(strands.found, labels, ink.hidden)

    if legend and course.style == "dots" and _is_the_last_place(legend, course, ink):
        return read_lines(page, None)

    scale = read_scale(page, "left", plot, used)
    second = read_scale(page, "right", plot, used) if len(frame.columns) > bool(scale) else None
    two_scales = bool(scale and second and _differ(scale, second, plot))
    used += [text for each in (scale, second) if each for text in each.texts]
    scale = None if two_scales else scale or second
    categories = read_categories(
        page, "bottom", plot, (course.places[course.counted] + ink.box.left).tolist(), used
    )
    used += categories.texts
    named = iter(categories.names)
    place_names = [next(named) if counted else None for counted in course.counted]

    names = [strand.entry and strand.entry.name for strand in strands.found]
    if not any(names) or all(not s.entry or s.entry.kind == "text" for s in strands.found):
        beside = names_beside(strands.found, page.texts_but(used), ink)
        names = [name or (each and each[0]) for name, each in zip(names, beside, strict=True)]
        used += [each[1] for each in beside if each]

    marks = _marks(course, ink, place_names, scale)
    boxes = [Rectangle(m.place, -m.size.value, m.place, -m.size.value).grown(course.size / 2) for m in marks]
    marks = [replace(mark, size=Estimate(mark.size.value + plot.bottom, mark.size.error)) for mark in marks]
    marks = with_printed(page, marks, boxes, "point", used)
    wholes, all_series, likeness = _doubts(course, strands, ink, plot)
    if two_scales:  # Heights on different scales cannot be compared.
        wholes = [0.3 * whole for whole in wholes]
    if legend and any(strand.entry for strand in strands.found):
        all_series *= 0.3 if strands.absent else legend.confidence if len(legend.entries) > 1 else 1
    traces = [
        Trace(name and replace(name, confidence=name.confidence * strand.distinct), whole)
        for name, strand, whole in zip(names, strands.found, wholes, strict=True)
    ]
    if len(traces) == 1:
        traces = [replace(traces[0], whole=traces[0].whole * all_series)]

    quantified = scale or second or sum(bool(mark.printed) for mark in marks) > 1  # Unlike a diagram's arrows.
    return Reading(
        "line" if course.style == "line" else "dot_line",
        likeness * (0.45 if frame.has_panels else 1) * (1 if quantified or len(categories.texts) > 4 else 0.4),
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
    return all(
        np.abs(e.sample.centre[0] - last).min() < 2 and angle_between(e.colour - ink.ground, t.colour - ink.ground) < 0.25 for e, t in pairs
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


def _marks(course: Course, ink: Ink, names: Sequence[Name | None], scale: Scale | None) -> list[Mark]:
    marks = []
    for series, points in enumerate(course.points):
        for x, y, error, name in zip(
            course.places.tolist(), points.y.tolist(), points.error.tolist(), names, strict=True
        ):
            y += ink.box.top
            value = scale(y, error) if scale and scale.confidence > 0.85 else None
            marks.append(Mark(x + ink.box.left, Estimate(-y, error), name, series, value))
    return marks


def _doubts(course: Course, strands: Strands, ink: Ink, plot: Rectangle) -> tuple[list[float], float, float]:
    """→ each series' `whole`, `all_series`, and the confidence that this is a chart of lines at all"""
    shape, found = ink.strength.shape, strands.found
    inside = np.zeros(shape, bool)
    left, top, right, bottom = np.subtract(plot.grown(4), ink.box[:2] * 2).clip(0).astype(int).tolist()
    inside[top:bottom, left:right] = True
    explained = np.logical_or.reduce([drawn(course, series, shape, 3) for series in range(len(found))])
    if course.curved:  # Between its points, a curve is wherever it was followed.
        explained |= grown(np.logical_or.reduce([band(strand.track, shape) for strand in found]), 2)
    covered = grown(strands.inked, 2) | ink.hidden
    wholes = []
    for series, strand in enumerate(found):
        stray = stray_length(strand.mask & inside, explained, ink) / plot.width
        own = np.interp(stray, (0.05, 0.25), (1, 0.4))
        wholes.append(float(course.whole[series] * own * supported(course, series, strand, covered)))
    stray = stray_length(strands.inked & inside & ~ink.pale_grey, explained, ink) / plot.width
    counted = strands.inked & inside & (explained | ~ink.pale_grey)
    share = (counted & explained).sum() / max(counted.sum(), 1)
    likeness = np.interp(share, (0.35, 0.75), (0.2, 0.99)) * np.interp(max(wholes), (0.3, 0.8), (0.45, 1))
    return wholes, float(np.interp(stray, (0.25, 0.8), (1, 0.4))), float(likeness)
