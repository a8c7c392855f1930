"""Puts a heat map's reading together."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...axes import Categories, Side, read_categories, read_scale
from ...legend import Legend
from ...masks import Floats, Mask
from ...ocr.text import Text
from ...page import Page
from ...pairing import tied
from ...patches import difference
from ...plots.frame import measured, misread_ticks
from ...printed import agreeing
from ...table import Estimate, Mark, Name, Reading, Trace
from ...titles import read_axis_name, read_title
from .annotations import Numbers, checked_by_colour, numbers_in, with_labels_parted
from .cells import Cells, find_cells
from .colour_bar import ColourBar, find_colour_bar

_OFF_THE_BAR = 22
Marks = dict[tuple[int, int], Mark]


def read_heat_map(page: Page, legend: Legend | None) -> Reading | None:
    """A legend is of no use to it: what passes for one is the colour bar, or cells beside their labels."""
    if (rough := page.plot) is None or min(rough.width, rough.height) < 20:
        return None
    # The rough plot may take in the colour bar.
    strip, bar = find_colour_bar(page, rough.inset(*[0.2 * rough.width, 0.2 * rough.height] * 2))
    cells = find_cells(page, rough, strip)
    if cells is None:
        return None
    page = with_labels_parted(page, cells)
    shown = ~_masked(page, cells, bar)
    numbers = {} if cells.is_sampled else numbers_in(page, cells, shown)
    for at in numbers:
        shown[at] = True
    found = _by_colour(cells, shown, bar, numbers) if bar else _by_print(cells, numbers)
    if len(found) < max(2, (0.85 if bar else 0.6) * shown.sum()):  # Or else it is not their bar.
        return None
    used = [*(bar.scale.texts if bar else ()), *misread_ticks(page, cells.box)]
    _, rows = _labels(page, cells, ("left", "right"), cells.rows, used)
    side, columns = _labels(page, cells, ("bottom", "top"), cells.columns, [*used, *rows.texts])
    used += [*rows.texts, *columns.texts]
    present = sorted({row for row, _ in found})
    marks, blank = [], difference(cells.colours, page.background) <= 2
    for (row, column), mark in sorted(found.items()):
        label = columns.names[column]
        if label and blank[row, column] and not mark.printed:  # It may be missing, so nothing is said of it.
            label = tied(label, 0.6)
        marks.append(replace(mark, label=label, series=present.index(row)))
    # A masked triangle may leave a label at either end with no cell.
    strays = max(len(rows.strays), len(columns.strays)) > (not shown.all())
    is_sure = not cells.is_sampled and not strays
    lacking = {row for row, column in np.argwhere(shown).tolist() if (row, column) not in found}
    traces = [Trace(rows.names[row], 0.99 if is_sure and row not in lacking else 0.3) for row in present]
    return Reading(
        "heat_map",
        0.99 if is_sure else 0.9,
        cells.box,
        marks,
        traces,
        0.99 if is_sure and lacking <= set(present) else 0.3,
        title=read_title(page, cells.box, used),
        value_name=read_axis_name(page, bar.scale.side, bar.box, bar.scale.texts) if bar else None,
        category_name=read_axis_name(page, side, cells.box, used),
        unit=bar.scale.unit if bar else "{}",
    )


def _masked(page: Page, cells: Cells, bar: ColourBar | None) -> Mask:
    """Cells in the colour of the paper, unless the bar has that too and they do not make up a triangle."""
    blank = difference(cells.colours, page.background) <= 2
    if bar is None or difference(bar.colours, page.background).min() > 4:
        return np.asarray(blank)
    upper = np.triu(np.ones_like(blank), 1)
    triangles = [upper, upper[::-1], upper[:, ::-1], upper[::-1, ::-1]] if min(blank.shape) > 2 else []
    is_square = abs(len(cells.rows) - len(cells.columns)) <= 1
    is_triangle = is_square and any(
        blank[each].all() and blank[each[::-1, ::-1]].mean() < 0.2 for each in triangles
    )
    return np.asarray(blank & is_triangle)


def _by_colour(cells: Cells, shown: Mask, bar: ColourBar, numbers: Numbers) -> Marks:
    if not shown.any():
        return {}
    looked_up = np.column_stack(bar.look_up(cells.colours[shown])).tolist()
    marks = {
        (row, column): measured(bar.scale, float(cells.columns[column]), pixel, error)
        for (row, column), (pixel, error, off) in zip(np.argwhere(shown).tolist(), looked_up, strict=True)
        if off < _OFF_THE_BAR
    }
    for at, (pixel, _, _) in zip(map(tuple, np.argwhere(shown).tolist()), looked_up, strict=True):
        if at in marks and bar.is_open_at(pixel):
            marks[at] = replace(marks[at], value=None)
    kept = agreeing(list(marks.values()), [numbers.get(at) for at in marks])
    return {at: replace(mark, printed=number) for (at, mark), number in zip(marks.items(), kept, strict=True)}


def _by_print(cells: Cells, numbers: Numbers) -> Marks:
    return {
        at: Mark(
            float(cells.columns[at[1]]), Estimate(number.value, number.step / math.sqrt(12)), printed=number
        )
        for at, number in checked_by_colour(numbers, cells).items()
        if number.confidence > 0.5
    }


def _labels(
    page: Page, cells: Cells, sides: Sequence[Side], places: Floats, used: Sequence[Text]
) -> tuple[Side, Categories]:
    """From the side that names most. Samples, and cells between ticks, are named by a scale."""
    found = {side: read_categories(page, side, cells.box, places.tolist(), used) for side in sides}
    side = max(sides, key=lambda side: sum(name is not None for name in found[side].names))
    if all(found[side].names) and not cells.is_sampled:
        return side, found[side]
    for each in sides:
        if (scale := read_scale(page, each, cells.box, used)) and scale.confidence > 0.9:
            values = np.array([scale(place).value for place in places])
            steps = np.abs(np.gradient(values)) if len(values) > 1 else np.ones(1)
            decimals = np.ceil(-np.log10(steps / 2)).clip(0, 12).astype(int)
            texts = [
                f"{round(value, n) + 0.0:.{n}f}"
                for value, n in zip(values.tolist(), decimals.tolist(), strict=True)
            ]
            return each, Categories(
                [Name(text, 0.9 * scale.confidence, printed=False) for text in texts], [], scale.texts
            )
    return side, Categories([None] * len(places), [], found[side].texts) if cells.is_sampled else found[side]
