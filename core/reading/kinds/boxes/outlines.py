"""Finds boxes, which stand upright here: level lines of one length, with sides that join them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ...masks import Floats, Mask, closed, opened
from ...ocr.networks import Pixels
from ...patches import difference
from ...plots.ink import FAINT, Levels, contrast

_NARROWEST = 6


class Line(NamedTuple):
    """A level stroke, or the bare edge of a filling."""

    row: float
    thickness: float
    contrast: float
    colour: Floats


@dataclass(frozen=True)
class Box:
    left: int
    right: int
    lines: list[Line]
    """From the top. The first and the last are the quartiles."""

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.lines[-1].row - self.lines[0].row

    def columns(self, share: float) -> slice:
        """Such a share of them, in its middle."""
        reach = max(1, share * self.width / 2)
        return slice(max(0, round(self.middle - reach)), round(self.middle + reach))


@dataclass(frozen=True, eq=False)
class Drawing:
    pixels: Pixels
    strength: Levels
    stroke: int

    @cached_property
    def level_edges(self) -> Mask:
        return _straight(_edges(self.pixels), self.strength, self.stroke)

    @cached_property
    def side_edges(self) -> Mask:
        return _edges(np.ascontiguousarray(self.pixels.swapaxes(0, 1))).T

    @cached_property
    def upright_edges(self) -> Mask:
        return _straight(self.side_edges.T, self.strength.T, self.stroke).T

    def is_ruled(self, line: Line) -> bool:
        """Whether it goes on across the whole plot, as a line of reference does."""
        row = self.strength[max(int(line.row) - 1, 0) : int(line.row) + 2].max(axis=0, keepdims=True)
        return bool(closed(row > FAINT, 1, 2 * self.stroke + 1).mean() > 0.93)

    def lines_across(self, columns: slice) -> list[Line]:
        """Those that cross most of these columns. Two close edges that undo each other are a stroke."""
        strip = self.pixels[:, columns]
        # Points are jittered about the middle, so the sides count for more.
        sides = np.abs(np.linspace(-1, 1, strip.shape[1])) > 0.6
        profile = np.median(strip.repeat(1 + 2 * sides, axis=1), axis=1)
        changes = np.diff(profile, axis=0)
        steps = np.abs(changes).max(axis=1)
        straight = self.level_edges[:, columns].mean(axis=1) > 0.7
        rows = np.flatnonzero((steps > 5) & (straight[1:] | straight[:-1]))
        turns = (np.diff(rows) > 1) | ((changes[rows[1:]] * changes[rows[:-1]]).sum(axis=1) < 0)
        edges = [run for run in np.split(rows, np.flatnonzero(turns) + 1) if len(run)]
        found = [(np.average(run + 1, weights=steps[run]), changes[run].sum(axis=0)) for run in edges]
        sizes = np.array([np.abs(change).max() for _, change in found])
        places = np.array([place for place, _ in found])
        # JPEG ripples beside a strong edge.
        nearby = np.where(np.abs(places[:, None] - places) < 4, sizes, 0).max(axis=1, initial=0)
        found = [
            each for each, keep in zip(found, sizes > np.maximum(FAINT, 0.2 * nearby), strict=True) if keep
        ]
        lines = []
        while found:
            (start, change), end = found.pop(0), None
            if found and found[0][0] - start <= 1.6 * self.stroke + 1 and found[0][1] @ change < 0:
                end = found.pop(0)[0]
            row = float(start + (end or start)) / 2
            lines.append(Line(row, float((end or start) - start), np.abs(change).max(), profile[int(row)]))
        return lines


def _edges(pixels: Pixels) -> Mask:
    """Where the colours above and beneath a pixel differ, or it differs from them."""
    padded = cv2.copyMakeBorder(pixels, 1, 1, 0, 0, cv2.BORDER_REPLICATE).astype(np.uint8)
    return np.maximum(contrast(padded[:-2], padded[2:]), contrast(padded[:-2], pixels)) > FAINT


def _straight(edges: Mask, strength: Levels, stroke: int) -> Mask:
    """Level runs of edges, which go on where points are drawn over them."""
    runs = opened(edges, 1, 5)
    covered = closed(runs, 1, 6 * stroke + 1) & ~runs
    numbers = np.cumsum(covered & ~np.roll(covered, 1, axis=1)).reshape(covered.shape)
    is_bare = np.bincount(numbers[covered & (strength <= FAINT) & ~edges], minlength=numbers.max() + 1) > 0
    return np.asarray(runs | (covered & ~is_bare[numbers]))


def find_boxes(drawing: Drawing) -> list[Box]:
    """From the left. One of the others' width may be a mere line, as when its quartiles are equal."""
    boxes = [box for left, right in _spans(drawing) for box in _boxes_within(drawing, left, right)]
    boxes.sort(key=lambda box: (-_worth(box), -box.lines[0].thickness))
    largest = [box for box in _apart(boxes, drawing.stroke) if box.height]
    if not largest:
        return []
    widths, worths = np.array([(box.width, _worth(box)) for box in largest]).T
    usual = widths[((np.abs(widths[:, None] - widths) <= 0.12 * widths + 2) @ worths).argmax()]
    alike = [box for box in boxes if abs(box.width - usual) <= 0.12 * usual + 2]
    # Widths may show the sizes of the samples.
    others = [box for box in boxes if len(box.lines) == 3 and box.width > 0.4 * usual]
    return sorted(_apart(alike + others, drawing.stroke), key=lambda box: box.left)


