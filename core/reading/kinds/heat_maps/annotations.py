"""The numbers that are printed in a heat map's cells."""

import math
import re
from dataclasses import replace

import numpy as np

from ...axes.rows import cut_at
from ...masks import Mask
from ...numbers import decimal_point, number_in
from ...page import Page
from ...patches import difference
from ...table import Number
from .cells import Cells

Numbers = dict[tuple[int, int], Number]
"""By row and column."""

_MOST_READ_AGAIN = 30


def with_labels_parted(page: Page, cells: Cells) -> Page:
    """The label of a row, or an upright one of a column, is often read in one line with the next numbers."""
    texts = []
    for text in page.texts:
        if text.angle == 90:
            inside, pitch = cells.box.bottom - text.box.top, cells.cell(0, 0).height
        else:
            inside, pitch = text.box.right - cells.box.left, cells.cell(0, 0).width
        is_joined = (
            text.angle in (0, 90)
            and text.box.touches(cells.box)
            and 0.4 * pitch < inside < text.length - text.size
        )
        count = math.ceil(inside / pitch - 0.2)
        if is_joined and (
            match := re.fullmatch(rf"(.+?)(?:(?: ?[-−]+ ?| )[\d.,]+%?){{1,{count}}}", text.text)
        ):
            cut = inside + 0.5 * text.size  # With the tick.
            x, y = ((text.x, text.y) - text.axes[0] * cut / 2).tolist()
            text = replace(text, x=x, y=y, length=text.length - cut, text=match[1], gaps=(), tops=())
        texts.append(text)
    return page if texts == page.texts else replace(page, texts=texts)


def numbers_in(page: Page, cells: Cells, shown: Mask) -> Numbers:
    """The first number in each cell. Neighbours are often read as one line, and a lone digit not at all."""
    inside = [text for text in page.texts if not cells.box.distance_to((text.x, text.y))]
    texts = [piece for text in inside for piece in cut_at(page, text, cells.columns.tolist()) or [text]]
    point = decimal_point([text.text for text in texts])
    numbers: Numbers = {}
    for text in sorted(texts, key=lambda text: text.y):
        at = int(np.abs(cells.rows - text.y).argmin()), int(np.abs(cells.columns - text.x).argmin())
        cell = cells.cell(*at)
        is_centred = abs(text.x - cell.centre[0]) < 0.25 * cell.width and text.length < 1.1 * cell.width
        if is_centred and (number := number_in(text, point)):
            numbers.setdefault(at, number)
    missing = [(row, column) for row, column in np.argwhere(shown).tolist() if (row, column) not in numbers]
    for at in missing[:_MOST_READ_AGAIN] if len(numbers) > 0.25 * shown.sum() else ():
        cell = cells.cell(*at)
        again = page.read(cell.grown(-2 - 0.04 * min(cell.width, cell.height)))
        if again and again.confidence > 0.5 and (number := number_in(again, point)):
            numbers[at] = number
    return numbers


def checked_by_colour(numbers: Numbers, cells: Cells) -> Numbers:
    """With no colour bar, a number is in doubt if it is far from those of the cells nearest in colour."""
    if len(numbers) < 6:
        return numbers
    colours = np.array([cells.colours[at] for at in numbers])
    values = np.array([number.value for number in numbers.values()])
    apart = difference(colours[:, None], colours) + np.diag(np.full(len(values), np.inf))
    twins = np.argsort(apart, axis=1)[:, :2]
    reach = (0.08 + np.take_along_axis(apart, twins, axis=1) / 100) * np.ptp(np.percentile(values, [5, 95]))
    is_odd = (np.abs(values[twins] - values[:, None]) > reach).all(axis=1)
    return {
        at: replace(number, confidence=number.confidence * (0.5 if odd else 1))
        for (at, number), odd in zip(numbers.items(), is_odd, strict=True)
    }
