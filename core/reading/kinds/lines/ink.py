"""The ink of the data: what is left of a plot without its ground, grid, axes, text and legend."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ....charts.geometry import Rectangle
from ...masks import Floats, Image, Mask, grown, length_of, numbered
from ...ocr.text import Text
from ...page import Page
from .rules import bridged, extent, legend_frame, level_rules

FAINT = 20
"""The least length of an RGB difference that counts as ink."""
MOSTLY_FILLED = 0.04
"""The share of a frame that markers and bundles of lines never fill."""
_WIDER_THAN_MARKS = 33
_SHADING = 60
"""Panels, stripes and shaded bands differ from the rest of the ground by less."""


@dataclass(frozen=True, eq=False)
class Ink:
    """Its arrays begin at the top left of `box`."""

    box: Rectangle
    change: Image
    """Each pixel less the ground there."""
    strength: Image
    ground: Floats
    hidden: Mask
    """Where text, the legend or an axis may cover a line."""
    filled: Mask
    """Areas of colour, such as bars."""
    noisy: bool
    """Whether JPEG has smeared its colours."""
    pale_grey: Mask
    """What may be left of a grid, a frame or a shadow."""


def find_ink(page: Page, box: Rectangle, texts: Sequence[Text], legend: Rectangle | None) -> Ink:
    window = np.s_[int(box.top) : int(box.bottom), int(box.left) : int(box.right)]
    pixels = page.pixels[window]
    ground, usual, filled = _ground(pixels)
    change = pixels.astype(np.float32) - ground
    strength = length_of(change)

    red, green, blue = cv2.split(change)
    spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)

    written = _boxes(page, texts)[window]
    coloured = [text for text in texts if np.ptp(np.subtract(text.colour, text.ground)) > 30]
    in_colour = _boxes(page, coloured)[window]
    crossing = _reaching_out((spread > 20 + 0.2 * strength) & ~in_colour, written)
    erased = written & page.text_mask[window] & ~crossing
    if legend:
        erased[_window(legend.grown(2), box)] = True
    halo = grown(strength > 80, 3) & ~grown(strength > FAINT, 1) & ~written
    noisy = bool(halo.any() and (strength[halo] > 3).mean() > 0.3)

    contrast = np.where(erased, 0, strength)
    grey = (spread <= 21 + 0.13 * strength) & (contrast > 8)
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
    erased |= _clutter((strength > FAINT) & ~erased, room, box, page.pixels.shape[1])

    change[erased], strength[erased] = 0, 0
    return Ink(box, change, strength, usual, written | erased, filled, noisy, grey & (strength < 90))


def _boxes(page: Page, texts: Sequence[Text]) -> Mask:
    boxes = np.zeros(page.pixels.shape[:2], np.uint8)
    for text in texts:
        cv2.fillConvexPoly(boxes, np.rint(text.corners).astype(np.int32), (1,))
    return grown(boxes > 0, 2)


def _reaching_out(coloured: Mask, written: Mask) -> Mask:
    """A line that runs through a text goes on outside it, unlike the fringes that a screen gives letters."""
    count, blots = cv2.connectedComponents(coloured.astype(np.uint8))
    numbers = blots.astype(np.intp)
    outside = np.bincount(numbers[coloured & ~written], minlength=count) > 3
    return np.asarray(outside[numbers])


def _clutter(inked: Mask, room: Rectangle | None, box: Rectangle, page_width: int) -> Mask:
    """Banners, and whatever stands to the side of the grid: buttons, logos, and a picture's own frame."""
    numbers, measures = numbered(inked)
    left, _, width, height, area = measures.T
    clutter = (width > 0.85 * page_width) & (area > 0.9 * width * height)
    clutter &= left + width > box.width - 0.02 * page_width
    if room:
        clutter |= (left + box.left > room.right) | (left + width + box.left < room.left)
    clutter[0] = False
    return grown(clutter[numbers], 1)


def _window(part: Rectangle, box: Rectangle) -> tuple[slice, slice]:
    return Rectangle(*np.subtract(part, box[:2] * 2).tolist()).window


def _ground(pixels: NDArray[np.uint8]) -> tuple[Image, Floats, Mask]:
    """The colour behind each pixel, the usual one, and where the plot is filled with another."""
    size = pixels.shape[1], pixels.shape[0]
    local = cv2.medianBlur(np.ascontiguousarray(pixels[::2, ::2]), _WIDER_THAN_MARKS // 2 | 1)
    shades, counts = np.unique(local[::6, ::6].reshape(-1, 3), axis=0, return_counts=True)
    # An area chart may be mostly filling, but its top is not.
    usual = shades[(counts / (1 + (np.ptp(shades, axis=1) > 60) * 4)).argmax()].astype(np.float64)
    filled = length_of(local - usual) > _SHADING
    filling = np.median(local[filled], axis=0) if filled.mean() > MOSTLY_FILLED else None
    local[filled] = usual
    ground = cv2.resize(local, size, interpolation=cv2.INTER_NEAREST).astype(np.float32)
    if filling is not None:  # The area beneath a line, with the grid that shows through it.
        like = length_of(pixels - filling) < min(45, 0.5 * float(length_of(filling - usual)))
        ground[like] = pixels[like]
    # At the edge of a panel the median may be on the wrong side.
    for shade in shades[counts > 0.04 * counts.sum()]:
        if length_of(shade - usual) <= _SHADING:
            ground[cv2.inRange(pixels, shade - 2.0, shade + 2.0) > 0] = shade
    return ground, usual, cv2.resize(filled.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0
