"""The two axes round some lines or layers, and the marks that they make of their points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....charts.geometry import Rectangle
from ...axes import Ruler, Scale, axis_labels, read_categories, read_ruler, read_scale
from ...axes.scale import is_note
from ...masks import Floats
from ...numbers import number_in
from ...ocr.text import Text
from ...page import Page
from ...table import Estimate, Mark, Name
from .names import is_coloured
from .polyline import Heights
from .tracks import Track

_POINT = 4
"""The radius of a point's box, in pixels."""


@dataclass(frozen=True)
class Axes:
    plot: Rectangle
    scale: Scale | None
    two_scales: bool
    """Heights on different scales cannot be compared, and then there is no `scale`."""
    labels: Floats
    """The places that the x axis names."""
    ruler: Ruler | None
    texts: list[Text]
    ignored: list[Text]
    """What is no label of the x axis."""

    def value_at(self, y: float, error: float) -> Estimate | None:
        return self.scale(y, error) if self.scale and self.scale.is_trusted else None


def read_axes(page: Page, rough: Rectangle, tracks: Sequence[Track], ignore: Sequence[Text]) -> Axes:
    """`rough` is about where the plot is."""
    left, right = min(track.x[0] for track in tracks), max(track.x[-1] for track in tracks)
    top = min(rough.top + 0.05 * rough.height, *(track.top.min() for track in tracks))
    bottom = max(rough.bottom - 0.08 * rough.height, *(track.y.max() for track in tracks))
    plot = Rectangle(float(left), float(top), float(right), float(bottom))

    scale, second = (read_scale(page, side, plot, ignore) for side in ("left", "right"))
    scale = scale if scale and _is_ruled(scale, tracks) else None
    second = second if second and _is_ruled(second, tracks) and len(second.ticks) > 2 else None
    two_scales = bool(scale and second and second.is_trusted and _differ(scale, second, plot))
    ticks = [text for each in (scale, second) if each for text in each.texts]
    if not (scale and scale.is_trusted):
        ticks += _unfitted(page.texts_but(ignore), tracks, plot.left)
    scale = None if two_scales else scale or second
    if scale:
        lowest = max(scale.ticks[-1].place, *(track.y.max() for track in tracks))
        plot = plot._replace(top=min(top, scale.ticks[0].place), bottom=float(lowest))

    values = [] if scale else [text for text in page.texts if _is_a_value(text, tracks, page.texts)]
    ignored = [*ignore, *ticks, *values]
    labels = axis_labels(page, "bottom", plot, [*ignored, *filter(is_note, page.texts)])
    ruler = read_ruler(page, plot, [label.text for label in labels], ignored)
    if ruler:  # The name of a line that ends low may stand in the row.
        labels = [each for each in labels if number_in(each.text) or not is_coloured(each.text)]
    places, row = np.array([label.place for label in labels]), [label.text for label in labels]
    return Axes(plot, scale, two_scales, places, ruler, ticks + row, ignored)


def _is_ruled(scale: Scale, tracks: Sequence[Track]) -> bool:
    """Ticks keep step, unlike the values that are printed at the ends of lines, which make a scale too."""
    gaps = np.diff([tick.place for tick in scale.ticks])
    if len(gaps) == 1:  # A printed value above a year would turn every claim upside down.
        at_starts = all(
            any(tick.text.box.distance_to((t.x[0], t.y[0])) < 1.5 * tick.text.size for t in tracks)
            for tick in scale.ticks
        )
        return scale.logarithmic or (scale.rising and scale.is_trusted and not at_starts)
    steps = gaps / gaps.min()
    return scale.logarithmic or bool(np.abs(steps - steps.round()).max() < 0.02 and steps.max() < 3.5)


def _unfitted(texts: Sequence[Text], tracks: Sequence[Track], left: float) -> list[Text]:
    """The ticks of an axis that made no scale. Unlike values, most are level with the start of no line."""
    numbers = [text for text in texts if text.box.right < left and number_in(text)]
    numbers = [t for t in numbers if sum(abs(other.box.right - t.box.right) < 3 for other in numbers) > 2]
    starts = np.array([track.y[0] for track in tracks])
    level = sum(np.abs(starts - text.y).min() < text.size for text in numbers)
    has_nought = any(text.text == "0" for text in numbers)
    return numbers if has_nought or level < 0.6 * len(numbers) else []


def _differ(scale: Scale, other: Scale, plot: Rectangle) -> bool:
    ours, theirs = (np.array([each(y).value for y in (plot.top, plot.bottom)]) for each in (scale, other))
    return bool(np.abs(ours - theirs).max() > 0.03 * np.ptp(ours))


def _is_a_value(text: Text, tracks: Sequence[Track], texts: Sequence[Text]) -> bool:
    """A number close to a line, with more text beneath it. Labels stand in a row, and in grey."""
    if not (number := number_in(text)) or 1500 < number.value < 2200:
        return False
    near = any(np.hypot(t.x - text.x, t.y - text.y).min() < 1.6 * text.size + text.length / 2 for t in tracks)
    in_a_row = sum(abs(other.y - text.y) < 2 for other in texts) > 2 and not is_coloured(text)
    return near and not in_a_row and any(text.size < other.y - text.y < 8 * text.size for other in texts)


def names_of(
    page: Page, axes: Axes, places: Floats, points: Sequence[Heights], sampled: bool
) -> tuple[list[Name | None], list[Text]]:
    """→ the name of each place, and the texts that they were read from"""
    # Programs differ in where a turned label points, which only the points themselves can settle.
    countable = not sampled and len(places) > 2 and np.ptp(np.diff(places)) < 1
    if axes.ruler and not (countable and axes.ruler.scale.ticks[0].text.angle):
        seen = [each.y for each in points if np.isfinite(each.y).any()]
        notable = {0, len(places) - 1, *(int(pick(y)) for y in seen for pick in (np.nanargmin, np.nanargmax))}
        return axes.ruler.names(places, sampled, notable), axes.ruler.scale.texts
    own = np.isin(places, axes.labels) if sampled else np.ones(len(places), bool)
    categories = read_categories(page, "bottom", axes.plot, places[own].tolist(), axes.ignored)
    names = iter(categories.names)
    return [next(names) if each else None for each in own], categories.texts


def marks_of(
    axes: Axes, places: Floats, names: Sequence[Name | None], points: Sequence[Heights]
) -> list[Mark]:
    plot, scale, ruler = axes.plot, axes.scale, axes.ruler
    # On a scale that runs downwards, as ranks do, or by factors, a point's height is not its size.
    span = scale(plot.top).value - scale(plot.bottom).value if scale else 0
    per_unit = plot.height / abs(span) if scale and span and (span < 0 or scale.logarithmic) else None
    marks = []
    for series, own in enumerate(points):
        for (x, y, error), name in zip(np.column_stack([places, *own]).tolist(), names, strict=True):
            if np.isfinite(y):
                size = Estimate(plot.bottom - y, error)
                if scale and per_unit:
                    size = Estimate(*(per_unit * each for each in scale(y, error)))
                along = ruler.scale(x, 1) if ruler and ruler.in_numbers else None
                box = Rectangle(x, y, x, y).grown(_POINT)
                marks.append(Mark(x, size, name, series, axes.value_at(y, error), x=along, box=box))
    return marks
