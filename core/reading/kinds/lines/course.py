"""From the ink of the series to their points, all at the same places."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from ...masks import Floats, Mask
from .markers import Dots, marked_share, shared_places, swellings
from .places import bends, even_places, evened, labelled_places
from .polyline import Points, fit, fit_curve, misfit
from .strands import Strand
from .tracks import Track

CourseStyle = Literal["line", "marked", "dots"]

_STRAIGHT = 0.9
"""The greatest misfit of a line that runs straight from point to point."""


@dataclass(frozen=True)
class Course:
    style: CourseStyle
    places: Floats
    counted: Mask
    """The places that are known to be the data's own, and not only where a line turns."""
    points: list[Points]
    whole: list[float]
    size: float
    """Of a marker, or the width of the stroke."""
    curved: bool = False


def course_of_lines(strands: Sequence[Strand], labels: Floats, hidden: Mask) -> Course:
    """`labels` are the places that the x axis names."""
    tracks = [strand.track for strand in strands]
    width = float(np.median([track.width for track in tracks]))
    dots = [swellings(strand.mask, strand.track) for strand in strands]
    size = float(np.median([each.size for each in dots if len(each.x)] or [0]))
    start, end = ends_of(tracks)
    places = _marked_places(dots, tracks, start + size / 2, end - size / 2)
    marked = places is not None
    if places is None:
        size = width
        start, end = start + 0.3 * width, end - 0.3 * width
        start = _beneath_text(start, -1, tracks, labels, hidden)
        end = _beneath_text(end, 1, tracks, labels, hidden)
        places = even_places(tracks, labels, start, end)
    may_be_smoothed = not marked and (places is None or len(places) > len(labels))
    if may_be_smoothed and (smoothed := _smoothed(tracks, dots, labels, start, end)):
        return smoothed
    counted = places is not None
    if places is None:
        places = bends(tracks, labels, start, end)

    tracks = [_continued(track, tracks, places, size) for track in tracks]
    points = [fit(track, places, blunt=size / 2 + 0.5) for track in tracks]
    if marked:
        points = [_at_markers(places, *each) for each in zip(points, dots, tracks, strict=True)]
    elif not counted:
        points = [_at_tips(places, each, track) for each, track in zip(points, tracks, strict=True)]
    if counted and not marked:
        pairs = zip(strands, points, strict=True)
        marked = bool(np.mean([marked_share(s.mask, places, p.y, s.track.width) for s, p in pairs]) > 0.5)
    whole = []
    for number, (strand, track) in enumerate(zip(strands, tracks, strict=True)):
        points[number] = _doubted_where_unseen(places, points[number], strand.track, track, size)
        short = max(track.x[0] - places[0], places[-1] - track.x[-1])
        whole.append(float(np.interp(short, (8 + 3 * width, 30 + 6 * width), (1, 0.4))))
    on_label = np.abs(places[:, None] - labels).min(axis=1, initial=np.inf) < 3.5
    curved = counted and max(misfit(track, places) for track in tracks) > _STRAIGHT
    return Course("marked" if marked else "line", places, on_label | counted, points, whole, size, curved)


def _smoothed(
    tracks: Sequence[Track], dots: Sequence[Dots], labels: Floats, start: float, end: float
) -> Course | None:
    """Curves through a point at each label, as a spreadsheet draws them."""
    places = labelled_places(labels, start, end)
    if places is None or any(
        max(t.x[0] - start, end - t.x[-1]) > 10 or _has_corners(t, places) for t in tracks
    ):
        return None
    points = [each for track in tracks if (each := fit_curve(track, places))]
    if len(points) < len(tracks):
        return None
    marked = sum(len(each.x) for each in dots) > 0.5 * len(places) * len(tracks)
    style: CourseStyle = "marked" if marked else "line"
    width = max(track.width for track in tracks)
    return Course(style, places, np.ones(len(places), bool), points, [1] * len(points), width, curved=True)


def _has_corners(track: Track, places: Floats) -> bool:
    """Whether it runs straight to a point half way between each two places, and on from there."""
    halved, thirded = (np.linspace(places[0], places[-1], parts * (len(places) - 1) + 1) for parts in (2, 3))
    return 1.3 * misfit(track, halved) < misfit(track, thirded)


def ends_of(tracks: Sequence[Track]) -> tuple[float, float]:
    """Of the longest lines. One that alone reaches a little farther has picked up a tick mark."""

    def outermost(ends: Floats) -> float:
        ends = np.sort(ends)
        alone = len(ends) > 2 and 3 < ends[1] - ends[0] < 25 and ends[2] - ends[1] < 3
        return float(ends[int(alone)])

    starts, ends = np.array([(track.x[0] - 0.5, track.x[-1] + 0.5) for track in tracks]).T
    return outermost(starts), -outermost(-ends)


