"""The flat colours that areas are filled with, and which of them each pixel has."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ....charts.geometry import Rectangle
from ...legend import Legend
from ...legend.shapes import angle_between
from ...masks import Floats, Image, Mask, grown, length_of, numbered, opened
from ...page import Page

GROUND, NEITHER = -1, -2
"""In place of a fill's number. Edges, outlines, grid lines and markers are neither ground nor fill."""
_MOST_FILLS = 24
_PALE = 65
"""Panels and shaded periods differ from the paper by less."""
_OUTLINE = 5
"""The greatest width of an outline."""


@dataclass(frozen=True, eq=False)
class Fills:
    box: Rectangle
    pixels: Image
    """Within the box, without text."""
    colours: Floats
    """(fill, RGB), the commonest first."""
    ground: Floats
    numbers: NDArray[np.int8]
    """Each pixel's fill."""


def find_fills(page: Page, box: Rectangle, legend: Legend | None) -> Fills:
    pixels = np.ascontiguousarray(page.without_text[box.window])
    steps = length_of(
        cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).astype(np.float32)
    )
    paper = np.array(page.background, np.float64)
    off = length_of(pixels - paper.astype(np.float32))
    halo = grown(off > 80, 4) & ~grown(off > 20, 1) & ~grown(page.text_mask[box.window], 3)
    noisy = bool(halo.any() and (steps[halo] > 1.5).mean() > 0.3)
    if noisy:
        pixels = cv2.medianBlur(pixels, 3)
    leeway = 14 if noisy else 5
    shown = np.ones(steps.shape, bool)
    if legend:
        shown[legend.box.grown(3).inset(-box.left, -box.top, box.left, box.top).window] = False
    samples = [entry.colour - paper for entry in legend.entries] if legend else []

    def like(colour: Floats, leeway: float) -> Mask:
        return (cv2.inRange(pixels, colour - leeway, colour + leeway) > 0) & shown

    grounds, fills = [paper], list[Floats]()
    for colour in _commonest(pixels[(steps <= leeway) & shown], leeway, least=0.0008 * steps.size):
        if np.abs(colour - paper).max() <= leeway:
            continue
        mask, tint = like(colour, leeway), colour - paper
        if _is_shading(mask, tint, samples):
            grounds.append(colour)
        elif _is_a_layer(mask, tint, [fill - paper for fill in fills]):
            fills.append(colour)
    numbers = np.full(steps.shape, NEITHER, np.int8)
    for slack in (
        (2.5, 1.6, 1) if noisy else (1,)
    ):  # JPEG bleeds colours far across an edge. The nearest wins.
        for number, colour in reversed([*((GROUND, each) for each in grounds), *enumerate(fills)]):
            own = like(colour, slack * leeway)
            numbers[opened(own, 3, 3) if noisy else own] = number
    if _is_gradient(np.array(fills).reshape(-1, 3) - paper):
        fills, numbers = fills[:1], numbers.clip(max=0)
        numbers[opened((numbers == NEITHER) & (steps <= leeway), 3, 3)] = 0
    return Fills(box, pixels.astype(np.float32), np.array(fills).reshape(-1, 3), paper, numbers)


def _commonest(colours: NDArray[np.uint8], leeway: int, least: float) -> list[Floats]:
    every = max(len(colours) // 40_000, 1)
    packed, counts = np.unique(colours[::every].astype(np.int32) @ (1 << 16, 1 << 8, 1), return_counts=True)
    shades = (packed[:, None] >> (16, 8, 0) & 255).astype(np.float64)
    found: list[Floats] = []
    for _ in range(2 * _MOST_FILLS):
        if not counts.any() or len(found) == _MOST_FILLS:
            break
        best = shades[counts.argmax()]
        apart = np.abs(shades - best).max(axis=1)
        if every * counts[apart <= leeway].sum() >= least:
            found.append(best)
        counts[apart <= 1.5 * leeway] = 0
    return found


def _is_gradient(tints: Floats) -> bool:
    """Many shades of one hue, each next to another."""
    if len(tints) < 4 or any(angle_between(tint, tints[0]) > 0.15 for tint in tints):
        return False
    return bool(np.median(np.diff(np.sort(np.linalg.norm(tints, axis=1)))) < 22)


def _is_shading(mask: Mask, tint: Floats, samples: Sequence[Floats]) -> bool:
    """It is pale, has a level top, and is in no legend."""
    tops = mask.argmax(axis=0)[mask.any(axis=0)]
    in_legend = any(np.linalg.norm(tint - sample) < 0.25 * np.linalg.norm(sample) for sample in samples)
    is_pale = np.linalg.norm(tint) < _PALE
    return bool(is_pale and not in_legend and np.mean(np.abs(tops - np.median(tops)) < 2) > 0.7)


def _is_a_layer(mask: Mask, tint: Floats, larger: Sequence[Floats]) -> bool:
    """Unlike a grid, a row of markers, or an outline in the hue of a fill."""
    width, height, area = numbered(mask)[1][1:, 2:].T
    wide = width > max(14, 0.03 * mask.shape[1])
    if not wide.any():
        return False
    thin = (area / width)[wide].max() <= _OUTLINE
    is_rule = thin and (np.ptp(tint) < 25 or height[wide].max() <= 2)
    return not is_rule and not (thin and any(angle_between(tint, other) < 0.12 for other in larger))
