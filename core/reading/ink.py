"""The ink in and round a line of text, turned level, and parted into letters and what is not letters.

The detector's boxes are loose. They take in a legend's samples, tick marks, the edge of a bar and the feet of the
line above, all of which the recogniser would gladly read.
"""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from ..charts.geometry import Rectangle
from .networks import STRIP_HEIGHT, Pixels
from .text import Colour, Text

_HEIGHT = 36
"""Of the detector's box within a patch, in pixels. Letters are about 22 high."""
_ABOVE, _BESIDE = 22, 36
"""How much more a patch shows."""
_FAINTEST = 22
"""Out of 255."""
_INKED = 0.4
"""As a share of the letters' contrast."""
_APART = 1.1
"""In heights of a letter. No space between words is as wide."""


@dataclass(frozen=True)
class Blot:
    """Touching pixels of ink: a letter, several letters, a dot, or a legend's sample."""

    number: int
    box: Rectangle
    thickness: float
    odd_colour: bool
    attached: bool
    """To something that leaves the line."""


class Patch:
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
        inked = (self._depth > _INKED) & ~self._drawing & (strength > _FAINTEST)
        self._blots = self._part(inked & ~_rules(inked))

    def _part(self, inked: NDArray[np.bool_]) -> list[Blot]:
        _, self._numbers, measures, _ = cv2.connectedComponentsWithStats(inked.astype(np.uint8))
        inside = cv2.distanceTransform(inked.astype(np.uint8), cv2.DIST_L2, 3)
        blots = []
        for number, (left, top, width, height, area) in enumerate(measures.tolist()):
            if number and area >= 3:
                window = np.s_[top : top + height, left : left + width]
                own = self._numbers[window] == number
                box = Rectangle(left, top, left + width, top + height)
                attached = top < _ABOVE - 6 or box.bottom > _ABOVE + _HEIGHT + 6
                attached |= left == 0 or box.right == self._size[0]
                odd = np.count_nonzero(self._odd[window][own]) > 0.7 * area
                blots.append(Blot(number, box, 2 * float(inside[window][own].max()), bool(odd), attached))
        return blots

    def lines(self) -> list[list[Blot]]:
        """The letters of each text that the box holds, from left to right."""
        middle, end = self._size[1] / 2, self._size[0] - _BESIDE
        within = [blot for blot in self._blots if blot.box.right > _BESIDE + 3 and blot.box.left < end - 3]
        letters = [
            blot
            for blot in within
            if not blot.attached and abs(blot.box.centre[1] - middle) < 0.27 * _HEIGHT and blot.box.height > 7
        ]
        if not letters:
            return []
        tall = float(np.quantile([blot.box.height for blot in letters], 0.8))
        stroke = float(np.median([blot.thickness for blot in letters]))
        band = _around([blot for blot in letters if not _is_sample([blot], tall, stroke)] or letters)
        near = [kept for blot in self._blots if (kept := self._in_band(blot, band, tall))]
        words = [word for word in _runs(near, 0.27 * tall) if not _is_sample(word, tall, stroke)]
        samples = [blot.box.centre[0] for blot in near if not any(blot in word for word in words)]
        lines: list[list[Blot]] = []
        for word in words:
            start, stop = (_around(lines[-1]).right if lines else -math.inf), word[0].box.left
            if stop - start > _APART * max(tall, band.height / 1.2) or any(start < x < stop for x in samples):
                lines.append([])
            lines[-1] += word
        return [_without_tick(line, tall) for line in lines if any(blot in letters for blot in line)]

    def _in_band(self, blot: Blot, band: Rectangle, tall: float) -> Blot | None:
        """The blot if it is part of the line. Of one that is attached, the part that is."""
        box = blot.box
        if blot.attached:
            rows = self._numbers[int(band.top) : int(band.bottom)] == blot.number
            columns = np.flatnonzero(rows[:, _BESIDE + 4 : -_BESIDE - 4].any(axis=0)) + _BESIDE + 4
            if not len(columns) or rows.any(axis=1).mean() < 0.6:
                return None
            return replace(blot, box=Rectangle(int(columns[0]), band.top, int(columns[-1]) + 1, band.bottom))
        if (
            box.height < 0.45 * tall
            and box.width < 0.8 * tall
            and band.left < box.centre[0] < band.right + 0.4 * tall
        ):
            accent_or_comma = box.bottom > band.top - 0.25 * tall and box.top < band.bottom + 0.05 * tall
            return blot if accent_or_comma else None
        return blot if band.top < box.centre[1] < band.bottom else None

    def measured(self, line: list[Blot]) -> Text:
        box = _around(line)
        centre = np.subtract(box.centre, np.divide(self._size, 2)) / self._zoom @ self._region.axes
        x, y = (centre + np.array([self._region.x, self._region.y])).tolist()
        words = [_around(word) for word in _runs(line, 0.2 * box.height)]
        gaps = tuple(
            ((one.right - box.left) / self._zoom, (other.left - box.left) / self._zoom)
            for one, other in pairwise(words)
        )
        return replace(
            self._region,
            x=x,
            y=y,
            length=box.width / self._zoom,
            height=box.height / self._zoom,
            colour=_colour(self._ground + self._ink),
            ground=_colour(self._ground),
            gaps=gaps,
        )

    def strip(self, line: list[Blot], margin: float, stretch: float) -> Pixels:
        """The line alone, dark on white, for the recogniser. `margin` is in heights of the line."""
        box = _around(line)
        others = np.ones(int(self._numbers.max()) + 1, np.uint8)
        others[[0, *(blot.number for blot in line)]] = 0
        own = np.zeros(self._depth.shape, np.bool_)
        left, top, right, bottom = (max(0, int(edge)) for edge in box.grown(4).inset(top=-3))
        own[top:bottom, left:right] = True
        own &= ~self._drawing & (cv2.dilate(others[self._numbers], np.ones((3, 3), np.uint8)) == 0)
        grey = (255 - 215 * np.where(own, self._depth, 0)).clip(0, 255).astype(np.uint8)
        return cv2.cvtColor(strip_of(grey, Text.level(box), margin, stretch), cv2.COLOR_GRAY2RGB)


