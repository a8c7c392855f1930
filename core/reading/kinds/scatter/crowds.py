"""Markers that touch each other or a line, found by laying copies of clear ones over the ink."""

from dataclasses import replace

import cv2
import numpy as np

from ...masks import Floats, Mask, closed, grown
from .blots import MarkerBlot
from .looks import shape_of, unlikeness

_MOST_PATTERNS = 6
_MOST_TRIED = 12_000
_FITS, _THIN_FITS = 0.9, 0.83
"""The share of a copy that lies on ink. Half a pixel moves more of a thin stroke off it."""
_NEW = 0.85, 0.55, 0.28
"""The share of a copy that no other may have covered, in each round."""


def patterns_of(blots: list[MarkerBlot]) -> list[MarkerBlot]:
    """A typical one of each shape and size, the commonest first."""
    blots = blots[:: len(blots) // 150 + 1]
    shapes, sizes = np.array([shape_of(blot) for blot in blots]), np.array([blot.size for blot in blots])
    apart = unlikeness(shapes, shapes) + 0.25 * np.abs(np.log(sizes[:, None] / sizes))
    likeness = (1 - apart / (0.04 + 0.25 / sizes)).clip(0)
    patterns, free = list[MarkerBlot](), np.ones(len(blots), np.bool_)
    while free.any() and len(patterns) < _MOST_PATTERNS:
        typical = int(np.where(free, likeness @ free, -1).argmax())
        # A small one fits nearly anywhere, so it must be more than a speck or two.
        if (
            not patterns
            or sizes[typical] > 0.75 * patterns[0].size
            or likeness[typical] @ free > 2 + 0.1 * len(blots)
        ):
            patterns.append(blots[typical])
        free &= likeness[typical] == 0
    return patterns


def discs_for(bubbles: list[MarkerBlot]) -> list[MarkerBlot]:
    """The largest bubbles are the likeliest to touch others, so these go on beyond the clear ones."""
    sizes = [bubble.size for bubble in bubbles]
    widths = np.geomspace(max(5, np.percentile(sizes, 20)), 1.6 * max(sizes), 2 * _MOST_PATTERNS)
    return [_disc(width) for width in np.unique(widths.astype(int)).tolist()]


def _disc(width: int) -> MarkerBlot:
    body = np.hypot(*(np.indices((width, width)) - (width - 1) / 2)) <= width / 2
    return MarkerBlot(0, 0, body, body)


def cover(
    ink: Mask, support: Mask, patterns: list[MarkerBlot], outline: float = 0
) -> list[tuple[MarkerBlot, MarkerBlot]]:
    """Each copy and its pattern. `support` is the ink with its soft edges.

    Copies whose outline shows go first, and at least that share of it must. Deep in a cloud they lie at
    random, and are a sample of its area.
    """
    left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
    if not width:
        return []
    margin = max(max(pattern.ink.shape) for pattern in patterns) + 2
    ink, support = (np.pad(mask[top : top + height, left : left + width], margin) for mask in (ink, support))
    places = np.concatenate(
        [_places(ink, support, pattern, index, outline) for index, pattern in enumerate(patterns)]
    )
    places = places[np.argsort(-places[:, 0], kind="stable")][:: len(places) // _MOST_TRIED + 1]
    waiting, bare, copies = places[:, 1:].astype(int).tolist(), ink.copy(), []
    areas = [np.count_nonzero(pattern.ink) for pattern in patterns]
    spared = [~(pattern.ink if _is_solid(pattern) else grown(pattern.ink, 1)) for pattern in patterns]
    for least in _NEW:
        later = []
        for x, y, index in waiting:
            pattern = patterns[index]
            window = bare[y : y + len(pattern.ink), x : x + pattern.ink.shape[1]]
            share = np.count_nonzero(window & pattern.ink) / areas[index]
            if share >= least:
                own = window & pattern.ink
                copies.append(
                    (replace(pattern, left=x + left - margin, top=y + top - margin, ink=own), pattern)
                )
                window &= spared[index]
            elif share >= _NEW[-1]:
                later.append([x, y, index])
        waiting = later
    return copies


def _is_solid(pattern: MarkerBlot) -> bool:
    return bool(pattern.ink.sum() > 0.85 * pattern.body.sum() and pattern.ink.mean() > 0.45)


def _places(ink: Mask, support: Mask, pattern: MarkerBlot, index: int, outline: float) -> Floats:
    """Where it fits better than a pixel away: its merit, its left and top, and the index."""
    own = np.pad(pattern.ink, 2)
    around = grown(np.pad(pattern.body, 2), 2) & ~own

    def total(mask: Mask, kernel: Floats) -> Floats:
        return np.asarray(cv2.filter2D(mask.astype(np.float32), -1, kernel.astype(np.float32), anchor=(2, 2)))

    # A white outline parts solid markers that overlap.
    if _is_solid(pattern):
        fits = total(closed(support, 3, 3), own / own.sum()) >= _FITS
    else:
        fits = total(support, own / own.sum()) >= _THIN_FITS
    if outline:
        fits &= total(ink, around / around.sum()) < 1 - outline
    merits = total(ink, own - 0.35 * around * own.sum() / around.sum())
    merits = merits + np.random.default_rng(0).random(merits.shape, np.float32) * 0.1
    merits = np.where(fits, merits, -1).astype(np.float32)
    rows, columns = np.nonzero(fits & (merits >= cv2.dilate(merits, np.ones((3, 3), np.uint8))))
    inside = (rows + len(own) < len(ink)) & (columns + own.shape[1] < ink.shape[1])
    found = np.column_stack([merits[rows, columns], columns, rows, np.full(len(rows), index)])
    return np.asarray(found[inside])
