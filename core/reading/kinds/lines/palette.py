"""Which series each pixel belongs to.

A pixel at the edge of a stroke, and every pixel of a thin one, is a blend of the stroke's colour with the
ground. So a colour is taken as a difference from the ground: its direction is the hue, which blending keeps,
and its length is taken from the heart of the stroke nearby.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...legend.samples import softened
from ...masks import Floats, Mask, grown, length_of, opened
from .ink import FAINT, Ink

_SAMPLE = 160
_MOST_COLOURS = 12
_MARKER = 4


class Palette:
    """Colours are differences from the ground. A distance of 1 is as far as a stroke strays from its colour.

    A series' ink is two colours, (2, 3): where it is thin, and where it is thick, as in a marker.
    """

    def __init__(self, ink: Ink) -> None:
        self._noisy, self._shape = ink.noisy, ink.strength.shape
        heart = cv2.dilate(ink.strength, np.ones((3, 3), np.uint8))
        self.inked: Mask = (ink.strength > FAINT) & (ink.strength >= 0.45 * heart)
        if ink.noisy:  # Ripples lie a few pixels from a strong edge.
            self.inked &= ink.strength > 0.17 * cv2.dilate(ink.strength, np.ones((9, 9), np.uint8))
        self._at = np.nonzero(self.inked)
        change = cv2.GaussianBlur(ink.change, (5, 5), 1.0) if ink.noisy else ink.change
        hue = change[self._at].astype(np.float64)
        self._thick = grown(opened(self.inked, _MARKER, _MARKER), 1)[self._at]
        soft = cv2.dilate(softened(ink.strength), np.ones((3, 3), np.uint8))
        shade = np.where(self._thick, heart[self._at], soft[self._at])
        self._colours = (hue * (shade / np.maximum(length_of(hue), 1))[:, None]).astype(np.float64)

    def distances(self, colours: Floats, references: Floats) -> Floats:
        """(colour, reference). A thin stroke comes out paler than its colour, and seldom darker."""
        lengths, reference_lengths = (np.maximum(length_of(each), 1) for each in (colours, references))
        cosines = (colours / lengths[:, None]) @ (references / reference_lengths[:, None]).T
        leeway = (0.2 + 12 / reference_lengths) if self._noisy else (0.09 + 4 / reference_lengths)
        shade = np.log(lengths)[:, None] - np.log(reference_lengths)
        shade /= np.where(shade < 0, 0.6, 0.5)
        return np.asarray(np.sqrt(2 * (1 - cosines).clip(0) / leeway**2 + shade**2))

    def adjusted(self, inks: Floats) -> Floats:
        """The inks of a legend as they come out in the plot, whose lines may be thinner than its samples."""
        inks, thin = inks.copy(), self._colours[~self._thick]
        if len(thin) > 60:
            some = thin[:: max(len(thin) // (4 * _SAMPLE), 1)]

            def mismatch(gain: float) -> float:
                distances = self.distances(some, gain * inks[:, 0]).clip(max=1.5)
                unused = np.sort(distances, axis=0)[len(some) // (5 * len(inks))].mean()
                return float(distances.min(axis=1).mean() + unused + 0.05 * abs(np.log(gain)))

            inks[:, 0] *= min(np.geomspace(0.4, 1.5, 18).tolist(), key=mismatch)
        owners = self._owners(inks, within=1.2)
        for series, thick in np.ndindex(len(inks), 2):
            own = self._colours[(owners == series) & (self._thick == thick)]
            if len(own) > 60:
                inks[series, thick] += 0.6 * (np.median(own, axis=0) - inks[series, thick])
        return inks

    def others(self, known: Floats, least: int) -> Floats:
        """The inks of at least so many pixels that no known ink explains, the commonest first."""
        left, found = self._colours, list[list[Floats]]()
        if len(known):
            left = left[self.distances(left, known.reshape(-1, 3)).min(axis=1) > 1.2]
        while len(left) >= least and len(found) < _MOST_COLOURS:
            some = left[:: max(len(left) // (6 * _SAMPLE), 1)]
            tried = some[:: max(len(some) // _SAMPLE, 1)]
            best = tried[(1 - self.distances(some, tried) / 0.6).clip(0).sum(axis=0).argmax()]
            colour = np.median(some[self.distances(some, best[None])[:, 0] < 0.6], axis=0)
            near = self.distances(left, colour[None])[:, 0] < 1.1
            if near.sum() < least:
                break
            found.append([colour, colour])
            left = left[~near]
        return np.array(found).reshape(-1, 2, 3)

    def masks(self, inks: Floats) -> list[Mask]:
        owner = np.full(self._shape, -1, np.int8)
        owner[self._at] = self._owners(inks, within=1.5)
        return [owner == series for series in range(len(inks))]

    def distances_of(self, mask: Mask, inks: Floats) -> Floats:
        """From the usual colour within a mask to each ink."""
        inside = mask[self._at]
        thick = int(self._thick[inside].sum() > 0.25 * inside.sum())
        colours = self._colours[inside & (self._thick == thick)]
        usual = np.median(colours, axis=0) if len(colours) else np.zeros(3)
        return np.asarray(self.distances(usual[None], inks[:, thick])[0])

    def _owners(self, inks: Floats, within: float) -> NDArray[np.intp]:
        thin, thick = (self.distances(self._colours, inks[:, each]) for each in (0, 1))
        own, other = np.where(self._thick[:, None], (thick, thin), (thin, thick))
        distances = np.minimum(own, other + 0.3)
        return np.where(distances.min(axis=1) < within, distances.argmin(axis=1), -1)