def ink_within(pixels: Pixels, box: Rectangle, angle: float) -> Text | None:
    """A box such as the detector would give, round the ink that lies wholly within `box`."""
    left, top, right, bottom = (max(0, round(edge)) for edge in box.grown(1))
    window = pixels[top:bottom, left:right]
    if min(window.shape[:2]) < 5:
        return None
    contrast = np.abs(window - _commonest(window)).max(axis=2)
    inked = contrast > max(_FAINTEST, _INKED * contrast[2:-2, 2:-2].max())
    points = np.argwhere(inked & ~_leaving(inked))[:, ::-1] + (left + 0.5, top + 0.5)
    if len(points) < 5:
        return None
    axes = Text(0, 0, 0, 0, angle).axes
    span = Rectangle.around(points @ axes.T).grown(0.5)
    x, y = (np.array(span.centre) @ axes).tolist()
    return Text(x, y, span.width + 0.6 * span.height, 1.6 * span.height, angle) if span.height > 4 else None


def strip_of(pixels: Pixels, text: Text, margin: float, stretch: float) -> Pixels:
    zoom = STRIP_HEIGHT / (text.height * (1 + 2 * margin))
    width = 8 * math.ceil((text.length * zoom * stretch + 0.5 * STRIP_HEIGHT) / 8)
    return cut_out(pixels, text, zoom * stretch, zoom, (min(width, 4000), STRIP_HEIGHT))


def cut_out(pixels: Pixels, text: Text, along: float, down: float, size: tuple[int, int]) -> Pixels:
    """A level picture of `size` with the text in its middle, enlarged by `along` and `down`."""
    turn = text.axes * [[along], [down]]
    shift = (np.array(size) - 1) / 2 - turn @ (text.x - 0.5, text.y - 0.5)
    matrix = np.column_stack([turn, shift])
    return cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _commonest(pixels: Pixels) -> NDArray[np.float32]:
    colours = pixels[::2, ::2].reshape(-1, 3)
    greys = colours.sum(axis=1, dtype=np.int32) // 12
    peak = np.convolve(np.bincount(greys, minlength=64), [1, 2, 1], "same").argmax()
    return np.asarray(np.median(colours[abs(greys - peak) <= 1], axis=0), np.float32)


