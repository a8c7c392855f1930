"""The ink of the data: what is left of a plot without its ground, grid, axes, text and legend."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ...charts.geometry import Rectangle
from ..page import Page
from ..text import Text

Floats = NDArray[np.float64]
Image = NDArray[np.float32]
Mask = NDArray[np.bool_]

FAINT = 20
"""The least length of an RGB difference that counts as ink."""
_WIDER_THAN_MARKS = 33
_SHADING = 60
"""Panels, stripes and shaded bands differ from the rest of the ground by less."""
_TICK = 9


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


def grown(mask: Mask, by: int) -> Mask:
    return np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((2 * by + 1, 2 * by + 1), np.uint8)) > 0)


def length_of(colours: NDArray[np.floating]) -> Image:
    return np.asarray(np.sqrt(np.einsum("...c,...c->...", colours, colours)), np.float32)


def find_ink(page: Page, box: Rectangle, texts: Sequence[Text], legend: Rectangle | None) -> Ink:
    window = np.s_[int(box.top) : int(box.bottom), int(box.left) : int(box.right)]
    pixels = page.pixels[window]
    ground, usual, filled = _ground(pixels)
    change = pixels.astype(np.float32) - ground
    strength = length_of(change)

    hidden = np.zeros(page.pixels.shape[:2], np.uint8)
    for text in texts:
        cv2.fillConvexPoly(hidden, np.rint(text.corners).astype(np.int32), (1,))
    written = grown(hidden[window] > 0, 2)
    erased = written & page.text_mask[window]
    if legend:
        erased[_window(legend.grown(2), box)] = True
    halo = grown(strength > 80, 3) & ~grown(strength > FAINT, 1) & ~written
    noisy = bool(halo.any() and (strength[halo] > 3).mean() > 0.3)

    contrast = np.where(erased, 0, strength)
    red, green, blue = cv2.split(change)
    spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    grey = (spread <= 21 + 0.13 * strength) & (contrast > 8)
    level, rows = _rules(contrast, grey)
    upright, columns = _rules(contrast.T, grey.T)
    data = (contrast > FAINT) & ~level & ~upright.T
    ruled = (level & ~_bridged(data)) | (upright & ~_bridged(data.T)).T
    if legend:
        ruled |= _legend_frame(grey, _window(legend.grown(22), box), legend)
    erased |= ruled
    axes = _extent(rows, columns, box)
    # A lone axis may stop at its last tick, short of the data. A grid does not.
    gridded = len({row // 4 for row, _, _ in rows}) > 2
    room = axes and axes.grown(4 if gridded else max(15, 0.1 * axes.width))
    erased |= _clutter((strength > FAINT) & ~erased, room, box, page.pixels.shape[1])
    filled &= ~erased
    change[erased], strength[erased] = 0, 0
    return Ink(box, change, strength, usual, written | erased, filled, noisy, grey & (strength < 90))


def _clutter(inked: Mask, room: Rectangle | None, box: Rectangle, page_width: int) -> Mask:
    """Banners, and whatever stands well to the side of the grid: buttons, logos, and a picture's own frame."""
    _, numbers, measures, _ = cv2.connectedComponentsWithStats(inked.astype(np.uint8))
    left, _, width, height, area = measures.T
    clutter = (
        (width > 0.85 * page_width)
        & (area > 0.9 * width * height)
        & (left + width > box.width - 0.02 * page_width)
    )
    if room:
        clutter |= (left + box.left > room.right) | (left + width + box.left < room.left)
    clutter[0] = False
    return grown(clutter[numbers], 1)


def _window(part: Rectangle, box: Rectangle) -> tuple[slice, slice]:
    left, top, right, bottom = (np.subtract(part, box[:2] * 2).round().clip(0)).astype(int).tolist()
    return np.s_[top:bottom, left:right]


