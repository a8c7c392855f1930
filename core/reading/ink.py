"""The ink in and round a line of text, turned level, and parted into letters and what is not letters.

The detector's boxes are loose. They take in a legend's samples, tick marks, the edge of a bar and the feet
of the line above, all of which the recogniser would gladly read.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ..charts.geometry import Rectangle
from .masks import grown, numbered
from .ocr.blots import Blot, around, lines_in, runs
from .ocr.networks import Pixels
from .ocr.strips import Strip, cut_out, strip_of
from .ocr.text import Colour, Text

_HEIGHT = 36
"""Of the detector's box within a patch, in pixels. Letters are about 18 high."""
_ABOVE, _BESIDE = 20, 44
"""How much more a patch shows."""
_FAINTEST = 22
"""Out of 255."""
_INKED = 0.4
"""As a share of the letters' contrast."""


class Stretch(NamedTuple):
    """A line of ink, measured but not yet read."""

    text: Text
    strip: Strip
    """Its letters alone, dark on white."""
    touched: bool
    """By something that is drawn, as the marker of a point is by its line."""
    dashed: bool
    """Whether it begins with a dash."""
    shorter: Callable[[], Iterator["Stretch"]]
    """The same without a little at either end, which may be no part of it."""


class InkPatch:
    def __init__(self, pixels: Pixels, region: Text) -> None:
        self._region, self._zoom = region, _HEIGHT / region.height
        self._size = min(round(region.length * self._zoom), 6000) + 2 * _BESIDE, _HEIGHT + 2 * _ABOVE
        self._pixels = cut_out(pixels, region, self._zoom, self._zoom, self._size)
        self._ground = _commonest(self._pixels[_ABOVE + 3 : -_ABOVE - 3, _BESIDE:-_BESIDE])
        contrast = self._pixels.astype(np.float32) - self._ground
        self._ink = _of_strokes(contrast[_ABOVE + 8 : -_ABOVE - 8, _BESIDE:-_BESIDE])
        strength = max(float(np.linalg.norm(self._ink)), 1)
        self._depth = contrast @ (self._ink / strength**2)
        """0 on the ground and 1 in a stroke."""
        # Blurred, the coloured fringes that screens give to letters cancel out.
        soft = cv2.blur(contrast, (round(2 * self._zoom) | 1, 3))
        along = soft @ (self._ink / strength)
        astray = (soft * soft) @ np.ones(3, np.float32) - along**2
        self._odd = astray > np.maximum(0.35 * along, 25) ** 2
        self._drawing = _leaving(self._odd) | _leaving(self._depth < -_INKED)
        inked = (self._depth > _INKED) & (strength > _FAINTEST)
        self._rules = _rules(inked, self._drawing)
        self._blots = self._part(inked & ~self._drawing & ~self._rules)
        box = Rectangle(0, 0, *self._size).inset(_BESIDE, _ABOVE, _BESIDE, _ABOVE)
        crowded = not region.angle and region.length < 7 * region.height
        self._lines = lines_in(self._blots, box, crowded)

    def _part(self, inked: NDArray[np.bool_]) -> list[Blot]:
        self._numbers, measures = numbered(inked)
        inside = cv2.distanceTransform(inked.astype(np.uint8), cv2.DIST_L2, 3)
        blots = []
        for number, (left, top, width, height, area) in enumerate(measures.tolist()):
            if number and area >= 3:
                window = np.s_[top : top + height, left : left + width]
                own = self._numbers[window] == number
                box = Rectangle(left, top, left + width, top + height)
                attached = top < _ABOVE - 8 or box.bottom > _ABOVE + _HEIGHT + 8
                if attached:  # Only what lies along the middle can be letters.
                    middle = own[max(0, _ABOVE + 10 - top) : max(0, _ABOVE + _HEIGHT - 10 - top)]
                    columns = np.flatnonzero(middle.any(axis=0))
                    if not len(columns):
                        continue
                    box = box._replace(left=left + int(columns[0]), right=left + int(columns[-1]) + 1)
                cut = box.left == 0 or box.right == self._size[0]
                odd = np.count_nonzero(self._odd[window][own]) > 0.7 * area
                thickness = 2 * float(inside[window][own].max())
                column = sorted(own.sum(axis=0).tolist())[width // 2]
                blots.append(Blot(number, box, thickness, column, _is_pierced(own), bool(odd), attached, cut))
        return blots

    @property
    def is_blank(self) -> bool:
        return not self._lines

    def better_region(self) -> Text | None:
        """Another box, if the letters go on beyond this one, or are much larger than it foretold."""
        if self.is_blank:
            return None
        box = around([blot for line in self._lines for blot in line])
        width, reach = self._size[0], 0.9 * box.height
        near = reach if self._region.angle else 0.5 * box.height
        cut = [blot.box for blot in self._blots if blot.cut and blot.box.height < 1.4 * box.height]
        cut = [each for each in cut if box.top < each.centre[1] < box.bottom]
        left = any(each.left == 0 and box.left - each.right < near for each in cut) or box.left < reach
        right = any(each.right == width and each.left - box.right < near for each in cut)
        right = right or width - box.right < reach
        if not (left or right or box.height > 0.95 * _HEIGHT):
            return None
        more = 0.3 * box.height
        return self._placed(box.grown(more).inset(left=-12 * more * left, right=-12 * more * right))

    def stretches(self) -> list[Stretch]:
        return [self._stretch(line) for line in self._lines]

    def _placed(self, box: Rectangle) -> Text:
        centre = np.subtract(box.centre, np.divide(self._size, 2)) / self._zoom @ self._region.axes
        x, y = (centre + np.array([self._region.x, self._region.y])).tolist()
        return Text(x, y, box.width / self._zoom, box.height / self._zoom, self._region.angle)

    def _stretch(self, line: list[Blot]) -> Stretch:
        box = around(line)
        pieces = [around(run) for run in runs(line, 1)]
        edges = [(one.right, other.left) for one, other in pairwise(pieces)]
        tops = tuple((piece.top - box.top) / self._zoom for piece in pieces)
        gaps = tuple(((start - box.left) / self._zoom, (end - box.left) / self._zoom) for start, end in edges)
        colours = _colour(self._ground + self._ink), _colour(self._ground)
        text = replace(self._placed(box), colour=colours[0], ground=colours[1], gaps=gaps, tops=tops)

        mine = np.zeros(int(self._numbers.max()) + 1, np.bool_)
        mine[[blot.number for blot in line]] = True
        own = mine[self._numbers]
        foreign = ((self._numbers > 0) & ~own) | self._drawing
        beside = grown(own, 2) & (self._drawing | self._rules)
        touched = bool(beside.any()) or any(blot.attached for blot in line)

        shown = np.zeros(self._depth.shape, np.bool_)
        left, top, right, bottom = (max(0, int(edge)) for edge in box.grown(4).inset(top=-3))
        shown[top:bottom, left:right] = True
        shown &= ~grown(foreign, 1) | own
        grey = (255 - 215 * np.where(shown, self._depth, 0)).clip(0, 255).astype(np.uint8)
        strip = strip_of(grey, Text.level(box))
        strip = strip._replace(pixels=cv2.cvtColor(strip.pixels, cv2.COLOR_GRAY2RGB))
        return Stretch(text, strip, touched, _begins_with_dash(own, box), partial(self._shorter, line))

    def _shorter(self, line: list[Blot]) -> Iterator[Stretch]:
        height = around(line).height
        words = runs(line, 0.2 * height)
        for start, stop in (1, 0), (0, 1), (2, 0):
            rest = [blot for word in words[start : len(words) - stop] for blot in word]
            dropped = [blot for blot in line if blot not in rest]
            if rest and len(dropped) <= 4 and around(dropped).width < 2.5 * height:
                yield self._stretch(rest)


def ink_within(pixels: Pixels, box: Rectangle, angle: float) -> Text | None:
    """A box such as the detector would give, round the ink that lies wholly within `box`."""
    rows, columns = box.grown(1).window
    window = pixels[rows, columns]
    if min(window.shape[:2]) < 5:
        return None
    contrast = np.abs(window - _commonest(window)).max(axis=2)
    inked = contrast > max(_FAINTEST, _INKED * contrast[2:-2, 2:-2].max())
    points = np.argwhere(inked & ~_leaving(inked))[:, ::-1] + (columns.start + 0.5, rows.start + 0.5)
    if len(points) < 5:
        return None
    span = Text.around(points, angle, margin=0.5)
    length, height = span.length + 0.6 * span.height, 1.6 * span.height
    return Text(span.x, span.y, length, height, angle) if span.height > 4 else None


def _commonest(pixels: Pixels) -> NDArray[np.float32]:
    colours = pixels[::2, ::2].reshape(-1, 3)
    greys = colours.sum(axis=1, dtype=np.int32) // 12
    peak = np.convolve(np.bincount(greys, minlength=64), [1, 2, 1], "same").argmax()
    return np.asarray(np.median(colours[abs(greys - peak) <= 1], axis=0), np.float32)


def _of_strokes(contrast: NDArray[np.float32]) -> NDArray[np.float32]:
    """The contrast that most columns have at their darkest, leaving out what is too wide for a stem."""
    amount = np.abs(contrast) @ np.ones(3, np.float32)
    thin = cv2.morphologyEx(amount, cv2.MORPH_TOPHAT, np.ones((1, 11), np.uint8))
    rows, columns = thin.argmax(axis=0), np.arange(thin.shape[1])
    peaks = thin[rows, columns]
    strong = peaks >= np.quantile(peaks, 0.6)
    return np.asarray(np.median(contrast[rows[strong], columns[strong]], axis=0), np.float32)


def _leaving(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The parts of a mask that reach the patch's edge, with their soft rims."""
    if not mask.any():
        return mask
    count, found = cv2.connectedComponents(mask.astype(np.uint8))
    numbers, leaves = np.asarray(found, np.int32), np.zeros(count, np.bool_)
    leaves[np.concatenate([numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]])] = True
    leaves[0] = False
    return grown(leaves[numbers], 1)


def _rules(inked: NDArray[np.bool_], drawing: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Straight runs too long for a letter: axes, grid lines, bars. Tick marks go with their axis."""
    mask = inked.astype(np.uint8)
    upright = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((_HEIGHT + 7, 1), np.uint8), borderValue=0)
    level = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((1, 2 * _HEIGHT + 1), np.uint8), borderValue=0)
    rules = _leaving((upright > 0) | (level > 0))
    if not rules.any():
        return rules
    numbers, measures = numbered(inked & ~rules & ~drawing)
    touching = np.zeros(len(measures), np.bool_)
    touching[numbers[grown(rules, 1)]] = True
    stub = touching & (measures[:, 2:4].min(axis=1) < 0.25 * _HEIGHT)
    return np.asarray(rules | stub[numbers])


def _is_pierced(blot: NDArray[np.bool_]) -> bool:
    height, width = blot.shape
    if width < 1.5 * height or width < 12:
        return False
    rows = np.flatnonzero(blot[:, : width // 8].any(axis=1) | blot[:, -(width // 8) :].any(axis=1))
    return bool(rows[0] > 0.25 * height and rows[-1] < 0.75 * height)


def _begins_with_dash(letters: NDArray[np.bool_], box: Rectangle) -> bool:
    """Told by its first columns, since a minus sign may touch the digit after it."""
    start = letters[int(box.top) : int(box.bottom), int(box.left) : int(box.left + 0.27 * box.height) + 1]
    rows = np.flatnonzero(start.any(axis=1)) / box.height
    thin = len(rows) and rows[0] > 0.3 and rows[-1] < 0.8 and rows[-1] - rows[0] < 0.22
    return bool(thin and start.any(axis=0).all())


def _colour(channels: NDArray[np.float32]) -> Colour:
    red, green, blue = channels.round().clip(0, 255).astype(int).tolist()
    return red, green, blue
