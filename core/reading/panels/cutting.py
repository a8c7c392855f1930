"""Gives each plot of a figure a page of its own, with the axes and the legend that it shares with others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...charts.chart import ChartType
from ...charts.geometry import Rectangle
from ..axes.rows import Side, distances, span
from ..legend import Legend, find_legend, find_legends
from ..masks import length_of
from ..numbers import number_in
from ..ocr.text import Text
from ..page import Page
from .cells import beside, cells_of, neighbours, overlap
from .network import FoundPlot
from .rejoining import rejoined

_IN_LINE = 0.08
"""Plots that share an axis begin and end together, to within this share of their length."""
_OFF_THE_PAGE = -1e5
_SHARED: dict[ChartType | None, tuple[Side, ...]] = {"pie": (), "heat_map": ("left", "bottom", "right")}
_OPPOSITE: dict[Side, Side] = {"left": "right", "bottom": "top"}


class PanelPage(NamedTuple):
    plot: FoundPlot
    cell: Rectangle
    """Both are on the figure's page."""
    page: Page
    legend: Legend | None


class _Cutting(NamedTuple):
    box: Rectangle
    across: int = 0
    down: int = 0
    """How far it is moved."""


def cut(page: Page, plots: Sequence[FoundPlot]) -> list[PanelPage]:
    """In reading order."""
    plots = _in_reading_order(rejoined(plots, page))
    if len(plots) == 1:
        return [PanelPage(plots[0], page.box, replace(page, plot=plots[0].box), find_legend(page))]
    boxes, legends = [plot.box for plot in plots], _legends(page, plots)
    outer = [legend for legend in legends if not any(box.holds(*legend.box.centre) for box in boxes)]
    figure = _without(page, [legend.box.grown(2) for legend in outer])
    cells = dict(zip(boxes, cells_of(boxes, figure.texts, page.box), strict=True))
    panels = []
    for plot in plots:
        alike = {other.box: cells[other.box] for other in plots if other.type == plot.type}
        sides = _SHARED.get(plot.type, ("left", "bottom"))
        # Panels of any kinds may have one axis of time, but only those of one kind one scale of values.
        margins = (
            _shared_margin(figure, plot.box, cells if side == "bottom" else alike, side) for side in sides
        )
        own = _assembled(figure, [*filter(None, margins), _Cutting(cells[plot.box])], plot.box)
        offered = outer + [each for each in legends if any(box.holds(*each.box.centre) for box in alike)]
        has_its_own = any(plot.box.holds(*each.box.centre) for each in legends)
        legend = find_legend(own) if has_its_own else _shared_legend(page, plot.box, offered)
        panels.append(PanelPage(plot, cells[plot.box], own, legend))
    return panels


def _legends(page: Page, plots: Sequence[FoundPlot]) -> list[Legend]:
    """What passes for one beside a heat map is its colour bar."""

    def nearest(legend: Legend) -> FoundPlot:
        return min(plots, key=lambda plot: float(plot.box.distance_to(legend.box.centre)))

    return [legend for legend in find_legends(page) if nearest(legend).type != "heat_map"]


def _in_reading_order(plots: Sequence[FoundPlot]) -> list[FoundPlot]:
    def row(plot: FoundPlot) -> float:
        return min(other.box.top for other in plots if overlap(plot.box, other.box, "left") > 0.6)

    return sorted(plots, key=lambda plot: (row(plot), plot.box.left))


def _labels(page: Page, plot: Rectangle, cell: Rectangle, side: Side) -> list[Text]:
    """A plot's box may take in a part of them."""
    inner = plot.inset(*[0.03 * plot.width, 0.03 * plot.height] * 2)
    texts = [text for text in page.texts if cell.holds(text.x, text.y)]
    return beside(texts, inner, side, distances(cell, side, inner)[1])


def _shared_margin(
    page: Page, plot: Rectangle, cells: dict[Rectangle, Rectangle], side: Side
) -> _Cutting | None:
    """That of the nearest plot in line that has labels on this side, unless this one has some of its own."""
    own, (low, high) = cells[plot], span(plot, side)
    opposite = _labels(page, plot, own, _OPPOSITE[side]) if side in _OPPOSITE else []
    # The numbers of a colour bar stand farther off than those of an axis.
    ticks = [
        t for t in opposite if number_in(t) and distances(t.box, _OPPOSITE[side], plot)[0] < 1.6 * t.size
    ]
    if len(_labels(page, plot, own, side)) > 1 or len(ticks) > 2:
        return None
    for other in neighbours(plot, list(cells), side):
        if np.abs(np.subtract(span(other, side), (low, high))).max() > _IN_LINE * (high - low):
            break
        if len(labels := _labels(page, other, cells[other], side)) > 1:
            return _moved_beside(plot, own, other, cells[other], labels[0].box, side)
    return None


