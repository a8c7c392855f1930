"""Where marks may be. The plot that a page comes with is rough, and may leave some out."""

import cv2
import numpy as np

from ....charts.geometry import Rectangle
from ...axes import read_scale
from ...masks import length_of, numbered
from ...page import Page

_SMALLEST = 20
_STRONG = 70


def room_of(page: Page) -> Rectangle | None:
    """About the plot, as far as its scale goes, and round any line that stands above or beneath it."""
    if (plot := page.plot) is None:
        return None
    across, down = 0.08 * plot.width + 6, 0.07 * plot.height + 6
    room = plot.inset(-across, -down, -across, -down)
    scale = read_scale(page, "left", plot)
    if scale and scale.is_trusted and (len(scale.ticks) > 2 or scale.ticks[-1].text.text == "0"):
        top, bottom = scale.ticks[0].place - down, scale.ticks[-1].place + down
        room = room._replace(top=min(room.top, top), bottom=max(room.bottom, bottom))
    room = Rectangle.enclosing([room, *(box.grown(6) for box in _long_strokes(page, plot, room))])
    room = Rectangle(*np.clip(room, 0, page.pixels.shape[1::-1] * 2).round().tolist())
    return room if min(room.width, room.height) >= _SMALLEST else None


def _long_strokes(page: Page, plot: Rectangle, room: Rectangle) -> list[Rectangle]:
    """Thin blots that run along the plot, but not rules, frames or banners, which have level edges."""
    small = cv2.resize(page.without_text, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    numbers, measures = numbered(
        length_of(small.astype(np.float32) - np.array(page.background, np.float32)) > _STRONG
    )
    found = []
    for number in 1 + np.flatnonzero(measures[1:, 2] > plot.width / 4):
        left, top, width, height, area = measures[number].tolist()
        box = Rectangle(2 * left, 2 * top, 2 * (left + width), 2 * (top + height))
        own = numbers[top : top + height, left : left + width] == number
        along = room.left < box.left and box.right < room.right
        along |= box.left < plot.left and plot.right < box.right < 0.97 * page.box.right
        # A line that is nearly level fills some rows, but its top goes up and down.
        wavers = np.ptp(np.percentile(own.argmax(axis=0), (15, 85))) >= 1 and area < 4 * width
        free = area < 0.35 * width * height and own.mean(axis=1).max() < 0.7
        if (along or box.touches(plot)) and (free or wavers):
            found.append(box)
    return found
