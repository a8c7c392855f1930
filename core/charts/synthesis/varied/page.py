"""Draws a varied chart, and what surrounds it on its page."""

from io import BytesIO

import matplotlib.style
from PIL import Image

from ...geometry import Rectangle
from ..canvas import CanvasText
from ..drawing import DrawnChart
from .content import Content
from .design import SIDES, Design
from .legend import draw_inner_legend, draw_outer_legend
from .marks import draw_bars, draw_lines
from .palettes import ink_on
from .pie import draw_pie
from .plot import VariedPlot
from .sheet import Block, Sheet
from .theme import Theme


def draw_page(content: Content, design: Design, theme: Theme) -> DrawnChart:
    """Raises `Crowded` if the result could not be read."""
    with matplotlib.style.context("default"):  # A user's matplotlibrc must not change the picture.
        sheet = Sheet(round(design.width * theme.zoom), round(design.height * theme.zoom))
        sheet.rectangle(sheet.whole, theme.paper)
        room = _draw_foot(sheet, content, theme, _draw_head(sheet, content, theme))
        if design.key in SIDES:
            room = draw_outer_legend(sheet, content, design, theme, room)
        if content.chart.type == "pie":
            draw_pie(sheet, content, design, theme, room)
        else:
            _draw_plot(sheet, content, design, theme, room)
        image = sheet.image()
    if theme.jpeg_quality:
        image.save(file := BytesIO(), "JPEG", quality=theme.jpeg_quality)
        image = Image.open(file).convert("RGB")
    return DrawnChart(image, sheet.texts, sheet.labels)


def _draw_plot(sheet: Sheet, content: Content, design: Design, theme: Theme, room: Rectangle) -> None:
    if design.key == "ends":
        room = room.inset(right=theme.font.widest(content.chart.labels) + 2 * theme.gap)
    plot = VariedPlot.within(room, content, design, theme)
    plot.draw_ground(sheet)
    (draw_lines if content.chart.has_lines else draw_bars)(sheet, plot)
    plot.draw_axes(sheet)
    if design.key == "inside":
        draw_inner_legend(sheet, content, design, theme, plot.box)


def _draw_head(sheet: Sheet, content: Content, theme: Theme) -> Rectangle:
    """Returns the room that is left."""
    room = sheet.whole.grown(-2.5 * theme.gap)
    if theme.banner:
        sheet.rectangle(Rectangle(0, 0, sheet.whole.right, 1.5 * theme.gap), theme.colours[0])
        room = room.inset(top=theme.gap)
    heads = (
        (content.chart.title, theme.title_font, theme.ink),
        (content.subtitle, theme.font, theme.faint_ink),
    )
    for text, font, colour in heads:
        if text:
            block, along = Block.wrapped(text, font, room.width), theme.title_along
            sheet.put(block.at(room.left + along * room.width, room.top, along, 0), colour)
            room = room.inset(top=block.height + theme.gap)
    return room.inset(top=theme.gap)


def _draw_foot(sheet: Sheet, content: Content, theme: Theme, room: Rectangle) -> Rectangle:
    font, gap, right, height = theme.small_font, theme.gap, room.right, 0.0
    fill = theme.colours[0] if theme.banner or theme.clockwise else theme.grid_colour
    for name in theme.buttons:
        height = font.height + 1.5 * gap
        button = Rectangle(right - font.width(name) - 3 * gap, room.bottom - height, right, room.bottom)
        sheet.rectangle(button, fill)
        sheet.put([CanvasText(name, font, *button.centre)], ink_on(fill))
        right = button.left - 1.5 * gap
    if content.source:
        block = Block.wrapped(content.source, font, right - room.left)
        sheet.put(block.at(room.left, room.bottom, 0, 1), theme.faint_ink)
        height = max(height, block.height)
    return room.inset(bottom=height + 2 * gap) if height else room
