"""Finds the axes that go with a row of bars."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ....charts.geometry import Rectangle
from ...axes import Categories, Scale, Side, read_categories, read_scale
from ...numbers import number_in
from ...ocr.text import Text
from ...pairing import tied
from .row import BarRow


@dataclass(frozen=True)
class Named:
    side: Side
    categories: Categories

    @property
    def printed(self) -> int:
        return sum(name is not None and name.printed for name in self.categories.names)


def value_sides(row: BarRow) -> tuple[Side, Side]:
    return ("left", "right") if row.view.vertical else ("bottom", "top")


def find_scale(row: BarRow, ignore: Sequence[Text]) -> Scale | None:
    """Nothing if there are two that differ, since either might be the bars'."""
    found = (read_scale(row.view.surface.page, side, row.plot, ignore) for side in value_sides(row))
    scales = [each for each in found if each and not (_is_of_bars(row, each) or _is_of_years(each))]
    scales.sort(key=lambda each: -each.confidence)
    if len(scales) == 2 and scales[1].confidence > 0.8:
        tip = row.view.pixel(row.base + row.longest)
        first, second = (scale(tip, 2) for scale in scales)
        if abs(first.value - second.value) > first.error + second.error:
            return None
    return scales[0] if scales else None


def is_year(text: Text) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", text.text))


def _is_of_years(scale: Scale) -> bool:
    """Two years that head two series rise along the bars, as any two ticks would."""
    return len(scale.ticks) < 4 and all(is_year(tick.text) for tick in scale.ticks)


def _is_of_bars(row: BarRow, scale: Scale) -> bool:
    """The numbers at the tips of the bars rise evenly with their places too."""
    boxes = [row.box(bar) for bar in row.bars]
    at_tips = sum(any(tick.text.box.grown(8).touches(box) for box in boxes) for tick in scale.ticks)
    low, high = row.view.places(row.plot)
    amid = sum(low < np.mean(row.view.places(tick.text.box)) < high for tick in scale.ticks)
    return bool(min(at_tips, amid) * 2 > len(scale.ticks))


def plot_of(row: BarRow, scale: Scale | None) -> Rectangle:
    """The box round the bars, drawn out to the furthest ticks."""
    ticks = [row.view.pixel(tick.place) for tick in scale.ticks] if scale else []
    levels = [*row.view.levels(row.plot), *ticks]
    return row.view.box(row.view.places(row.plot), (min(levels), max(levels)))


def without_margins(named: Named, row: BarRow, scale: Scale | None) -> Named:
    """A note that is in line with the labels but beyond the axis of values is not one of them."""
    if scale is None:
        return named
    axis = float(np.median([np.mean(row.view.places(tick.text.box)) for tick in scale.ticks]))
    inwards = row.bars[0].place - axis
    strays = [stray for stray in named.categories.strays if (stray.place - axis) * np.sign(inwards) > 4]
    return Named(named.side, replace(named.categories, strays=strays))


def find_names(row: BarRow, plot: Rectangle, places: Sequence[float], ignore: Sequence[Text]) -> Named:
    """Labels are at the foot of the plot, or else along the baseline, or at its head."""
    view, page = row.view, row.view.surface.page
    boxes = [row.box(bar) for bar in row.bars]
    numbers = (text for text in page.texts if number_in(text))
    ignore = [
        *ignore,
        *(text for text in numbers if any(not box.distance_to((text.x, text.y)) for box in boxes)),
    ]
    foot: Side = "bottom" if view.vertical else "left"
    head: Side = "top" if view.vertical else "right"
    tries: list[tuple[Side, Rectangle]] = [(foot, plot)]
    if any(bar.sign < 0 for bar in row.bars):
        low, high = view.levels(plot)
        tries += [(foot, view.box(view.places(plot), (row.base, max(high, row.base + 1))))]
        tries += [(head, view.box(view.places(plot), (low, row.base))), (head, plot)]
    # A pyramid may have them between its wings.
    tries += [
        (foot, view.box(view.places(plot), (wing[0].base, view.levels(plot)[1]))) for wing in row.wings[1:2]
    ]
    best, *others = (Named(side, read_categories(page, side, box, places, ignore)) for side, box in tries)
    for named in others:
        if named.printed > best.printed * 1.2:
            best = named
    if not view.vertical and (figures := _figures(best)):
        behind = Named(foot, read_categories(page, foot, plot, places, [*ignore, *figures]))
        if behind.printed >= 0.9 * best.printed and not _figures(behind):
            return behind
    if best.printed * 2 < len(places) and (over := _names_over(row, places, ignore)):
        return Named(foot, over)
    return best


def _figures(named: Named) -> list[Text]:
    """The labels, if they are numbers. Values or totals may be printed between the names and the bars."""
    texts = named.categories.texts
    return texts if sum(number_in(text) is not None for text in texts) > 0.7 * len(texts) else []


def _names_over(row: BarRow, places: Sequence[float], ignore: Sequence[Text]) -> Categories | None:
    """News graphics write the name of a horizontal bar above it or within it, flush with the baseline."""
    if row.view.vertical or len(places) < 2:
        return None
    pitch = float(np.diff(places).min())
    level = [text for text in row.view.surface.page.texts_but(ignore) if text.angle == 0]
    words = [text for text in level if any(map(str.isalpha, text.text))]
    flush = [text for text in words if -4 < text.box.left - row.plot.left < 1.5 * text.height]
    for nearest, furthest in ((-row.width / 3, row.width / 3), (row.width / 2, pitch - row.width / 2)):
        found = [[text for text in flush if nearest < place - text.y < furthest] for place in places]
        if all(len(texts) == 1 for texts in found):
            # If there is one under the last bar as well, each may belong to the bar above it.
            under = nearest > 0 and any(nearest < text.y - places[-1] < furthest for text in flush)
            texts = [text for (text,) in found]
            return Categories([tied(text.name, 0.6 if under else 0.99) for text in texts], [], texts)
    return None
