"""Varied bars and lines, with the values and names that are written beside them."""

from dataclasses import replace

import numpy as np
from matplotlib.path import Path as Outline

from ...geometry import Rectangle
from ..canvas import CanvasText
from .legend import draw_course
from .palettes import ink_on
from .plot import VariedPlot
from .sheet import Crowded, Sheet


def draw_bars(sheet: Sheet, plot: VariedPlot) -> None:
    content, theme, rows = plot.content, plot.theme, plot.content.rows
    stacked = content.chart.stacked
    ends = rows.cumsum(axis=0) if stacked else rows
    starts = ends - rows if stacked else np.full_like(rows, max(plot.low, 0))
    abreast = 1 if stacked else len(rows)
    width = (max(theme.bar_width, 0.7) if abreast > 1 else theme.bar_width) / abreast
    bars = []
    for row, place in np.ndindex(rows.shape):
        side = place + (row % abreast - abreast / 2) * width
        corners = [plot.point(side, starts.item(row, place)), plot.point(side + width, ends.item(row, place))]
        bar, colour = Rectangle.around(np.array(corners)), theme.colours[row if content.several else place]
        sheet.rectangle(bar, colour, theme.ink if theme.outlined else None)
        left, top, right, bottom = bar
        ring = [(left, top), (right, top), (right, bottom), (left, bottom), (0, 0)]
        sheet.marks.append(Outline(ring, closed=True))
        bars.append((bar, colour, rows.item(row, place)))
    if plot.design.printed != "none":
        for bar, colour, value in bars:
            _print_on_bar(sheet, plot, bar, colour, value)


def _print_on_bar(sheet: Sheet, plot: VariedPlot, bar: Rectangle, colour: str, value: float) -> None:
    """Where the design says, or beyond the end of a bar that cannot hold it."""
    theme, where = plot.theme, plot.design.printed
    text = CanvasText(plot.content.notation.write(value), theme.small_font, *bar.centre)
    size = text.box
    fits = size.width + theme.gap <= bar.width and size.height + theme.gap * plot.upright <= bar.height
    if not fits and plot.content.chart.stacked:
        return
    inside = fits and where != "outside"
    if not inside or where == "inside":
        length, extent = (bar.height, size.height) if plot.upright else (bar.width, size.width)
        shift = length / 2 + (extent / 2 + 0.7 * theme.gap) * (-1 if inside else 1)
        shift *= -1 if value < 0 else 1
        text = replace(text, y=text.y - shift) if plot.upright else replace(text, x=text.x + shift)
    if not inside and not sheet.is_free(text.box):
        raise Crowded("a value runs into another bar")
    sheet.put([text], ink_on(colour) if inside else theme.ink)


def draw_lines(sheet: Sheet, plot: VariedPlot) -> None:
    content = plot.content
    courses = [[plot.point(place, value) for place, value in enumerate(row)] for row in content.rows]
    for series, points in enumerate(courses):
        draw_course(sheet, content, plot.design, plot.theme, series, points, points)
        sheet.marks.append(Outline(points))
    if plot.design.printed != "none":
        for point, value in zip(courses[0], content.rows[0], strict=True):
            _print_at_point(sheet, plot, point, value)
    if plot.design.key == "ends":
        _name_ends(sheet, plot, [points[-1][1] for points in courses])


def _print_at_point(sheet: Sheet, plot: VariedPlot, point: tuple[float, float], value: float) -> None:
    (x, y), font = point, plot.theme.small_font
    for rise in (1.2, -1.2, 1.7, -1.7):
        text = CanvasText(plot.content.notation.write(value), font, x, y - rise * font.height)
        if sheet.is_free(text.box.grown(plot.theme.line_width / 2)):
            return sheet.put([text], plot.theme.ink)
    raise Crowded("a line runs through its values")


def _name_ends(sheet: Sheet, plot: VariedPlot, ends: list[float]) -> None:
    theme = plot.theme
    levels = spread(ends, 1.15 * theme.font.height)
    for label, colour, end, y in zip(plot.content.chart.labels, theme.colours, ends, levels, strict=True):
        if abs(y - end) > theme.font.height:
            raise Crowded("the lines end too near each other")
        x = plot.box.right + theme.gap - (0 if theme.frame == "box" else plot.step / 2 - theme.gap / 2)
        sheet.put([CanvasText(label, theme.font, x, y, 0)], colour, label)


def spread(wanted: list[float], apart: float) -> list[float]:
    """Places near those wanted and in the same order, at least so far apart."""
    order = np.argsort(wanted)
    steps = apart * np.arange(len(wanted))
    packed = np.array(wanted)[order] - steps
    pushed_down, pushed_up = np.maximum.accumulate(packed), np.minimum.accumulate(packed[::-1])[::-1]
    places: list[float] = ((pushed_down + pushed_up) / 2 + steps)[np.argsort(order)].tolist()
    return places
