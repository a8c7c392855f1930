"""Finds boxes: level lines of one length, with sides that join them."""

from dataclasses import dataclass

import numpy as np

from ...masks import Mask, closed
from ...patches import difference
from .drawing import Drawing, Stroke

_NARROWEST = 6


@dataclass(frozen=True)
class Box:
    left: int
    right: int
    lines: list[Stroke]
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
    return float(box.width * box.height**0.5) * (3 if len(box.lines) == 3 else 1)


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
    return spans[:100]


def _boxes_within(drawing: Drawing, left: int, right: int) -> list[Box]:
    whole = Box(left, right, [])
    rim = max(2, min(drawing.stroke + 1, whole.width // 4))
    edges, deep, start = drawing.side_edges, max(rim, round(0.33 * whole.width)), max(left - 2, 0)

    def on_both_sides(found: Mask, reach: int) -> Mask:
        sides = found[:, start : left + reach], found[:, right - reach : right + 2]
        return np.asarray(sides[0].any(axis=1) & sides[1].any(axis=1))

    plain, notched = on_both_sides(drawing.upright_edges, rim), on_both_sides(edges, deep)
    runs: list[list[Stroke]] = []
    for line in drawing.lines_across(whole.columns(0.9)):
        if runs:
            last = runs[-1][-1]
            rows = slice(int(last.row + last.thickness / 2 + 1.5), int(line.row - line.thickness / 2 - 0.5))
            sided = plain[rows]
            if not len(sided) or sided.mean() > 0.85 or (sided.mean() > 0.15 and notched[rows].mean() > 0.9):
                runs[-1].append(line)
                continue
        runs.append([line])
    boxes = []
    for lines in runs:
        # A notch leaves the median only the middle of the width.
        is_notched = len(lines) > 1 and plain[int(lines[0].row) : int(lines[-1].row) + 1].mean() < 0.92
        inner = drawing.lines_across(whole.columns(0.4)) if is_notched else lines
        boxes.append(_with_median(drawing, Box(left, right, lines), inner))
    return boxes


def _with_median(drawing: Drawing, box: Box, inner: list[Stroke]) -> Box:
    """With the boldest of these lines that is within it, and any that rival that."""
    if len(box.lines) == 1:
        return box
    top, bottom = box.lines[0], box.lines[-1]
    weights = _weights(drawing, box, inner)
    strong = [line for line, weight in weights if weight > 0.7 * max(each for _, each in weights)]
    return Box(box.left, box.right, [top, *strong, bottom])


def _weights(drawing: Drawing, box: Box, lines: list[Stroke]) -> list[tuple[Stroke, float]]:
    """Of those within the box. A dashed one is the mean, and one that goes on outside is a reference."""
    weights = []
    for line in lines:
        if box.lines[0].row + 1.5 < line.row < box.lines[-1].row - 1.5 and not drawing.is_ruled(line):
            own = drawing.pixels[int(line.row), box.columns(0.4)]
            if solid := float((difference(own, line.colour) < line.contrast / 2).mean()):
                weights.append((line, line.contrast * (1 + line.thickness) * solid**3))
    return weights
