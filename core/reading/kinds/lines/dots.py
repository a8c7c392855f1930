"""Dots with no line between them, which stand at the same places in every series."""

from collections.abc import Sequence

import numpy as np

from ...masks import Floats, Mask
from .course import Course
from .markers import Dots, shared_places
from .places import ends_of, evened
from .polyline import Heights
from .strands import Strand


def course_of_dots(strands: Sequence[Strand], inked: Mask) -> Course | None:
    """None for lines, dotted or not, and for a scatter plot: its dots share no places and keep no step."""
    found = [strand.dots for strand in strands]
    clear = [dots for dots in found if dots]
    if len(clear) < 0.6 * len(strands):
        return None
    size = float(np.median([dots.size for dots in clear]))
    x, weights = shared_places(clear)
    if len(x) < 3 or size < 4 or np.median(np.diff(x)) < max(1.15 * size, 3.2 * size * (size < 6)):
        return None
    start, end = ends_of([strand.track for strand in strands])
    places = evened(x, weights, start + size / 2, end - size / 2)
    if places is None:
        if len(strands) < 2 or np.mean(weights > 1) < 0.7:
            return None
        places = x
    seen = [
        _dots_at(places, dots or Dots(np.empty(0), np.empty(0), size), strand.mask, inked)
        for strand, dots in zip(strands, found, strict=True)
    ]
    if not all(np.isfinite(each.error).any() for each in seen):
        return None
    points, whole = [], []
    for each in seen:
        filled, lost = _beneath_others(places, each, [other for other in seen if other is not each])
        points.append(filled)
        whole.append(0.6**lost * float(np.interp(np.isinf(each.error).mean(), (0.35, 0.7), (1, 0.5))))
    return Course("dots", places, points, whole, size)


def _dots_at(places: Floats, dots: Dots, mask: Mask, inked: Mask) -> Heights:
    """A dot that is partly covered is placed by its free edge. One that is not seen has an infinite error."""
    y, error = np.full(len(places), np.nan), np.full(len(places), np.inf)
    radius = dots.size / 2
    for index, place in enumerate(places.tolist()):
        whole = np.flatnonzero(np.abs(dots.x - place) < 2.5)
        if len(whole) == 1:
            y[index], error[index] = dots.y[whole[0]], 0.55
            continue
        strip = np.s_[:, max(round(place - radius), 0) : round(place + radius)]
        counts = mask[strip].sum(axis=1)
        if counts.sum() < 4:
            continue
        middle = int(np.convolve(counts, np.ones(int(dots.size) | 1), "same").argmax())
        rows = np.flatnonzero((counts > 0) & (np.abs(np.arange(len(counts)) - middle) <= dots.size))
        top, bottom = int(rows[0]), int(rows[-1]) + 1
        above, below = (inked[strip][max(start, 0) : start + 2].sum() for start in (top - 2, bottom))
        by_free_edge = top + radius if above < below else bottom - radius
        y[index] = (top + bottom) / 2 if above == below else by_free_edge
        error[index] = 1.0 if counts[rows].sum() >= 10 and min(above, below) <= 2 else 0.6 * radius
        if len(whole) > 1 or counts.sum() > counts[rows].sum() + 0.4 * dots.size**2:  # There is another.
            error[index] = float(np.ptp(np.flatnonzero(counts))) / 2
    return Heights(y, error)


def _beneath_others(places: Floats, points: Heights, others: Sequence[Heights]) -> tuple[Heights, int]:
    """Puts each unseen dot under the likeliest other one. Also says for how many none is near enough."""
    seen = np.isfinite(points.error)
    y, error, lost = points.y.copy(), points.error.copy(), 0
    expected = np.interp(places, places[seen], y[seen])
    spread = 3 + (float(np.sqrt(np.mean(np.diff(y[seen]) ** 2))) if seen.sum() > 1 else 50)
    for index in np.flatnonzero(~seen):
        covers = np.array([other.y[index] for other in others if np.isfinite(other.error[index])])
        away = (covers - expected[index]) / spread
        if not len(covers) or np.abs(away).min() > 3:
            y[index], error[index], lost = expected[index], 2 * spread, lost + 1
            continue
        odds = np.exp(-(away**2) / 2)
        y[index] = covers[odds.argmax()]
        error[index] = np.sqrt(1.5**2 + np.average((covers - y[index]) ** 2, weights=odds))
    return Heights(y, error), lost
