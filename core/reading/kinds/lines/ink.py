"""The ink of the data: what is left of a plot without its ground, grid, axes, text and legend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from ....charts.geometry import Rectangle
from ...masks import Floats, Image, Mask, grown, length_of, numbered
from ...ocr.text import Text
from ...page import Page
from .ground import ground_of
from .rules import bridged, extent, legend_frame, level_rules, like_the_grid

FAINT = 20
"""The least length of an RGB difference that counts as ink."""
_LEADER = 35
"""How far a leader may reach."""


@dataclass(frozen=True, eq=False)
class Ink:
    """Its arrays are of the whole page, and blank outside `box`."""

    box: Rectangle
    change: Image
    """Each pixel less the ground there."""
    strength: Image
    ground: Floats
    hidden: Mask
    """Where text, the legend or an axis may cover a line."""
    noisy: bool
    """Whether JPEG has smeared its colours."""
    pale_grey: Mask
    """What may be left of a grid, a frame or a shadow."""
    washed: Mask
    """In or beside a band or a shaded period."""


def find_ink(page: Page, box: Rectangle, texts: Sequence[Text], legend: Rectangle | None) -> Ink:
    window = np.s_[int(box.top) : int(box.bottom), int(box.left) : int(box.right)]
    pixels = page.pixels[window]
    ground, usual = ground_of(pixels)
    change = pixels.astype(np.float32) - ground
    strength = length_of(change)

    # An opaque line hides the wash beneath it, and must have the same colour there as elsewhere.
    peak = cv2.dilate(strength, np.ones((3, 3), np.uint8))
    over = (peak > 80) & (strength > FAINT)
    change[over] += (strength[over] / peak[over])[:, None] * (ground[over] - usual)
    strength[over] = length_of(change[over])

    red, green, blue = cv2.split(change)
    spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)

    written = _boxes(page, texts)[window]
    # Of a line in the colour of its name, the soft edge would touch the letters.
    heart = strength > 0.5 * peak
    crossing = _reaching_out((spread > 20 + 0.2 * strength) & heart, written)
    erased = written & page.text_mask[window] & ~crossing
    if legend:
        erased[_window(legend.grown(2), box)] = True
    halo = grown(strength > 80, 3) & ~grown(strength > FAINT, 1) & ~written
    noisy = bool(halo.any() and (strength[halo] > 3).mean() > 0.3)

    contrast = np.where(erased, 0, strength)
    grey = (spread <= 21 + 0.13 * strength) & (contrast > 8)
    grey |= like_the_grid(change, contrast)
    level, rows = level_rules(contrast, grey)
    upright, columns = level_rules(contrast.T, grey.T)
    data = (contrast > FAINT) & ~level & ~upright.T
    ruled = (level & ~bridged(data)) | (upright & ~bridged(data.T)).T
    if legend:
        ruled |= legend_frame(grey, _window(legend.grown(22), box), legend)
    erased |= ruled
    axes = extent(rows, columns, box)
    # A lone axis may stop at its last tick, short of the data. A grid does not.
    gridded = len({row // 4 for row, _, _ in rows}) > 2
    room = axes and axes.grown(4 if gridded else max(15, 0.1 * axes.width))
    if axes and gridded:
        erased |= _leaders((strength > FAINT) & ~erased, grey, round(axes.right - box.left) + 3)
    erased |= _clutter((strength > FAINT) & ~erased, room, box, page.pixels.shape[1])

    change[erased], strength[erased] = 0, 0

    def placed(part: NDArray[Any]) -> NDArray[Any]:
        whole = np.zeros(page.pixels.shape[:2] + part.shape[2:], part.dtype)
        whole[window] = part
        return whole

    washed = placed(grown(length_of(ground - usual.astype(np.float32)) > 6, 12))
    hidden, pale = placed(written | erased), placed((grey | (spread < 40)) & (strength < 90))
    return Ink(box, placed(change), placed(strength), usual, hidden, noisy, pale, washed)


def _boxes(page: Page, texts: Sequence[Text]) -> Mask:
    boxes = np.zeros(page.pixels.shape[:2], np.uint8)
    for text in texts:
        cv2.fillConvexPoly(boxes, np.rint(text.corners).astype(np.int32), (1,))
    return grown(boxes > 0, 2)


def _reaching_out(coloured: Mask, written: Mask) -> Mask:
    """A line that runs through a text goes on outside it, unlike the fringes that a screen gives letters."""
    count, blots = cv2.connectedComponents(coloured.astype(np.uint8))
    numbers = blots.astype(np.intp)
    outside = np.bincount(numbers[coloured & ~written], minlength=count) > 12
    return np.asarray(outside[numbers])


def _leaders(inked: Mask, grey: Mask, edge: int) -> Mask:
    """Short grey strokes past the end of the grid, which lead from the lines to their names."""
    leaders = np.zeros_like(inked)
    if inked[:, edge:].any():
        numbers, measures = numbered(inked[:, edge:])
        left, _, width, _, area = measures.T
        greys = np.bincount(numbers[grey[:, edge:]], minlength=len(area))
        leaders[:, edge:] = inked[:, edge:] & ((left + width < _LEADER) & (greys > 0.8 * area))[numbers]
    return leaders


def _clutter(inked: Mask, room: Rectangle | None, box: Rectangle, page_width: int) -> Mask:
    """Banners, a logo that hangs in from above, and what stands to the side of the grid, as buttons do."""
    numbers, measures = numbered(inked)
    left, top, width, height, area = measures.T
    clutter = (width > 0.85 * page_width) & (area > 0.9 * width * height)
    clutter &= left + width > box.width - 0.02 * page_width
    clutter |= (top == 0) & (width > 25) & (width < 0.15 * box.width) & (area > 0.6 * width * height)
    if room:
        clutter |= (left + box.left > room.right) | (left + width + box.left < room.left)
    clutter[0] = False
    return grown(clutter[numbers], 1)


def _window(part: Rectangle, box: Rectangle) -> tuple[slice, slice]:
    return Rectangle(*np.subtract(part, box[:2] * 2).tolist()).window