def _worth(box: Box) -> float:
    return box.width * box.height**0.5 * (3 if len(box.lines) == 3 else 1)


def _apart(boxes: list[Box], stroke: int) -> list[Box]:
    """Of boxes that share columns, the first."""
    kept: list[Box] = []
    for box in boxes:
        if all(min(box.right, other.right) - max(box.left, other.left) <= stroke + 2 for other in kept):
            kept.append(box)
    return kept


def _spans(drawing: Drawing) -> list[tuple[int, int]]:
    """Where level lines begin and end, less those that nearly repeat another."""
    lines = closed(drawing.level_edges, 1, 3)
    changes = np.diff(np.pad(lines, ((0, 0), (1, 1))).astype(np.int8), axis=1)
    ends = np.column_stack([np.nonzero(changes == way)[1] for way in (1, -1)])
    lengths, framing = ends[:, 1] - ends[:, 0], lines.shape[1] - 7 * drawing.stroke
    ends, counts = np.unique(ends[(lengths >= _NARROWEST) & (lengths < framing)], axis=0, return_counts=True)
    spans: list[tuple[int, int]] = []
    for left, right in ends[np.argsort(-counts * np.diff(ends).ravel(), kind="stable")[:400]].tolist():
        if all(abs(left - start) > 1 or abs(right - end) > 1 for start, end in spans):
            spans.append((left, right))
    return spans[:150]


def _boxes_within(drawing: Drawing, left: int, right: int) -> list[Box]:
    whole = Box(left, right, [])
    rim = max(2, min(drawing.stroke + 1, whole.width // 4))
    edges, deep, start = drawing.side_edges, max(rim, round(0.33 * whole.width)), max(left - 2, 0)
    upright = drawing.upright_edges
    plain = upright[:, start : left + rim].any(axis=1) & upright[:, right - rim : right + 2].any(axis=1)
    notched = edges[:, start : left + deep].any(axis=1) & edges[:, right - deep : right + 2].any(axis=1)
    runs: list[list[Line]] = []
    for line in drawing.lines_across(whole.columns(0.9)):
        if runs:
            last = runs[-1][-1]
            rows = slice(int(last.row + last.thickness / 2 + 1.5), int(line.row - line.thickness / 2 - 0.5))
            sided = plain[rows]
            if not len(sided) or sided.mean() > 0.85 or (sided.mean() > 0.15 and notched[rows].mean() > 0.9):
                runs[-1].append(line)
                continue
        runs.append([line])
    return [_with_median(drawing, Box(left, right, lines)) for lines in runs]


def _with_median(drawing: Drawing, box: Box) -> Box:
    """Less a rule that passes through. A notch leaves the median only the middle of the width."""
    if len(box.lines) == 1:
        return box
    top, bottom = box.lines[0], box.lines[-1]
    inner = box.lines[1:-1] or drawing.lines_across(box.columns(0.4))
    inner = [line for line in inner if top.row + 1.5 < line.row < bottom.row - 1.5]
    inner = [line for line in inner if not drawing.is_ruled(line)]
    # A dashed line is the mean.
    solid = [
        (difference(drawing.pixels[int(line.row), box.columns(0.4)], line.colour) < line.contrast / 2).mean()
        for line in inner
    ]
    weights = np.array([line.contrast * (1 + line.thickness) for line in inner]) * np.power(solid, 3)
    strong = [line for line, weight in zip(inner, weights, strict=True) if weight > 0.7 * weights.max()]
    return Box(box.left, box.right, [top, *strong, bottom])
