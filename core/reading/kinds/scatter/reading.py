"""Puts a scatter plot's reading together."""

from dataclasses import replace

from ...axes import Scale, Side
from ...axes.rows import is_level
from ...legend import Legend
from ...page import Page
from ...plots import Frame, find_frame, plot_ink
from ...plots.frame import measured, value_at
from ...plots.ink import is_writing
from ...table import Reading, Trace
from .naming import categories_of, names_beside
from .points import find_points
from .series import series_entries, sort_points


def read_scatter(page: Page, legend: Legend | None) -> Reading | None:
    if legend and not any(is_writing(text) for text in legend.texts) and len(legend.entries) == 1:
        legend = None  # Markers, some of which OCR took for a name.
    frame = find_frame(page, legend)
    if frame is None:
        return None
    scale, across = frame.scale("left", "right"), frame.scale("bottom", "top")
    if scale is None:  # Dots in rows, each of which is a category.
        scale, across = across, None
    if scale is None:
        return None
    ink = plot_ink(frame)
    entries = series_entries(legend) if legend else []
    points, whole = find_points(ink, frame.outer, [entry.colour for entry in entries])
    if not points:
        return None
    in_rows = is_level(scale.side)
    side: Side = across.side if across else "left" if in_rows else "bottom"
    places = [point.y if in_rows else point.x for point in points]
    used = [*frame.ignored, *scale.texts, *(across.texts if across else ())]
    labels = names_beside(frame, points, used) if across else categories_of(frame, side, places, used)
    if in_rows and not any(labels.names):
        return None
    if across and len(entries) == 1 and any(labels.names) and entries[0].sample.touches(frame.inner):
        return read_scatter(page, None)  # It is one more point with its name.
    sorting = sort_points(page, points, entries, ink.ground)
    if _has_a_second_scale(frame, scale):
        return None
    marks = [
        replace(
            measured(scale, place, point.x if in_rows else point.y, point.error),
            label=label,
            series=series,
            x=value_at(across, point.x, point.error) if across else None,
        )
        for point, place, label, series in zip(
            points, places, labels.names, sorting.series.tolist(), strict=True
        )
    ]
    marks.sort(key=lambda mark: (mark.series, mark.place))
    whole *= sorting.sure * (0.5 if labels.strays else 1)
    traces = [Trace(name, whole) for name in sorting.names]
    reading = Reading(
        "scatter", 0.98 if len(points) > 2 else 0.7, frame.box, marks, traces, sorting.sure, unit=scale.unit
    )
    return frame.titled(reading, scale.side, side, [*used, *labels.texts])


def _has_a_second_scale(frame: Frame, scale: Scale) -> bool:
    """Then nothing tells which series is on which. The numbers of a colour bar stand farther off."""
    other = frame.scale("right") if scale.side == "left" else None
    if other is None:
        return False
    tick = other.ticks[0]
    is_close = tick.text.box.left - frame.outer.right < 1.5 * tick.text.size
    return is_close and abs(scale.pixel_of(other(tick.place).value) - tick.place) > 3
