"""Where along the x axis the data points are, as markers, bends and the axis's labels show it."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...masks import Floats
from .polyline import misfit
from .tracks import Track

_CLOSEST = 4.5
"""Points that are closer than this cannot be counted."""
_MOST_UNLABELLED = 48
"""Beyond so many points, only counts that keep step with the labels are tried."""


def evened(x: Floats, weights: Floats, start: float, end: float) -> Floats | None:
    """The evenly stepped places that the markers at `x` stand on, with hidden ones between the ends filled
    in.
    """
    if len(x) < 3:
        return None
    gaps = np.diff(x)
    for guess in dict.fromkeys([float(np.median(gaps)), float(np.percentile(gaps, 25)), float(gaps.max())]):
        if guess < _CLOSEST:
            continue
        near = np.abs(gaps - guess) < 0.25 * guess
        guess = float(gaps[near].mean()) if near.any() else guess
        phase = float(np.angle(weights @ np.exp(2j * np.pi * x / guess))) / (2 * np.pi) * guess
        for counts in (np.cumsum(np.rint(np.diff(x, prepend=x[0]) / guess)), np.rint((x - phase) / guess)):
            on = np.ones(len(x), bool)
            for leeway in (0.25 * guess + 1, min(2.2, 0.2 * guess)):
                if len(np.unique(counts[on])) < 3:
                    break
                step, origin = np.polyfit(counts[on], x[on], 1, w=np.sqrt(weights[on]))
                on = np.abs(origin + step * counts - x) <= leeway
            else:
                first = min(counts[on].min(initial=np.inf), np.ceil((start - origin) / step - 0.3))
                last = max(counts[on].max(initial=-np.inf), np.floor((end - origin) / step + 0.3))
                if weights[on].sum() >= 0.82 * weights.sum() and on.sum() >= 0.5 * (last - first + 1):
                    return np.asarray(origin + step * np.arange(first, last + 1))
    return None


def even_places(tracks: Sequence[Track], labels: Floats, start: float, end: float) -> Floats | None:
    """The fewest evenly stepped places between which the lines run straight, in step with the labels if any
    are.
    """
    most = int((end - start) / _CLOSEST) + 1
    stepping = [n for n in range(2, most + 1) if _in_step(np.linspace(start, end, n), labels)][:14]
    counts = sorted({*range(2, min(most, _MOST_UNLABELLED) + 1), *stepping})
    if not counts:
        return None
    misfits = {count: _misfit(tracks, start, end, count) for count in counts}
    floor = min(misfits.values())

    def beside(count: int) -> float:
        """The misfit with one point more or fewer."""
        return min(misfits.get(n) or _misfit(tracks, start, end, n) for n in (count - 1, count + 1) if n > 1)

    for count in counts:
        # The ends are only known to a pixel or two, which a jagged line does not forgive.
        if misfits[count] > 3 * floor + (1.5 if count in stepping[:2] else 0.3):
            continue
        lead = 1.3 if count > max(stepping[:1], default=0) else 3  # To overrule the labels takes more.
        if count in stepping or (count > 3 and beside(count) > lead * misfits[count] + 0.01):
            places, least = _refined(tracks, start, end, count)
            if least < min(1.5 * floor + 0.035, 1.2) or (count > 4 and least < min(beside(count) / 3, 0.4)):
                return places
    return None


def labelled_places(labels: Floats, start: float, end: float) -> Floats | None:
    """A place for each label, if the lines begin and end at one."""
    places = np.linspace(start, end, max(len(labels), 2))
    return places if len(labels) > 3 and places[1] - places[0] > 12 and _in_step(places, labels) else None


def bends(tracks: Sequence[Track], labels: Floats, start: float, end: float) -> Floats:
    """Places that follow any shape: the ends, the labels, and wherever a line turns."""
    places = [start, end, *labels[(labels > start + 3) & (labels < end - 3)].tolist()]
    for track in tracks:
        outline = np.column_stack([track.x, track.y]).astype(np.float32)
        corners = cv2.approxPolyDP(outline, 0.9 + 0.2 * track.width, closed=False)[:, 0]
        middle = np.median(track.y)
        turns = corners[np.argsort(-np.abs(corners[:, 1] - middle)), 0]
        for x in (track.x[track.top.argmin()], track.x[track.bottom.argmax()], *turns.tolist()):
            if start < x < end and np.abs(np.subtract(places, x)).min() >= 3:
                places.append(x)
    return np.sort(places)


def _in_step(places: Floats, labels: Floats) -> bool:
    """Whether the labels stand at every so many of the places."""
    step = places[1] - places[0]
    inner = labels[(labels > places[0] - step / 2) & (labels < places[-1] + step / 2)]
    if len(inner) < 2:
        return False
    counts = (inner - places[0]) / step
    off = (counts - np.rint(counts)) * step
    # Slanted ones are all off.
    off = np.abs(off - np.clip(np.median(off), -0.12 * step, 0.12 * step).clip(-3, 3))
    apart = np.diff(np.rint(counts)).min() >= 1
    return bool(apart and np.mean(off <= min(3.5, 0.22 * step)) >= 0.85)


def _misfit(tracks: Sequence[Track], start: float, end: float, count: int) -> float:
    places = np.linspace(start, end, count)
    return float(np.average([misfit(track, places) for track in tracks], weights=[len(t.x) for t in tracks]))


def _refined(tracks: Sequence[Track], start: float, end: float, count: int) -> tuple[Floats, float]:
    least = _misfit(tracks, start, end, count)
    for nudge in (2.2, 1.1, 0.5):
        for left, right in ((nudge, 0), (-nudge, 0), (0, nudge), (0, -nudge)):
            if (tried := _misfit(tracks, start + left, end + right, count)) < 0.97 * least:
                least, start, end = tried, start + left, end + right
    return np.linspace(start, end, count), least
