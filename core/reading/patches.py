"""Patches of even colour, which bars and slices are made of, and the ground that they lie on."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from .masks import Floats, Mask
from .ocr.networks import Pixels
from .page import Page

_MOST_PATCHES = 900
_THUMBNAIL = 300
_STRONG = 110
LUMA = np.array([0.299, 0.587, 0.114])
FAINT = 30
"""Panels, stripes and shadows differ from the page by less than this. Few marks do."""


def difference(first: ArrayLike, second: ArrayLike) -> Floats:
    """Between colours, in the channel where it is greatest."""
    apart = np.abs(np.subtract(first, second, dtype=np.float64))
    return np.asarray(np.maximum(np.maximum(apart[..., 0], apart[..., 1]), apart[..., 2]))


@dataclass(frozen=True, eq=False)
class Patch:
    left: int
    top: int
    mask: Mask
    colour: Floats

    @property
    def right(self) -> int:
        return self.left + int(self.mask.shape[1])

    @property
    def bottom(self) -> int:
        return self.top + int(self.mask.shape[0])

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)


def find_patches(pixels: Pixels, tolerance: int) -> list[Patch]:
    """The largest regions with no step in colour above `tolerance`. A gradient stays in one piece."""
    square = np.ones((2, 2), np.uint8)
    steps = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square, anchor=(0, 0))
    even = cv2.inRange(steps, np.zeros(3), np.full(3, float(tolerance)))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(even, connectivity=4)
    areas = stats[1:, cv2.CC_STAT_AREA]
    patches = []
    for label in 1 + np.argsort(-areas, kind="stable")[: min(_MOST_PATCHES, int((areas >= 4).sum()))]:
        left, top, width, height, _ = stats[label].tolist()
        # An even pixel vouches for its neighbours to the right and below.
        window = slice(top, top + height + 1), slice(left, left + width + 1)
        mask = cv2.dilate((labels[window] == label).view(np.uint8), square, anchor=(1, 1))
        colour, spread = cv2.meanStdDev(pixels[window], mask=mask)
        # A coarse tolerance runs neighbours together across a soft edge.
        if tolerance < 10 or spread.max() < 6 + tolerance / 4:
            patches.append(Patch(left, top, mask.view(np.bool_), colour.ravel().astype(np.float64)))
    return patches


@dataclass(frozen=True, eq=False)
class Surface:
    """A page as the readers of filled marks see it."""

    page: Page
    plain: Pixels | None = None
    """The page's pixels with hatches and patterns painted over, if it has any."""

    @property
    def pixels(self) -> Pixels:
        return self.page.pixels if self.plain is None else self.plain

    @property
    def stroke(self) -> int:
        """The most pixels that a grid line or an outline covers, with its soft edges."""
        return max(4, round(max(self.page.pixels.shape) / 220))

    @cached_property
    def noisy(self) -> bool:
        """Whether it has the ripples of lossy compression: many small steps that go up and then down."""
        green = self.page.pixels[::3, :, 1].astype(np.int16)
        steps = green[:, 1:] - green[:, :-1]
        small = np.abs(steps) <= 12
        ripples = (steps[:, 1:] * steps[:, :-1] < 0) & small[:, 1:] & small[:, :-1]
        # A dotted grid line ripples too, but only in its own few rows.
        widespread = ripples.any(axis=1).sum() > 0.35 * (~small).any(axis=1).sum()
        return bool(widespread and ripples.sum() > 0.25 * (~small).sum() + 20)

    @property
    def tolerances(self) -> tuple[int, ...]:
        """The finest tells pale marks from the page, and the coarsest holds rippled ones together."""
        return (6, 14, 26) if self.noisy else (3, 12)

    @property
    def alike(self) -> float:
        """Two fills that differ by less than this are one colour."""
        return 16 if self.noisy else 7

    @cached_property
    def patches(self) -> dict[int, list[Patch]]:
        return {tolerance: find_patches(self.pixels, tolerance) for tolerance in self.tolerances}

    @cached_property
    def fills(self) -> list[Floats]:
        """The colours of its broad marks, where compression has not blurred them."""
        patches = [] if self.noisy else self.patches[self.tolerances[0]][:60]
        broad = [
            each for each in patches if min(each.mask.shape) > 2 * self.stroke and each.mask.mean() > 0.7
        ]
        colours = {tuple(each.colour.round()): each.colour for each in broad}
        return [colour for colour in colours.values() if self.contrast(colour) > FAINT]

    @cached_property
    def enclosures(self) -> list[Patch]:
        """What strong lines enclose of the bare page, whatever fainter grid lines cross it."""
        background = np.array(self.page.background, np.float64)
        patches = find_patches(self.pixels, _STRONG)
        bare = [each for each in patches if difference(each.colour, background) < 12]
        return [replace(each, colour=background) for each in bare]

    @cached_property
    def grounds(self) -> Floats:
        """The colours of the page, and of any panel on it."""
        pixels, background = self.pixels, np.array(self.page.background, np.float64)
        stride = -(-max(pixels.shape) // _THUMBNAIL)
        unruled = np.asarray(cv2.medianBlur(np.ascontiguousarray(pixels[::stride, ::stride]), 5), np.uint8)
        colours = [background]
        for patch in find_patches(unruled, self.tolerances[0])[:12]:
            share = patch.mask.size / unruled[..., 0].size
            if _is_panel(patch.mask, share, faint=bool(difference(patch.colour, background) < FAINT)):
                shades = unruled[patch.window][patch.mask][::7]
                colours += list(np.percentile(shades, np.linspace(4, 96, 12), axis=0))
        return np.unique(np.round(colours), axis=0)

    def contrast(self, colours: ArrayLike) -> Floats:
        """How far each colour is from the nearest ground."""
        return np.asarray(difference(np.asarray(colours)[..., None, :], self.grounds).min(axis=-1))

    def is_ground(self, colour: Floats) -> bool:
        return bool(self.contrast(colour) <= (6 if self.noisy else 3))


@lru_cache(maxsize=1)
def surface_of(page: Page) -> Surface:
    """Bars and pies are looked for in turn, in the same patches."""
    return Surface(page)


def _is_panel(mask: Mask, share: float, faint: bool) -> bool:
    """A panel is large, with marks cut out of it. They grow up or right, and leave those sides whole."""
    if min(mask.shape) < 8:
        return False
    top, right, bottom, left = (side.mean() for side in (mask[2], mask[:, -3], mask[-3], mask[:, 2]))
    pierced = bool(mask.mean() < 0.9)
    if faint:
        return share > 0.4 or (share > 0.08 and pierced and max(top, right) > 0.9)
    return bool(
        share > 0.15
        and pierced
        and max(top, right) > 0.9
        and min(top, right) > 0.75
        and max(bottom, left) > 0.6
    )


def median_colour(samples: NDArray[Any], hidden: Mask) -> Floats:
    """Along the first axis, of the samples that are not hidden, where enough are left."""
    hidden = hidden & ((~hidden).sum(axis=0) >= 2)
    ordered = np.sort(np.where(hidden[..., None], np.inf, samples), axis=0)
    return np.asarray(ordered[(~hidden).sum(axis=0) // 2, np.arange(samples.shape[1])])


def meeting(between: Floats, first: Floats, second: Floats) -> float:
    """How many samples into a change of colour the edge is: amid a border, or where the blend is even."""
    towards = first - second
    blend = np.clip((between - second) @ towards / max(float(towards @ towards), 1), 0, 1)
    border = np.maximum(overshoot(between, first, second) - 20, 0)
    if border.any():
        return 0.5 + float(border @ np.arange(len(border)) / border.sum())
    strayed = difference(between, second + blend[:, None] * towards) - difference(first, second) / 4
    if strayed.max(initial=0) > 20 or difference(first, second) < 10:
        return len(between) / 2
    return float(blend.sum())


def overshoot(colours: Floats, first: Floats, second: Floats) -> Floats:
    """How much darker or lighter each is than any blend of two colours, as an outline between them is."""
    brightness, (darkest, lightest) = colours @ LUMA, sorted((first @ LUMA, second @ LUMA))
    return np.asarray(np.maximum(np.maximum(darkest - brightness, brightness - lightest), 0))
