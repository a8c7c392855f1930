"""Tells which entry of a legend a line is by its dashes or its markers, where all have one colour."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...legend import LegendEntry
from ...masks import Floats, Image, Mask, grown, length_of, numbered
from ...page import Page
from ...pairing import Pair, pair_up
from .tracks import Track, band

_UNLIKE = 0.02
"""A difference in correlation with a sample's marker that doubles the odds, and more."""


def samples_of(page: Page, entries: Sequence[LegendEntry], ground: Floats) -> list[Image] | None:
    """The strength of each sample's ink. None for a legend that another panel has."""
    windows = [page.pixels[entry.sample.grown(1).window] for entry in entries]
    samples = [length_of(window - ground) for window in windows]
    shown = all(min(entry.sample) >= 0 for entry in entries) and all(s.size and s.max() > 60 for s in samples)
    return samples if shown else None


def by_dashes(mask: Mask, samples: Sequence[Image]) -> list[tuple[list[int], Mask]]:
    """The samples that are dashed alike, each lot with the blots that are as long as its dashes."""
    dashes = np.array([_dash(sample) for sample in samples])
    lots: list[list[int]] = []
    for number in np.argsort(dashes).tolist():
        if lots and dashes[number] <= 1.35 * dashes[lots[-1][0]]:
            lots[-1].append(number)
        else:
            lots.append([number])
    lengths = dashes[[lot[0] for lot in lots]]
    lengths = lengths.clip(max=8 * lengths[np.isfinite(lengths)].max(initial=1))
    numbers, measures = numbered(mask)
    owners = np.abs(np.log(np.hypot(*measures[:, 2:4].T)[:, None] / lengths)).argmin(axis=1)
    return [(lot, mask & (owners == owner)[numbers]) for owner, lot in enumerate(lots)]


def _dash(sample: Image) -> float:
    """The length of its longest, or infinity if it is solid."""
    width, height = numbered(sample > 0.45 * sample.max())[1][1:, 2:4].T
    plain = height <= height.min() + 2
    return float(np.hypot(width, height)[plain].max()) if len(width) > 1 else np.inf


def by_markers(tracks: Sequence[Track], samples: Sequence[Image], strength: Image) -> list[Pair | None]:
    """The sample for each track: the one whose middle is found most exactly along it."""
    side = max(len(sample) for sample in samples) + 2
    likeness = np.zeros((len(tracks), len(samples)))
    along = [grown(band(track, strength.shape), 1) for track in tracks]
    for number, sample in enumerate(samples):
        padded = np.pad(sample, side)
        marker = cv2.getRectSubPix(padded, (side, side), tuple((np.array(padded.shape[::-1]) - 1) / 2))
        scores = cv2.matchTemplate(np.pad(strength, side // 2), marker, cv2.TM_CCOEFF_NORMED)
        scores = scores[: len(strength), : strength.shape[1]]
        for line, near in enumerate(along):
            best = np.where(near, scores, 0).max(axis=0)
            peaks = best[best == cv2.dilate(best[None], np.ones((1, 2 * side + 1), np.uint8))[0]]
            likeness[line, number] = np.sort(peaks)[-3:].mean()
    return pair_up((1 - likeness) / _UNLIKE, alone=0.6 / _UNLIKE)
