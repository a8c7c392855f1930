"""Where lines of text are, and which way they run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median, mode

import cv2
import numpy as np
from numpy.typing import NDArray

from ...charts.geometry import Rectangle
from ..masks import numbered
from .networks import Networks, Pixels
from .text import Text

_FEWEST_PIXELS, _MOST_PIXELS = 450_000, 1_000_000
"""The detector runs close labels together in a smaller picture, and only takes longer over a larger one."""
_NARROWEST = 800
"""A long picture has many labels, not large ones, so it is shrunk no further than this."""
_CORE, _SURE_CORE, _HEART = 0.3 * 255, 0.5 * 255, 0.8 * 255
_SHRUNK = 1.6
"""A line's core lacks this many times its area over its perimeter on every side."""
_TALLEST = 0.15
"""As a share of the picture. What looks like a larger letter is a bar or a pie."""
_MOST_LINES, _MOST_OVERLOOKED = 300, 40


@dataclass(frozen=True, eq=False)
class Core:
    """The middle of a line of text, as the detector marks it."""

    points: NDArray[np.float64]
    """The centres of its pixels."""

    @cached_property
    def _shape(self) -> tuple[float, float]:
        (narrow, wide), directions = np.linalg.eigh(np.cov(self.points.T))
        angle = (math.degrees(math.atan2(-directions[1, 1], directions[0, 1])) + 90) % 180 - 90
        return angle, math.sqrt(wide / max(narrow, 0.1))

    @property
    def is_squat(self) -> bool:
        """Too short to show its direction."""
        return self._shape[1] < 2.2

    @property
    def angle(self) -> float:
        angle, long = self._shape
        slack = min(18, max(5, 48 / max(long, 1)))  # In degrees. The longer a core, the truer its direction.
        if abs(angle) > 90 - slack:
            return 90 if long > 1.7 else 0  # One digit is tall, but not upright.
        return 0 if abs(angle) < (25 if self.is_squat else slack) or long < 1.3 else angle

    def span(self, angle: float) -> Text:
        return Text.around(self.points, angle, margin=0.5)

    def region(self, angle: float) -> Text:
        """A generous box round the line, if that runs at this angle."""
        core = self.span(angle)
        margin = _SHRUNK * core.length * core.height / (core.length + core.height)
        return Text(core.x, core.y, core.length + margin, core.height + margin, angle)


def detect(pixels: Pixels, networks: Networks) -> list[Core]:
    height, width = pixels.shape[:2]
    zoom = _zoom(width, height)
    if zoom != 1:
        size = max(1, round(width * zoom)), max(1, round(height * zoom))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
    odds = networks.detect(pixels)
    cores = []
    for points in _islands(odds > _CORE):
        columns, rows = points.T
        if min(np.ptp(points, axis=0)) >= 2 and odds[rows, columns].mean() > _SURE_CORE:
            cores += [Core((part + 0.5) / zoom) for part in _unbridged(points, odds[rows, columns])]
    cores = [core for core in cores if core.span(core.angle).height < _TALLEST * min(width, height)]
    return _mended(sorted(cores, key=lambda core: -len(core.points))[:_MOST_LINES])


def overlooked(pixels: Pixels, texts: Sequence[Text]) -> list[Core]:
    """Small ink that stands alone, in the size and colour of some text: the detector misses lone digits."""
    if len(texts) < 2:
        return []
    # The paper, though more texts may be written on the bars.
    rim = np.median(np.concatenate([pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0).tolist()
    grounds = [text.ground for text in texts]
    ground = mode([each for each in grounds if math.dist(each, rim) < 20] or grounds)
    size = median(text.size for text in texts)
    peers = [text for text in texts if math.dist(text.ground, ground) < 20]
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    contrast = cv2.absdiff(grey, np.full_like(grey, _grey(ground)))
    inked = contrast > max(20, 0.4 * median(abs(_grey(text.colour) - _grey(ground)) for text in peers))
    numbers, measures = numbered(inked)
    longest = measures[:, 2:4].max(axis=1)
    small = ((longest < 1.5 * size) & (longest > 0.4 * size) & (measures[:, 4] > 4))[numbers] & inked
    for text in texts:
        cv2.fillConvexPoly(small.view(np.uint8), text.corners.round().astype(np.int32), (0,))
    words = cv2.dilate(small.view(np.uint8), np.ones((1, round(0.35 * size) | 1), np.uint8))
    cores = []
    for points in _islands(words > 0):
        points = points[small[points[:, 1], points[:, 0]]]
        box = Rectangle.around(points + 0.5).grown(0.5)
        if box.height < 0.45 * size or len(points) < 6:
            continue
        if any(box.touches(text.box) for text in texts if not text.angle):
            continue
        # The dashes of a line are as small, but come one after another.
        if np.count_nonzero(small[box.inset(-1, -0.4 * size, -1, -0.4 * size).window]) == len(points):
            cores.append(Core(points + 0.5))
    return cores if len(cores) <= _MOST_OVERLOOKED else []


def _grey(colour: Sequence[int]) -> int:
    return round(0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2])


def _zoom(width: int, height: int) -> float:
    if width * height > _MOST_PIXELS:
        return min(1, max(math.sqrt(_MOST_PIXELS / (width * height)), _NARROWEST / min(width, height)))
    zoom = min(2, math.sqrt(_FEWEST_PIXELS / (width * height)))
    return zoom if zoom > 1.15 else 1


def _islands(mask: NDArray[np.bool_]) -> Iterator[NDArray[np.intp]]:
    """The column and row of each pixel, for each set of touching ones."""
    numbers, measures = numbered(mask)
    for number, (left, top, width, height, _) in enumerate(measures.tolist()[1:], 1):
        yield np.argwhere(numbers[top : top + height, left : left + width] == number)[:, ::-1] + (left, top)


def _unbridged(points: NDArray[np.intp], odds: NDArray[np.uint8]) -> list[NDArray[np.intp]]:
    """Close lines run together, in a shape that does not fill its box, by bridges that are faint or thin."""
    _, (length, height), _ = cv2.minAreaRect(points.astype(np.float32))
    if len(points) > 0.68 * (length + 1) * (height + 1):
        return [points]
    corner = points.min(axis=0) - 1
    heart = np.zeros(np.ptp(points, axis=0)[::-1] + 3, np.uint8)
    heart[tuple((points - corner).T[::-1])] = odds > _HEART
    opened = cv2.morphologyEx(heart, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    parts = [part + corner for part in _islands(opened > 0) if len(part) > 15]
    return parts if len(parts) > 1 else [points]


def _mended(cores: list[Core]) -> list[Core]:
    """With the pieces of a long line, which come after its largest piece, put together again."""
    whole: list[tuple[Core, Text]] = []
    for core in cores:
        for index, (other, line) in enumerate(whole):
            along, down = np.abs(line.axes @ (core.points[len(core.points) // 2] - (line.x, line.y)))
            if other.is_squat or down > line.height or along > 2 * line.length:
                continue
            both = Core(np.concatenate([other.points, core.points]))
            span = both.span(line.angle)
            piece = core.span(line.angle)
            gap = span.length - line.length - piece.length
            if gap < 0.5 * line.height and span.height < 1.35 * line.height < 3 * piece.height:
                whole[index] = both, span
                break
        else:
            whole.append((core, core.span(core.angle)))
    return [core for core, _ in whole]
