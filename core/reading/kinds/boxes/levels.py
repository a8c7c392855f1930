"""The five levels of a box, as rows of pixels: its median, and the ends of its whiskers."""

import numpy as np

from ...masks import Mask, closed, opened
from ...patches import difference
from ...plots.colours import FAINT
from ...table import Estimate
from .drawing import Drawing, Stroke
from .outlines import Box

_ON_A_LINE = 0.4
"""The error of a line's middle, in pixels."""


def levels_of(drawing: Drawing, box: Box) -> list[Estimate | None]:
    """From the top. None where it cannot be told."""
    top, bottom, median = box.lines[0], box.lines[-1], _median(box)
    # A line that stands for several levels may hide how they differ.
    errors = [_ON_A_LINE + (line is median) * line.thickness / 4 for line in (top, bottom)]
    return [
        _whisker(drawing, box, top, -1),
        Estimate(top.row, errors[0]),
        median and Estimate(median.row, errors[0] if median is top else errors[1]),
        Estimate(bottom.row, errors[1]),
        _whisker(drawing, box, bottom, 1),
    ]


def _median(box: Box) -> Stroke | None:
    """Where there is none within the box, it shows by making a quartile bolder, or giving it a colour."""
    if len(box.lines) != 2:
        return box.lines[len(box.lines) // 2] if len(box.lines) <= 3 else None
    light, bold = sorted(box.lines, key=lambda line: line.thickness * line.contrast)
    dull, vivid = sorted(box.lines, key=lambda line: float(np.ptp(line.colour)))
    if np.ptp(vivid.colour) > 60 + np.ptp(dull.colour) and difference(vivid.colour, dull.colour) > 60:
        return vivid
    return bold if bold.thickness * bold.contrast > 1.5 * light.thickness * light.contrast + 60 else None


def _whisker(drawing: Drawing, box: Box, quartile: Stroke, way: int) -> Estimate:
    """It ends at its cap, or else where its stem does. With no stem it ends at the quartile."""
    start = int(quartile.row + way * (quartile.thickness / 2 + 1))
    if not 0 <= start < len(drawing.strength):
        return Estimate(quartile.row, _ON_A_LINE)
    columns = slice(max(box.left - 4, 0), box.right + 4)
    strength, middle = drawing.strength[start::way, columns], round(box.middle) - columns.start
    near = strength[:, middle - 2 : middle + 2].max(axis=1)
    least = max(FAINT, 0.3 * np.percentile(near[: 3 * drawing.stroke], 80))
    inked, stem = strength > least, near > least
    end = _reach(stem, 1)
    first = near[1 : 6 * drawing.stroke]
    is_solid = end > 6 * drawing.stroke and first.min() > 0.6 * np.median(first)
    reach = end if is_solid else _reach(stem, 5 * drawing.stroke)
    caps = [
        (_cap_worth(inked, at, middle, line, box), line.row, line.thickness)
        for line in drawing.lines_across(box.columns(max(0.2, 6 / box.width)))
        if 0 <= (at := int((line.row - start) * way)) <= reach + drawing.stroke
        and line.thickness
        and stem[:at].sum() >= 0.4 * (at - drawing.stroke)
    ]
    worth, row, thickness = max(caps, default=(0, 0, 0))
    if worth:  # One that is thicker than a line has points on it.
        return Estimate(row, _ON_A_LINE + max(thickness - drawing.stroke + 1, 0) / 2)
    if end < 2:
        return Estimate(quartile.row, _ON_A_LINE + end / 2)
    length, error = _bare_stem(inked, middle, end, reach, drawing.stroke)
    return Estimate(start + (way < 0) + way * length, error)


def _bare_stem(inked: Mask, middle: int, end: int, reach: int, stroke: int) -> Estimate:
    """The length of one with no cap. It is unbroken up to `end`, and goes on with gaps to `reach`."""
    if reach > end + 2 * stroke and end > stroke:  # They may be dashes, or outliers.
        return Estimate((end + reach) / 2, (reach - end) / 2)
    thin = np.flatnonzero(~opened(inked[:end], 1, stroke + 2)[:, middle - 1 : middle + 1].any(axis=1))
    # A point may lie on its end, or an outlier touch it.
    hidden = end - 1 - int(thin[-1]) if len(thin) > 0.15 * end else end
    nearby = inked[max(end - stroke, 0) : end + 2 * stroke]
    is_crowded = nearby.sum() - nearby[:, middle - stroke : middle + stroke].sum() > 4 * stroke
    return Estimate(end - hidden / 2, 0.7 + hidden / 3 + 2 * stroke * is_crowded)


def _reach(stem: Mask, gap: int) -> int:
    """How far it goes with no longer gap."""
    rows = np.r_[-1, np.flatnonzero(stem)]
    breaks = np.flatnonzero(np.diff(rows) > gap + 1)
    return int(rows[breaks[0] if len(breaks) else -1]) + 1


def _cap_worth(inked: Mask, at: int, middle: int, line: Stroke, box: Box) -> int:
    """How much of it is thin, unlike a marker, and on both sides of the stem, unlike a bracket. Or 0."""
    row = closed(inked[max(at - 1, 0) : at + 2].max(axis=0, keepdims=True), 1, 3)[0]
    arm = min(_reach(row[:middle][::-1], 0), _reach(row[middle:], 0))
    if not max(2.5, 0.09 * box.width, 1.2 * line.thickness) <= arm <= box.width / 2 + 3:
        return 0
    clear, arms = round(line.thickness / 2) + 1, slice(middle - arm, middle + arm)
    beyond = inked[at + clear + 1 :][:2, arms].any(axis=0)
    before = inked[: max(at - clear, 0)][-2:, arms].any(axis=0) & (at > clear + 3)
    thin = int((~beyond & ~before).sum())
    return thin if thin >= max(2, 0.6 * arm) and (beyond.mean() < 0.3 or arm > 0.2 * box.width) else 0
