"""Where along the x axis the data points are, as markers, bends and the axis's labels show it."""

from collections.abc import Sequence

import numpy as np

from ...axes import Ruler
from ...masks import Floats
from .polyline import misfit
from .tracks import Track

_CLOSEST = 4.5
"""Points that are closer than this cannot be counted."""
_CLOSEST_UNITS = 2.4
"""Unless the axis says where they are."""
_SAMPLE = 3.5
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
    """A place for each label, if the lines begin and end at one. Slanted labels are all a little off."""
    places = np.linspace(start, end, max(len(labels), 2))
    step = places[1] - places[0]
    return places if len(labels) > 1 and step > 12 and np.abs(places - labels).max() < 0.2 * step else None


def straight_between(tracks: Sequence[Track], places: Floats) -> Floats | None:
    """These even places made exact, unless the lines bend between them."""
    places, own = _refined(tracks, places[0], places[-1], len(places))
    finer = min(_misfit(tracks, places[0], places[-1], parts * (len(places) - 1) + 1) for parts in (2, 3))
    return places if own < min(1.4 * finer + 0.06, 1.5) else None


def unit_places(tracks: Sequence[Track], ruler: Ruler, start: float, end: float) -> Floats | None:
    """A place for each year, or other whole unit, if the lines run straight between them.

    If they clearly bend only at every so many, as at each census, those are the places.
    """
    if not ruler.is_counted or ruler.pitch < _CLOSEST_UNITS:
        return None
    lost = min(0.1 * ruler.pitch, 2.5)  # An end may be lost in an axis, or under its label.
    if len(units := ruler.between(start - lost, end + lost, 1)) < 2:
        return None
    leeway = 2.5 + max(0.03 * ruler.pitch, lost)
    if max(abs(units[0] - start), abs(units[-1] - end)) < leeway:
        start, end = units[0], units[-1]
    steps = round((end - start) / ruler.pitch)
    if steps < 1 or abs(end - start - steps * ruler.pitch) > leeway:
        return None
    places, least = _refined(tracks, start, end, steps + 1)
    finer = _misfit(tracks, places[0], places[-1], 2 * steps + 1) if ruler.pitch > 2 * _CLOSEST_UNITS else 0.3
    if least > min(1.5 * finer + 0.06, 1.2):
        return None
    # Labels that stand unevenly are at points.
    strides = np.rint(np.diff([tick.place for tick in ruler.scale.ticks]) / ruler.pitch).astype(int)
    divided = np.gcd.reduce([steps, *strides]) if np.ptp(strides) else steps
    for count in (steps // stride + 1 for stride in range(divided, 1, -1) if divided % stride == 0):
        if _misfit(tracks, start, end, count) < 3 * least + 0.5:
            fewer, own = _refined(tracks, start, end, count)
            bends = count == 2 or _misfit(tracks, start, end, count + 1) > 3 * own + 0.03
            if bends and own < 1.5 * least + 0.03:
                return fewer
    return places


def sampled_places(labels: Floats, ruler: Ruler | None, start: float, end: float) -> Floats:
    """Close and even places that follow any shape. Labels, or whole units, are among them."""
    if ruler:
        parts = max(round(ruler.pitch / _SAMPLE), 1)
        units = ruler.between(start - 2, end + 2, 1) if ruler.pitch > 8 else np.empty(0)
        start, end = (next(iter(units[np.abs(units - each) < 4]), each) for each in (start, end))
        places = ruler.between(start + 2, end - 2, 1 / parts if ruler.pitch > _CLOSEST_UNITS else None)
        labels = np.empty(0)
    else:
        places = np.linspace(start, end, max(round((end - start) / _SAMPLE), 2))
    for place in (start, end, *labels[(labels > start - 3) & (labels < end + 3)].tolist()):
        nearest = np.abs(places - place).argmin() if len(places) else None
        if nearest is None or abs(places[nearest] - place) > 0.8 * _SAMPLE:
            places = np.sort(np.append(places, place))
        elif not ruler:
            places[nearest] = place
    return places


def ends_of(tracks: Sequence[Track]) -> tuple[float, float]:
    """Of the longest lines. One that alone reaches a little farther has picked up a tick mark."""

    def outermost(ends: Floats) -> float:
        ends = np.sort(ends)
        alone = len(ends) > 2 and 3 < ends[1] - ends[0] < 25 and ends[2] - ends[1] < 3
        return float(ends[int(alone)])

    starts, ends = np.array([(track.x[0] - 0.5, track.x[-1] + 0.5) for track in tracks]).T
    return outermost(starts), -outermost(-ends)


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
    for nudge in (4.4, 2.2, 1.1, 0.5)[int(end - start < 40 * count) :]:
        for left, right in ((nudge, 0), (-nudge, 0), (0, nudge), (0, -nudge)):
            if (tried := _misfit(tracks, start + left, end + right, count)) < 0.97 * least:
                least, start, end = tried, start + left, end + right
    return np.linspace(start, end, count), least