def _beneath_text(end: float, way: int, tracks: Sequence[Track], labels: Floats, hidden: Mask) -> float:
    """A line that vanishes under its printed value goes on to the label there."""
    track = max(tracks, key=lambda track: way * track.x[-(way > 0)])
    for label in labels[((labels - end) * way > 2) & ((labels - end) * way < 25)][::way].tolist():
        columns = np.linspace(end + 2 * way, label, 6).astype(int).clip(0, hidden.shape[1] - 1)
        if hidden[int(np.clip(track.y[-(way > 0)], 0, len(hidden) - 1)), columns].mean() > 0.6:
            return float(label)
    return end


def _marked_places(dots: Sequence[Dots], tracks: Sequence[Track], start: float, end: float) -> Floats | None:
    x, weights = shared_places(dots)
    if len(x) < 3 or x[-1] - x[0] < 0.6 * (end - start):
        return None
    if (places := evened(x, weights, start, end)) is not None:
        return places
    at_the_ends = x[0] - start < 3 and end - x[-1] < 3
    return x if at_the_ends and max(misfit(track, x) for track in tracks) < _STRAIGHT else None


def _continued(track: Track, others: Sequence[Track], places: Floats, size: float) -> Track:
    """With the middle of another line for each stretch that it runs beneath that line."""
    edges = [places[0] - 1, *track.x.tolist(), places[-1] + 1]
    columns = [(track.x, track.y, track.top, track.bottom, track.clear)]
    for index, (start, end) in enumerate(pairwise(edges)):
        if end - start < 10 + 3 * track.width:
            continue
        seen = [each for each in (index - 1, index) if 0 <= each < len(track.x)]
        rivals = [other for other in others if other is not track]
        x, y, stretch = track.x[seen], track.y[seen], np.hypot(1, track.slope[seen])
        apart = [np.max(np.abs(np.interp(x, other.x, other.y) - y) / stretch) for other in rivals]
        if rivals and min(apart) < size / 2 + track.width / 2 + 2.5:
            cover = rivals[int(np.argmin(apart))]
            part = (cover.x > start) & (cover.x < end)
            columns.append((cover.x[part], cover.y[part], cover.top[part], cover.bottom[part], ~part[part]))
    x, y, top, bottom, clear = (np.concatenate(each) for each in zip(*columns, strict=True))
    order = np.argsort(x)
    return Track(x[order], y[order], top[order], bottom[order], clear[order])


def _at_markers(places: Floats, points: Points, dots: Dots, track: Track) -> Points:
    """A marker that is seen settles its point, if the line is curved or there is little of it between
    markers.
    """
    if not len(dots.x):
        return points
    nearest = np.abs(places[:, None] - dots.x).argmin(axis=1)
    seen = (np.abs(dots.x[nearest] - places) < 2) & (points.error > 0.7)
    return Points(np.where(seen, dots.y[nearest], points.y), np.where(seen, 0.7, points.error))


def _at_tips(places: Floats, points: Points, track: Track) -> Points:
    """The middle of the ink falls short of a sharp peak.

    Its tip does not, but may be a mitre that overshoots.
    """
    y, error = points.y.copy(), points.error.copy()
    for index in range(1, len(y) - 1):
        near = np.abs(track.x - places[index]) <= 2
        highest, lowest = near[track.top.argmin()], near[track.bottom.argmax()]
        turning = (points.y[index] - points.y[index - 1]) * (points.y[index] - points.y[index + 1]) > 0
        if highest or lowest or (near.any() and turning):
            peak = highest or (not lowest and points.y[index] < points.y[index - 1])
            half = track.width / 2
            tip = track.top[near].min() + half if peak else track.bottom[near].max() - half
            y[index], error[index] = tip, min(np.hypot(0.6, (tip - y[index]) / 2), 1 + track.width)
    return Points(y, error)


def _doubted_where_unseen(
    places: Floats, points: Points, own: Track, continued: Track, size: float
) -> Points:
    unseen = np.abs(places[:, None] - own.x).min(axis=1) > 4 + 2 * own.width
    beyond = np.maximum(continued.x[0] - places, places - continued.x[-1]).clip(0)
    return Points(points.y, np.hypot(points.error, unseen * (0.5 + size / 3) + 0.25 * beyond))
