"""From the ink of the series to their points, at places that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...axes import Ruler
from ...masks import Floats, Mask
from .covers import continued
from .markers import Dots, marked_share, swellings
from .places import sampled_places
from .polyline import STRAIGHT, Heights, fit, fit_curve, misfit, sample
from .spacing import spacing_of
from .strands import Strand
from .tracks import Track

CourseStyle = Literal["line", "marked", "dots"]


@dataclass(frozen=True)
class Course:
    style: CourseStyle
    places: Floats
    points: list[Heights]
    whole: list[float]
    size: float
    """Of a marker, or the width of the stroke."""
    curved: bool = False
    sampled: bool = False
    """Whether the places are merely close enough to show the shape, and are not the data's own."""


def course_of_lines(strands: Sequence[Strand], labels: Floats, ruler: Ruler | None, hidden: Mask) -> Course:
    """`labels` are the places that the x axis names."""
    tracks = [strand.track for strand in strands]
    width = float(np.median([track.width for track in tracks]))
    dots = [swellings(strand.mask, strand.track) for strand in strands]
    size = float(np.median([each.size for each in dots if len(each.x)] or [width]))
    start, end, places, marked, labelled = spacing_of(tracks, dots, size, labels, ruler, hidden)
    may_be_smoothed = not marked and (places is None or len(places) > len(labels))
    if labelled is not None and may_be_smoothed and (smoothed := _smoothed(tracks, dots, labelled)):
        return smoothed
    size = size if marked or (places is not None and len(places) == len(labels)) else width
    sampled = places is None
    if places is None:
        places = sampled_places(labels, ruler, start, end)

    points, whole = [], []
    for strand, own in zip(strands, dots, strict=True):
        track, sure = continued(strand.track, tracks, places, size, hidden)
        found = sample(track, places) if sampled else fit(track, places, blunt=size / 2 + 0.5)
        found = _at_markers(places, found, own) if marked else found
        found = _doubted_where_steep(places, found, track) if sampled else found
        points.append(_where_seen(places, found, strand.track, track, size, hidden))
        whole.append(sure * strand.followed)
    for line in points:  # Lines that touch take each other's edges and colours.
        near = [np.abs(other.y - line.y) < width + 1.5 for other in points if other is not line]
        line.error[:] = np.hypot(line.error, 0.7 * np.minimum(np.sum(near, axis=0), 2))
    if not (sampled or marked):
        pairs = zip(strands, points, strict=True)
        marked = bool(np.mean([marked_share(s.mask, places, p.y, s.track.width) for s, p in pairs]) > 0.5)
    curved = sampled or max(misfit(track, places) for track in tracks) > STRAIGHT
    return Course("marked" if marked else "line", places, points, whole, size, curved, sampled)


def _smoothed(tracks: Sequence[Track], dots: Sequence[Dots], places: Floats) -> Course | None:
    """Curves through a point at each label, as a spreadsheet draws them."""
    short = any(max(track.x[0] - places[0], places[-1] - track.x[-1]) > 10 for track in tracks)
    if len(places) < 4 or short or any(_has_corners(track, places) for track in tracks):
        return None
    points = [each for track in tracks if (each := fit_curve(track, places))]
    if len(points) < len(tracks):
        return None
    marked = sum(len(each.x) for each in dots) > 0.5 * len(places) * len(tracks)
    width = max(track.width for track in tracks)
    return Course("marked" if marked else "line", places, points, [1] * len(points), width, curved=True)


def _has_corners(track: Track, places: Floats) -> bool:
    """Whether it runs straight to a point half way between each two places, and on from there."""
    halved, thirded = (np.linspace(places[0], places[-1], parts * (len(places) - 1) + 1) for parts in (2, 3))
    return 1.3 * misfit(track, halved) < misfit(track, thirded)


def _at_markers(places: Floats, points: Heights, dots: Dots) -> Heights:
    """A marker settles its point if the line is curved, or there is little of it between markers.

    The middle of a triangle, or of a cross on a corner, is not quite the point, so a good fit counts too.
    """
    if not len(dots.x):
        return points
    nearest = np.abs(places[:, None] - dots.x).argmin(axis=1)
    seen = (np.abs(dots.x[nearest] - places) < 2) & (points.error > 0.7)
    apart, say = points.y - dots.y[nearest], 1 / (1 + points.error**2)
    error = np.hypot(0.7, np.abs(apart).clip(max=dots.size) / (1 + (points.error / 4) ** 2))
    return Heights(
        np.where(seen, dots.y[nearest] + say * apart, points.y), np.where(seen, error, points.error)
    )


def _doubted_where_steep(places: Floats, points: Heights, track: Track) -> Heights:
    """A sample may be a pixel or two from the point that it is named after."""
    near = np.abs(places[:, None] - track.x) < 6
    return Heights(points.y, np.hypot(points.error, 1.2 * (near * np.abs(track.slope)).max(axis=1)))


def _where_seen(
    places: Floats, points: Heights, own: Track, track: Track, size: float, hidden: Mask
) -> Heights:
    """There is no point before a line starts, after it ends or in a gap. One that is covered is less sure."""
    reach = 4 + 2 * own.width
    unseen = np.abs(places[:, None] - own.x).min(axis=1) > reach
    away = np.abs(places[:, None] - track.x).min(axis=1)
    beyond = np.maximum(track.x[0] - places, places - track.x[-1]).clip(0)
    rows, columns = (
        each.astype(int).clip(0, most - 1)
        for each, most in zip((points.y, places), hidden.shape, strict=True)
    )
    # A dashed line may stop short of its last point.
    step = np.diff(places).min()
    absent = (beyond > min(0.5 * step, 30)) & (beyond > 2) | (away > 3 * reach) & ~hidden[rows, columns]
    error = np.hypot(points.error, unseen * (0.5 + size / 3) + 0.25 * beyond)
    return Heights(np.where(absent, np.nan, points.y), error)
