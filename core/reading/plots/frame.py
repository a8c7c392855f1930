"""A plot's axes, found near where they are expected, and what is printed along them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...charts.geometry import Rectangle
from ..axes import Scale, Side, read_scale
from ..axes.rows import is_level, place_of
from ..legend import Legend
from ..numbers import number_in
from ..ocr.text import Text
from ..page import Page
from ..patches import difference
from ..table import Estimate, Mark, Reading
from ..titles import read_axis_name, read_title

SIDES: tuple[Side, ...] = "left", "top", "right", "bottom"
"""In the order of a rectangle's fields."""
SLACK = 0.065
"""How far a side of the rough plot may be from the true one, as a share of its size."""
_AXIS = 95
"""The least contrast of an axis, which a grid line does not have."""


@dataclass(frozen=True, eq=False)
class Frame:
    page: Page
    inner: Rectangle
    """No label of an axis is within it."""
    outer: Rectangle
    """No mark has its middle outside it. Where an axis is drawn, both run along its middle."""
    legend: Legend | None

    @property
    def box(self) -> Rectangle:
        return Rectangle(*np.mean([self.inner, self.outer], axis=0).tolist())

    @property
    def ignored(self) -> list[Text]:
        """The texts that are no label of an axis."""
        return [*(self.legend.texts if self.legend else ()), *misread_ticks(self.page, self.outer)]

    def scale(self, *sides: Side, plot: Rectangle | None = None) -> Scale | None:
        """That of the first of these sides that has a trustworthy one."""
        scales = (read_scale(self.page, side, plot or self.inner, self.ignored) for side in sides)
        return next((scale for scale in scales if scale and scale.is_trusted), None)

    def titled(self, reading: Reading, values: Side, categories: Side, used: Sequence[Text]) -> Reading:
        """`used` are the texts of the axes and the marks."""
        used = [*used, *self.ignored]
        return replace(
            reading,
            title=read_title(self.page, self.inner, used),
            value_name=read_axis_name(self.page, values, self.inner, used),
            category_name=read_axis_name(self.page, categories, self.inner, used),
        )


def find_frame(page: Page, legend: Legend | None) -> Frame | None:
    rough = page.plot
    if rough is None or min(rough.width, rough.height) < 20:
        return None
    inner, outer = [], []
    for side, edge, outwards in zip(SIDES, rough, (-1, -1, 1, 1), strict=True):
        slack = SLACK * (rough.height if is_level(side) else rough.width) + 1
        axis = line_along(page, rough, side, (edge - slack, edge + slack), _AXIS, 0.7)
        limit = page.pixels.shape[0 if is_level(side) else 1]
        inner.append(edge - 0.8 * outwards * slack if axis is None else axis)
        outer.append(min(max(edge + outwards * slack, 0), limit) if axis is None else axis)
    return Frame(page, Rectangle(*inner), Rectangle(*outer), legend)


def misread_ticks(page: Page, plot: Rectangle) -> list[Text]:
    """OCR may take one for a 1 or a dash."""
    strokes = [text for text in page.texts if min(text.length, text.height) <= 2.5]
    return [text for text in strokes if text.box.touches(plot.grown(2.5))]


def line_along(
    page: Page, box: Rectangle, side: Side, within: tuple[float, float], contrast: float, share: float
) -> float | None:
    """The middle of the outermost line between two places that runs along such a share of a box's side."""
    first, last = max(int(within[0]), 0), max(int(within[1]) + 1, 0)
    rows, columns = box.window
    strip = (
        page.pixels[first:last, columns] if is_level(side) else page.pixels[rows, first:last].swapaxes(0, 1)
    )
    if not strip.size:
        return None
    shades = np.quantile(difference(strip, page.background), 1 - share, axis=1)
    # A thin line may be shared between two rows of pixels.
    found = np.flatnonzero((np.convolve(shades, np.ones(3))[1:-1] > contrast) & (shades > 0.45 * contrast))
    if not len(found):
        return None
    runs = np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)
    thickest = 3 + max(page.pixels.shape) // 200
    if side in ("left", "top"):
        run, goes_on = runs[0][:thickest], found[0] == 0 and first > 0
    else:
        run, goes_on = runs[-1][-thickest:], found[-1] == last - first - 1
    # What is dark to the very end of the strip is no line, but a mark or a dark panel.
    return None if goes_on else first + 0.5 + float(np.average(run, weights=shades[run]))


def value_at(scale: Scale, pixel: float, error: float) -> Estimate | None:
    """None past the last tick that fits, if a number there does not: the axis is broken, or bent."""
    first, last = scale.ticks[0].place, scale.ticks[-1].place
    fitting = [tick.text for tick in scale.ticks]
    for text in scale.texts if not first - 1 < pixel < last + 1 else ():
        place = place_of(text, scale.side)
        past = place < first - text.size if pixel < first else place > last + text.size
        if past and text not in fitting and text.confidence > 0.9 and (number := number_in(text)):
            expected = scale(place, text.size)
            if abs(number.value - expected.value) > expected.error and "e" not in text.text:
                return None
    return scale(pixel, error)


def measured(scale: Scale, place: float, pixel: float, error: float) -> Mark:
    """A mark at a pixel of the axis of values. Its size is counted from the lowest tick."""
    lowest = scale.ticks[0 if scale.slope > 0 else -1].place
    size = Estimate((pixel - lowest) * (1 if scale.slope > 0 else -1), error)
    return Mark(place, size, value=value_at(scale, pixel, error))