def _moved_beside(
    plot: Rectangle, cell: Rectangle, other: Rectangle, others_cell: Rectangle, label: Rectangle, side: Side
) -> _Cutting:
    """The other plot's margin. That at the right goes whole, for the sake of its colour bar."""
    if side == "right":
        left = int(other.right) + 2
        return _Cutting(others_cell._replace(left=left), across=int(cell.right) - left)
    if side == "left":
        right, to = int(label.right) + 3, max(cell.left, plot.left - 0.04 * plot.width - 2)
        return _Cutting(others_cell._replace(right=right), across=round(to) - right)
    top, to = int(label.top) - 2, min(cell.bottom, plot.bottom + 0.04 * plot.height + 2)
    return _Cutting(others_cell._replace(top=top), down=round(to) - top)


def _without(page: Page, boxes: Sequence[Rectangle]) -> Page:
    pixels = page.pixels.copy()
    for box in boxes:
        pixels[box.window] = page.background
    texts = [text for text in page.texts if not any(box.holds(text.x, text.y) for box in boxes)]
    return Page(pixels, texts, page.networks)


def _assembled(page: Page, pieces: Sequence[_Cutting], plot: Rectangle) -> Page:
    """A text goes whole with the piece that has its middle. The last piece lies beneath the others."""
    pasted = [piece.box.moved(piece.across, piece.down) for piece in pieces[:-1]]
    owned = [[text for text in page.texts if piece.box.holds(text.x, text.y)] for piece in pieces]
    owned[-1] = [text for text in owned[-1] if not any(box.holds(text.x, text.y) for box in pasted)]
    sources = [
        Rectangle.enclosing([piece.box, *(text.box.grown(2) for text in texts)])
        for piece, texts in zip(pieces, owned, strict=True)
    ]
    whole = Rectangle.enclosing(
        box.moved(piece.across, piece.down) for box, piece in zip(sources, pieces, strict=True)
    )
    left, top = int(whole.left) - 1, int(whole.top) - 1
    pixels = np.full((int(whole.bottom) - top + 2, int(whole.right) - left + 2, 3), page.background, np.uint8)
    moved = []
    for piece, texts in reversed(list(zip(pieces, owned, strict=True))):
        across, down = piece.across - left, piece.down - top
        for source, box in [(page.without_text, piece.box), *((page.pixels, t.box.grown(2)) for t in texts)]:
            rows, columns = box.window
            part = source[rows, columns]
            pixels[rows.start + down :, columns.start + across :][: len(part), : part.shape[1]] = part
        moved += [replace(text, x=text.x + across, y=text.y + down) for text in texts]
    return Page(
        pixels, sorted(moved, key=lambda text: (text.y, text.x)), page.networks, plot.moved(-left, -top)
    )


def _shared_legend(page: Page, plot: Rectangle, legends: Sequence[Legend]) -> Legend | None:
    """The one with the greatest share of its colours in the plot, and of those the nearest."""
    ink = page.without_text[plot.window].reshape(-1, 3) - np.array(page.background, np.float32)
    ink = ink[length_of(ink) > 40]
    hues = ink / length_of(ink)[:, None]

    def shown(legend: Legend) -> float:
        wanted = np.array([entry.colour for entry in legend.entries]) - page.background
        alike = hues @ (wanted / np.maximum(length_of(wanted), 1)[:, None]).T > 0.99
        return float(np.mean(alike.sum(axis=0) > 10))

    shares = [(shown(legend), -float(legend.box.distance_to(plot.centre))) for legend in legends]
    if not shares or max(shares)[0] < 0.5:
        return None
    legend = legends[shares.index(max(shares))]
    entries = [replace(entry, sample=entry.sample.moved(_OFF_THE_PAGE, 0)) for entry in legend.entries]
    return replace(legend, entries=entries, box=legend.box.moved(_OFF_THE_PAGE, 0), texts=[])