def _ground(pixels: NDArray[np.uint8]) -> tuple[Image, Floats, Mask]:
    """The colour behind each pixel, the usual one, and where the plot is filled with another."""
    size = pixels.shape[1], pixels.shape[0]
    local = cv2.medianBlur(np.ascontiguousarray(pixels[::2, ::2]), _WIDER_THAN_MARKS // 2 | 1)
    shades, counts = np.unique(local[::6, ::6].reshape(-1, 3), axis=0, return_counts=True)
    # An area chart may be mostly filling, but its top is not.
    usual = shades[(counts / (1 + (np.ptp(shades, axis=1) > 60) * 4)).argmax()].astype(np.float64)
    filled = length_of(local - usual) > _SHADING
    local[filled] = usual
    ground = cv2.resize(local, size, interpolation=cv2.INTER_NEAREST).astype(np.float32)
    # At the edge of a panel the median may be on the wrong side.
    for shade in shades[counts > 0.04 * counts.sum()]:
        if length_of(shade - usual) <= _SHADING:
            ground[cv2.inRange(pixels, shade - 2.0, shade + 2.0) > 0] = shade
    return ground, usual, cv2.resize(filled.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST) > 0


def _rules(contrast: Image, grey: Mask) -> tuple[Mask, list[tuple[int, int, int]]]:
    """The pixels of level grid lines and axes with their ticks; and the row, start and end of each."""
    height, width = grey.shape
    beside = np.pad(contrast, ((3, 3), (0, 0)))
    thin = grey & (np.maximum(beside[:-6], beside[6:]) < 0.6 * contrast)
    bridged = cv2.morphologyEx(thin.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 13), np.uint8))
    ruled, rules = np.zeros_like(grey), []
    for row in np.flatnonzero(
        (bridged.sum(axis=1) > 0.36 * width) & (thin.sum(axis=1) > 0.1 * width)
    ).tolist():
        along = np.flatnonzero(thin[row])
        # A line of data that slopes ever so little passes through a row, and a rule keeps to it.
        thirds = [np.percentile(contrast[row, part], 75) for part in np.array_split(along, 3)]
        if min(thirds) < 0.55 * max(thirds):
            continue
        shade = max(thirds)
        near = np.s_[max(row - 1, 0) : row + 2]
        ruled[row] |= grey[row] & (contrast[row] <= 1.15 * shade + 14)
        ruled[near] |= grey[near] & (contrast[near] <= 0.45 * shade + 8)
        start, end = _longest_run(bridged[row] > 0)
        rules.append((row, start, end))
        if shade > 70:
            ruled |= _ticks(grey, row, height)
    return ruled, rules


def _bridged(data: Mask) -> Mask:
    """Where a line comes up to a level rule and goes on beyond it."""
    return np.asarray(cv2.morphologyEx(data.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 1), np.uint8)) > 0)


def _longest_run(marked: Mask) -> tuple[int, int]:
    """Its ends. It goes on across a gap as wide as a bundle of lines."""
    places = np.flatnonzero(marked)
    runs = np.split(places, np.flatnonzero(np.diff(places) > 0.12 * len(marked)) + 1)
    longest = max(runs, key=len)
    return int(longest[0]), int(longest[-1]) + 1


def _ticks(grey: Mask, row: int, height: int) -> Mask:
    """Short, narrow stubs that stand square on an axis."""
    ticks = np.zeros_like(grey)
    for way in (1, -1):
        rows = np.arange(row + way, row + way * (_TICK + 3), way)
        rows = rows[(rows >= 0) & (rows < height)]
        reach = np.logical_and.accumulate(grey[rows], axis=0)
        stub = (reach.sum(axis=0) > 2) & (reach.sum(axis=0) <= _TICK)
        wide = cv2.morphologyEx(stub[None].astype(np.uint8), cv2.MORPH_OPEN, np.ones((1, 5), np.uint8))[0] > 0
        ticks[rows] = reach & stub & ~wide
    return ticks


def _legend_frame(grey: Mask, around: tuple[slice, slice], legend: Rectangle) -> Mask:
    frame, near = np.zeros_like(grey), grey[around].astype(np.uint8)
    if near.size:
        for shape in ((1, int(0.8 * legend.width) | 1), (max(int(0.8 * legend.height), 11) | 1, 1)):
            frame[around] |= cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) > 0
    return grown(frame, 2) & grey


def _extent(
    rows: list[tuple[int, int, int]], columns: list[tuple[int, int, int]], box: Rectangle
) -> Rectangle | None:
    if not rows:
        return None
    places, starts, ends = np.array(rows).T
    left, right = float(np.median(starts)), float(np.median(ends))
    inner = [column for column in columns if left - _TICK <= column[0] <= right + _TICK]
    top = min([places.min(), *(column[1] for column in inner)])
    return Rectangle(
        box.left + left, box.top + float(top), box.left + right, box.top + float(places.max()) + 1
    )