def _of_strokes(contrast: NDArray[np.float32]) -> NDArray[np.float32]:
    """The contrast that most columns have at their darkest, leaving out what is too thick for a stroke."""
    amount = np.abs(contrast) @ np.ones(3, np.float32)
    thin = cv2.morphologyEx(amount, cv2.MORPH_TOPHAT, np.ones((11, 11), np.uint8))
    rows, columns = thin.argmax(axis=0), np.arange(thin.shape[1])
    peaks = thin[rows, columns]
    strong = peaks >= np.quantile(peaks, 0.6)
    return np.asarray(np.median(contrast[rows[strong], columns[strong]], axis=0), np.float32)


def _leaving(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The parts of a mask that reach the patch's edge, with their soft rims."""
    if not mask.any():
        return mask
    count, numbers = cv2.connectedComponents(mask.astype(np.uint8))
    leaves = np.zeros(count, np.uint8)
    leaves[np.concatenate([numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]])] = 1
    leaves[0] = 0
    return np.asarray(cv2.dilate(leaves[numbers], np.ones((3, 3), np.uint8)) > 0)


def _rules(inked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Straight runs too long for a letter: axes, grid lines, bars. Tick marks go with their axis."""
    mask = inked.astype(np.uint8)
    upright = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((_HEIGHT + 7, 1), np.uint8), borderValue=0)
    level = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((1, 2 * _HEIGHT + 1), np.uint8), borderValue=0)
    rules = _leaving((upright | level) > 0)
    if not rules.any():
        return rules
    count, numbers, measures, _ = cv2.connectedComponentsWithStats((inked & ~rules).astype(np.uint8))
    touching = np.zeros(count, np.bool_)
    touching[numbers[cv2.dilate(rules.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0]] = True
    stub = touching & (measures[:, 2:4].min(axis=1) < 0.25 * _HEIGHT)
    return np.asarray(rules | stub[numbers])


def _is_sample(word: list[Blot], tall: float, stroke: float) -> bool:
    """Whether blots are a legend's square, dot or piece of line."""
    box = _around(word)
    solid = any(blot.thickness > max(0.5 * tall, 1.8 * stroke) for blot in word)
    flat = box.height < 0.45 * tall
    if all(blot.odd_colour for blot in word) and (flat or len(word) == 1):
        return True
    return (solid and len(word) <= 3) or (flat and box.width > 1.3 * tall)


def _without_tick(line: list[Blot], tall: float) -> list[Blot]:
    """A tick mark with no axis to hold it looks like a hyphen, but stands further off."""
    *rest, last = line
    dash = last.box.height < 0.35 * tall and last.box.width > 1.2 * last.box.height
    if rest and dash and last.box.bottom < _around(rest).bottom - 0.2 * tall:
        return rest if last.box.left - _around(rest).right > 0.2 * tall else line
    return line


def _runs(blots: list[Blot], gap: float) -> list[list[Blot]]:
    """From left to right, cut wherever there is a gap this wide."""
    runs: list[list[Blot]] = []
    reached = -math.inf
    for blot in sorted(blots, key=lambda blot: blot.box.left):
        if blot.box.left - reached >= gap:
            runs.append([])
        runs[-1].append(blot)
        reached = max(reached, blot.box.right)
    return runs


def _around(blots: list[Blot]) -> Rectangle:
    left, top, right, bottom = zip(*(blot.box for blot in blots), strict=True)
    return Rectangle(min(left), min(top), max(right), max(bottom))


def _colour(channels: NDArray[np.float32]) -> Colour:
    red, green, blue = channels.round().clip(0, 255).astype(int).tolist()
    return red, green, blue
