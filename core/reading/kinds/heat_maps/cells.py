"""Cuts a heat map into its cells, or into samples if it is a smooth field or has very many."""

from dataclasses import dataclass

import cv2
import numpy as np

from ....charts.geometry import Rectangle
from ...masks import Floats, Mask, closed, opened
from ...ocr.networks import Pixels
from ...page import Page
from ...patches import LUMA, difference, median_colour
from ...plots import fit_lattice
from ...plots.colours import contrast, toned
from ...plots.frame import SLACK

_MOST_CELLS = 1600
_SAMPLES = 16
"""Along each side."""
_BLANK = 4


@dataclass(frozen=True, eq=False)
class Cells:
    box: Rectangle
    columns: Floats
    rows: Floats
    """The pixels of their middles."""
    colours: Floats
    """(row, column, 3)"""
    is_sampled: bool

    def cell(self, row: int, column: int) -> Rectangle:
        x, y = self.columns[column], self.rows[row]
        across, down = self.box.width / len(self.columns) / 2, self.box.height / len(self.rows) / 2
        return Rectangle(x - across, y - down, x + across, y + down)


def find_cells(page: Page, rough: Rectangle, bar: Rectangle | None) -> Cells | None:
    room = _room(page, rough, bar)
    pixels = page.without_text
    rough = Rectangle(*np.clip(rough, room[:2] * 2, room[2:] * 2).tolist())
    across = _edges(pixels[rough.window[0]], room.left, room.right)
    down = _edges(pixels[:, rough.window[1]].swapaxes(0, 1), room.top, room.bottom)
    if len(across) > 1 and len(down) > 1 and 4 <= (len(across) - 1) * (len(down) - 1) <= _MOST_CELLS:
        colours, unevenness = _colours(page, across, down)
        coloured = difference(colours, page.background) > _BLANK
        columns = _kept(across, np.asarray(coloured.any(axis=0)), rough.left, rough.right)
        rows = _kept(down, np.asarray(coloured.any(axis=1)), rough.top, rough.bottom)
        if coloured[rows, columns].size and np.percentile(unevenness[rows, columns], 85) < 6:
            across, down = across[columns.start : columns.stop + 1], down[rows.start : rows.stop + 1]
            box = Rectangle(across[0], down[0], across[-1], down[-1])
            return Cells(box, _middles(across), _middles(down), colours[rows, columns], is_sampled=False)
    return _samples(page, room)


def _room(page: Page, rough: Rectangle, bar: Rectangle | None) -> Rectangle:
    height, width = page.pixels.shape[:2]
    slack = SLACK * np.array([-rough.width, -rough.height, rough.width, rough.height])
    edges = np.clip(rough + slack, 0, (width, height) * 2).tolist()
    if bar:
        across = int(bar.width > bar.height)
        if bar.centre[across] > rough.centre[across]:
            edges[across + 2] = min(edges[across + 2], bar[across] - 3)
        else:
            edges[across] = max(edges[across], bar[across + 2] + 3)
    return Rectangle(*edges)


def _edges(pixels: Pixels, low: float, high: float) -> Floats:
    """Between columns of cells. A gap or a line there is one edge."""
    first = int(low)
    strip = toned(pixels[::2, first : int(high)])
    if min(strip.shape[:2]) < 5:
        return np.zeros(0)
    steps = np.minimum(contrast(strip[:, 1:], strip[:, :-1]), 40)
    # The stem of a digit is shorter than the side of a cell.
    profile = cv2.erode(steps, np.ones((3 + len(strip) // 80, 1), np.uint8)).mean(axis=0)
    profile = (profile - 1.5 * np.percentile(profile, 40)).clip(0)
    near = cv2.dilate(profile[None], np.ones((1, 9), np.uint8))[0]
    peaks = profile > np.maximum(0.3 * near, max(0.08 * np.percentile(profile, 99.5), 0.4))
    lattice = None
    for gap in (1, 5, 11):  # The finest way fails where gaps double the edges.
        at = np.flatnonzero(closed(peaks[None], 1, gap)[0])
        runs = [run for run in np.split(at, np.flatnonzero(np.diff(at) > 1) + 1) if profile[run].any()]
        places = np.array([first + 1 + np.average(run, weights=profile[run]) for run in runs])
        found = fit_lattice(places, np.array([profile[run].max() for run in runs]), 0.85)
        if found and (lattice is None or found.pitch > 1.4 * lattice.pitch) and found.pitch > 2 * gap + 2:
            lattice = found
    return lattice.between(low - 0.3 * lattice.pitch, high + 0.3 * lattice.pitch) if lattice else np.zeros(0)


def _middles(edges: Floats) -> Floats:
    return (edges[1:] + edges[:-1]) / 2


def _colours(page: Page, across: Floats, down: Floats) -> tuple[Floats, Floats]:
    """The usual colour of each cell beside its text, and how far its pixels usually are from that."""
    shares, (height, width) = np.linspace(-0.36, 0.36, 7), page.text_mask.shape
    columns = (_middles(across) + np.outer(shares, np.diff(across))).astype(int).clip(0, width - 1)
    rows = (_middles(down) + np.outer(shares, np.diff(down))).astype(int).clip(0, height - 1)
    at = rows[:, None, :, None], columns[None, :, None, :]
    samples = page.pixels[at].reshape(len(shares) ** 2, -1, 3)
    written = page.text_mask[at].reshape(samples.shape[:2])
    colours = median_colour(samples, written)
    unevenness = np.percentile(np.abs((samples - colours) @ LUMA) * ~written, 55, axis=0)
    return colours.reshape(len(down) - 1, -1, 3), unevenness.reshape(len(down) - 1, -1)


def _kept(edges: Floats, coloured: Mask, low: float, high: float) -> slice:
    """Blank rows or columns count where they are well within the plot."""
    middles, slack = _middles(edges), SLACK * (high - low)
    kept = np.flatnonzero(coloured | ((middles > low + slack) & (middles < high - slack)))
    return slice(kept[0], kept[-1] + 1) if len(kept) else slice(0, 0)


def _samples(page: Page, room: Rectangle) -> Cells | None:
    pixels = np.ascontiguousarray(page.without_text[room.window])
    if min(pixels.shape[:2]) < 2 * _SAMPLES:
        return None
    left, top, width, height = cv2.boundingRect(
        opened(contrast(pixels, page.background) > _BLANK, 9, 9).view(np.uint8)
    )
    if width < 0.7 * room.width or height < 0.7 * room.height:
        return None
    columns, rows = (
        _middles(np.linspace(start, start + size, _SAMPLES + 1))
        for start, size in ((left, width), (top, height))
    )
    colours = pixels[np.ix_(rows.astype(int), columns.astype(int))].astype(np.float64)
    x, y = room.window[1].start, room.window[0].start
    box = Rectangle(x + left, y + top, x + left + width, y + top + height)
    return Cells(box, x + np.floor(columns) + 0.5, y + np.floor(rows) + 0.5, colours, is_sampled=True)
