"""How far each panel reaches beyond its plot: to its own labels and title, and not to its neighbours'."""

from collections.abc import Sequence
from itertools import pairwise

from ...charts.geometry import Rectangle
from ..axes.rows import Side, distances, is_level, span
from ..numbers import number_in
from ..ocr.text import Text, continues

_SPARE = 3
"""Pixels that are left round a text."""
_TITLE_GAP = 2.2
"""The furthest that a title stands above its plot, in sizes of its font."""


def overlap(one: Rectangle, other: Rectangle, side: Side) -> float:
    """Along a side, as a share of the shorter."""
    (low, high), (other_low, other_high) = span(one, side), span(other, side)
    return (min(high, other_high) - max(low, other_low)) / max(min(high - low, other_high - other_low), 1)


def neighbours(plot: Rectangle, plots: Sequence[Rectangle], side: Side) -> list[Rectangle]:
    """The nearest first."""
    reach = plot.height if is_level(side) else plot.width
    facing = [other for other in plots if overlap(plot, other, side) > 0.25]
    beyond = [other for other in facing if distances(other, side, plot)[0] > -0.25 * reach]
    return sorted(beyond, key=lambda other: distances(other, side, plot)[0])


def beside(texts: Sequence[Text], plot: Rectangle, side: Side, room: float) -> list[Text]:
    """Those whose middles are within `room` of a side, the nearest first."""
    low, high = span(plot, side)
    along = [t for t in texts if low - t.size < (t.x if is_level(side) else t.y) < high + t.size]
    near = [text for text in along if 0 < sum(distances(text.box, side, plot)) / 2 < room]
    return sorted(near, key=lambda text: distances(text.box, side, plot)[0])


def cells_of(plots: Sequence[Rectangle], texts: Sequence[Text], page: Rectangle) -> list[Rectangle]:
    headings = [_heading(plot, plots, texts) for plot in plots]
    is_titled = 2 * sum(map(bool, headings)) > len(
        plots
    )  # If not, what is above a plot is the figure's title.
    tops = {
        plot: min([plot.top - 0.05 * plot.height, *(text.box.top for text in heading if is_titled)]) - _SPARE
        for plot, heading in zip(plots, headings, strict=True)
    }
    lefts = {plot: _left_edge(plot, plots, texts) for plot in plots}
    cells = []
    for plot in plots:
        right = min((lefts[other] for other in neighbours(plot, plots, "right")), default=page.right)
        bottom = min((tops[other] for other in neighbours(plot, plots, "bottom")), default=page.bottom)
        cell = Rectangle.enclosing([plot, Rectangle(lefts[plot], max(tops[plot], 0), right, bottom)])
        cells.append(Rectangle(*map(round, cell)))
    return cells


def _left_edge(plot: Rectangle, plots: Sequence[Rectangle], texts: Sequence[Text]) -> float:
    """Between two plots, the last column of text is the second's, unless it is much nearer the first."""
    before = next(iter(neighbours(plot, plots, "left")), None)
    if before is None:
        return 0
    gap = Rectangle(before.right, plot.top, plot.left, plot.bottom)
    between = [text for text in texts if gap.grown(0.5 * text.size).holds(text.x, text.y)]
    own = [text for text in between if gap.right - text.box.right < text.box.left - gap.left + text.size]
    own = own if any(gap.right - text.box.right < 2.5 * text.size for text in own) else []
    names = sorted((text for text in between if text.angle == 90), key=lambda text: text.x)[-1:]
    # One that follows numbers of the first, and stands alone, names a colour bar or a second scale.
    theirs = [text for text in between if text not in own and not text.angle and number_in(text)]
    names = [] if len(theirs) > 2 and sum(text.angle == 90 for text in between) < 2 else names
    own = [text for text in own if text.angle != 90]
    bare = plot.left - min(gap.width / 2, 0.06 * plot.width)
    return min([bare, *(text.box.left - _SPARE for text in own + names)])


def _heading(plot: Rectangle, plots: Sequence[Rectangle], texts: Sequence[Text]) -> list[Text]:
    """The lines of a panel's own title, from the lowest."""
    upper = next(iter(neighbours(plot, plots, "top")), None)
    wide = plot.inset(left=-0.2 * plot.width, right=-0.1 * plot.width)
    above = beside(texts, wide, "top", plot.top - (upper.bottom if upper else 0))
    others = [other for other in plots if other != plot and overlap(plot, other, "left") > 0.25]
    # The name of the axis above is told by the same beneath this one.
    beneath = {text.text for text in beside(texts, plot, "bottom", 0.5 * plot.height)} if upper else set()
    words = [
        text
        for text in above
        if not (
            text.angle
            or text.text in beneath
            or any(o.left < text.box.right and text.box.left < o.right for o in others)
        )
        and not _is_in_a_row(text, above)
        and not (number_in(text) and text.x < plot.left)
    ]
    if not words or plot.top - words[0].box.bottom > _TITLE_GAP * words[0].size + 0.05 * plot.height:
        return []
    ticks = [text.box.bottom for text in above if text.y < words[0].box.top and _is_in_a_row(text, above)]
    if upper and ticks and 1.5 * (words[0].box.top - max(ticks)) < plot.top - words[0].box.bottom:
        return []  # It names the axis above.
    lines = words[:1]
    for lower, text in pairwise(words):
        if not (continues(text, lower) or abs(text.y - lower.y) < 0.5 * text.size):
            break
        lines.append(text)
    return lines


def _is_in_a_row(text: Text, texts: Sequence[Text]) -> bool:
    return sum(abs(other.y - text.y) < 0.5 * text.size for other in texts) > 2
