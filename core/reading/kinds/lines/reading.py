"""Puts a line chart's reading together: its points, their names and values, and the doubts about them."""

import re
from dataclasses import replace

import numpy as np

from ...legend import Legend
from ...legend.shapes import angle_between
from ...numbers import number_in
from ...ocr.text import Text
from ...page import Page
from ...pairing import tied
from ...table import Reading, Trace
from ...titles import read_axis_name, read_title
from .accounts import accounted_for
from .checks import are_edges, doubts, goes_beyond
from .course import Course, course_of_lines
from .dots import course_of_dots
from .framing import Axes, marks_of, names_of, read_axes
from .ink import Ink, find_ink
from .names import MISSED, is_coloured
from .polyline import Heights
from .room import room_of
from .series import find_strands
from .strands import Strands
from .values import parted, with_values

_LEGIBLE = 0.2
"""What OCR is less sure of may be a row of dots or dashes."""
_DASH_AND_MARKER = re.compile(r"-+[0oO][-0oO]*|[0oO]+-[-0oO]*")


def read_lines(page: Page, legend: Legend | None) -> Reading | None:
    if page.plot is None or (room := room_of(page)) is None:
        return None
    if legend and _names_in_colour(legend) and room.grown(0.2 * room.width).touches(legend.box):
        legend = None  # Names in colour are weighed by where they stand as well.
    used = list(legend.texts) if legend else []
    writing = [text for text in page.texts if text not in used and _is_writing(text)]
    ink = find_ink(page, room, writing, legend.box if legend else None)
    strands = find_strands(page, ink, legend.entries if legend else [])
    if legend and _is_no_legend(legend, strands, ink):
        return read_lines(page, None)
    if not strands.found:
        return None
    axes = read_axes(page, page.plot, [strand.track for strand in strands.found], used)
    used += axes.texts

    strands, beside = accounted_for(strands, ink, page.texts_but(used), axes)
    used += filter(None, beside.texts)
    course = _course(strands, ink, axes)
    labels, texts = names_of(page, axes, course.places, course.points, course.sampled)
    used += texts
    colours = [tuple(strand.colour + ink.ground) for strand in strands.found]
    marks = marks_of(axes, course.places, labels, course.points)
    marks = [replace(mark, colour=colours[mark.series]) for mark in marks]
    heights = np.concatenate([points.y[np.isfinite(points.y)] for points in course.points])
    marks = with_values(page, marks, heights.tolist(), course.size, used)

    wholes, all_series, understood = doubts(course, strands, ink, axes.plot)
    trust = 0.6 if goes_beyond(strands, ink, axes.plot, axes.labels) else 1.0
    trust *= 0.3 if axes.two_scales else 1
    all_series *= MISSED if beside.spare or strands.absent else 1
    traces = []
    for series, strand in enumerate(strands.found):
        name, text = beside.names[series], beside.texts[series]
        name = parted(name, text, marks, series) if name and text else None
        name = tied(strand.entry.name, strand.distinct) if strand.entry else name
        traces.append(Trace(name, trust * wholes[series] * (all_series if len(wholes) == 1 else 1)))
    return Reading(
        "line" if course.style == "line" else "dot_line",
        min(understood, 0.6) if are_edges(strands, page.without_text) else understood,
        axes.plot,
        marks,
        traces,
        all_series,
        title=read_title(page, axes.plot, used),
        value_name=read_axis_name(page, axes.scale.side if axes.scale else "left", axes.plot, used),
        category_name=read_axis_name(page, "bottom", axes.plot, used),
        unit=axes.scale.unit if axes.scale else "{}",
    )


def _is_writing(text: Text) -> bool:
    if _DASH_AND_MARKER.fullmatch(text.text):
        return False
    return any(map(str.isalnum, text.text)) and (text.confidence >= _LEGIBLE or bool(number_in(text)))


def _names_in_colour(legend: Legend) -> bool:
    """With no samples, or with grey leaders that were taken for samples."""
    grey = all(np.ptp(entry.colour) < 15 for entry in legend.entries)
    return legend.entries[0].kind == "text" or (grey and any(map(is_coloured, legend.texts)))


def _is_no_legend(legend: Legend, strands: Strands, ink: Ink) -> bool:
    """Whether what looked like a legend is the end of each series or a grid line, with a name beside it."""
    if len(strands.absent) == len(legend.entries) or len(legend.entries) == 1 < len(strands.found):
        return True
    if len(strands.found) == 1 and strands.absent:  # Icons before links, in the colour of the only line.
        return all(
            angle_between(e.colour - ink.ground, strands.found[0].colour) < 0.1 for e in legend.entries
        )
    box, met = legend.box.grown(6), 0
    for entry in legend.entries:
        for track in (strand.track for strand in strands.found if strand.entry is entry):
            x, y = entry.sample.centre
            onward = track.y[-1] + track.slope[-1] * (x - track.x[-1])
            met += box.left - 4 < track.x[-1] < x and abs(onward - y) < 5
    coloured = all(map(is_coloured, legend.texts)) and ink.box.touches(legend.box)
    return met > len(legend.entries) / 2 or (coloured and legend.entries[0].kind == "dot")


def _course(strands: Strands, ink: Ink, axes: Axes) -> Course:
    """Lone points come last, and have a place of their own where no line has one."""
    lines = [strand for strand in strands.found if not strand.lone] or strands.found
    course = course_of_dots(lines, strands.inked) or course_of_lines(
        lines, axes.labels, axes.ruler, ink.hidden
    )
    for strand in strands.found[len(lines) :]:
        x, places, points = strand.track.x.mean(), course.places, course.points
        if np.abs(places - x).min() > 3:
            at = np.searchsorted(places, x)
            between = [[np.interp(x, places, each, np.nan, np.nan) for each in own] for own in points]
            points = [
                Heights(np.insert(own.y, at, y), np.insert(own.error, at, error))
                for own, (y, error) in zip(points, between, strict=True)
            ]
            places = np.insert(places, at, x)
        here = np.arange(len(places)) == np.abs(places - x).argmin()
        lone = Heights(np.where(here, np.median(strand.track.y), np.nan), np.full(len(places), 0.6))
        course = replace(course, places=places, points=[*points, lone], whole=[*course.whole, 1])
    return course
