"""Chooses the places of the points: by the markers, else by the labels, else by the bends."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...axes import Ruler
from ...masks import Floats, Mask
from .markers import Dots, shared_places
from .places import ends_of, even_places, evened, labelled_places, straight_between, unit_places
from .polyline import STRAIGHT, misfit
from .tracks import Track

_COVERED = 30
"""So much of a line may be hidden by a printed value."""


class PointSpacing(NamedTuple):
    start: float
    end: float
    places: Floats | None
    """None unless the lines run straight between them, or have markers there."""
    marked: bool
    labelled: Floats | None
    """A place for each label, if the data may have no others."""


def spacing_of(
    tracks: Sequence[Track],
    dots: Sequence[Dots],
    size: float,
    labels: Floats,
    ruler: Ruler | None,
    hidden: Mask,
) -> PointSpacing:
    """`size` is a marker's, or the width of the stroke."""
    first, last = ends_of(tracks)
    width = float(np.median([track.width for track in tracks]))
    x = shared_places(dots)[0]
    under = [
        None if (np.abs(x - edge) < 1.5 * size).any() else _beneath_text(edge, way, tracks, labels, hidden)
        for edge, way in ((first, -1), (last, 1))
    ]
    marked = _marked_places(dots, tracks, ruler, under[0] or first + size / 2, under[1] or last - size / 2)
    marked = None if marked is None else _with_covered(marked, tracks, labels)
    x = x if marked is None else marked
    if len(x) > 1 and max(x[0] - first, last - x[-1]) < 1.5 * size:
        start, end = float(x[0]), float(x[-1])
    else:
        start, end = under[0] or first + 0.3 * width, under[1] or last - 0.3 * width

    # Where only labels can name a point, nothing is lost if the lines run straight from one to the next.
    labelled = labelled_places(labels, start, end)
    if ruler and labelled is not None and len(labels) > 2 and labelled[1] - labelled[0] > 1.5 * ruler.pitch:
        labelled = None
    plainly_marked = marked is not None and len(marked) >= len(labels) and np.ptp(np.diff(marked)) < 0.5
    places = None if labelled is None or plainly_marked else straight_between(tracks, labelled)
    if places is None:
        places = straight_places(tracks, labels, ruler, start, end) if marked is None else marked
    return PointSpacing(start, end, places, marked is not None, labelled)


def straight_places(
    tracks: Sequence[Track], labels: Floats, ruler: Ruler | None, start: float, end: float
) -> Floats | None:
    """The places between which the lines run straight, if there are such."""
    if ruler and (places := unit_places(tracks, ruler, start, end)) is not None:
        return places
    places = even_places(tracks, labels, start, end)
    if places is None or not (ruler and ruler.in_years):
        return places
    a_year = ruler.pitch / (places[1] - places[0])
    usual = np.array([2, 4, 12, 1 / max(round(1 / a_year), 1)])
    return places if np.abs(a_year / usual - 1).min() < 0.02 else None


def _beneath_text(
    edge: float, way: int, tracks: Sequence[Track], labels: Floats, hidden: Mask
) -> float | None:
    """The label that a line goes on to, if it vanishes under its printed value."""
    end = -(way > 0)
    track, ahead = max(tracks, key=lambda track: way * track.x[end]), (labels - edge) * way
    slope = np.median(track.slope[np.abs(track.x - track.x[end]) < 15])
    for label in (
        [] if (np.abs(ahead) < 2).any() else labels[(ahead > 0) & (ahead < _COVERED)][::way].tolist()
    ):
        x = np.linspace(edge + way, label, 6).clip(0, hidden.shape[1] - 1)
        y = (track.y[end] + slope * (x - edge)).clip(0, len(hidden) - 1)
        if hidden[y.astype(int), x.astype(int)].mean() > 0.6:
            return float(label)
    return None


def _with_covered(places: Floats, tracks: Sequence[Track], labels: Floats) -> Floats:
    """With the labels at which a line is out of sight, as under a printed value: a marker may be there."""
    inner = labels[(labels > places[0]) & (labels < places[-1])]
    free = np.abs(inner[:, None] - places).min(axis=1) > _COVERED / 3
    seen = np.any([np.abs(inner[:, None] - track.x).min(axis=1) < 4 for track in tracks], axis=0)
    return np.union1d(places, inner[free & ~seen])


def _marked_places(
    dots: Sequence[Dots], tracks: Sequence[Track], ruler: Ruler | None, start: float, end: float
) -> Floats | None:
    x, weights = shared_places(dots)
    if len(x) < 2 or x[-1] - x[0] < 0.6 * (end - start):
        return None
    places = evened(x, weights, start, end)
    # One series may have a false marker, but several do not have it at one place.
    if places is not None and weights[np.abs(x[:, None] - places).min(axis=1) > 4].max(initial=0) < max(
        2, len(dots)
    ):
        bare = (np.abs(places[:, None] - x).min(axis=1) > 3) & _is_bare(tracks, places)
        return places[~bare] if ruler and min(each.size for each in dots) > 6 else places
    x = np.array([start] * bool(x[0] - start > 3) + x.tolist() + [end] * bool(end - x[-1] > 3))
    if ruler and ruler.is_counted and ruler.pitch > 3 and len(units := ruler.between(x[0], x[-1], 1)):
        # Markers that overlap are hard to count, but where they stand close, each unit has one.
        nearest = np.abs(x[:, None] - units).argmin(axis=1)
        if np.mean(np.abs(units[nearest] - x) < min(2.5, 0.3 * ruler.pitch)) > 0.85:
            ticks = np.array([tick.place for tick in ruler.scale.ticks])
            covered = (np.abs(units[:, None] - ticks).min(axis=1) < 1) & ~_is_bare(tracks, units)
            x = _with_corners(units[np.union1d(nearest, np.flatnonzero(covered))], units, tracks)
    return x if np.median([misfit(track, x) for track in tracks]) < STRAIGHT else None


def _with_corners(places: Floats, units: Floats, tracks: Sequence[Track]) -> Floats:
    """With the units at which a line turns, though no marker was made out there."""

    def worst(places: Floats) -> float:
        return max(misfit(track, places) for track in tracks)

    while (least := worst(places)) > 0.2 and 0 < len(spare := np.setdiff1d(units, places)) < 60:
        best = min((np.sort(np.append(places, unit)) for unit in spare), key=worst)
        if worst(best) > 0.75 * least:
            break
        places = best
    return places


def _is_bare(tracks: Sequence[Track], places: Floats) -> Mask:
    """Where every line is seen to pass with no marker, as in a year that had no survey."""
    bare = np.ones(len(places), bool)
    for track in tracks:
        plain = track.clear & ((track.bottom - track.top) / np.hypot(1, track.slope) < track.width + 1.5)
        bare &= (np.abs(places[:, None] - track.x[plain]) < 3).sum(axis=1) > 4
    return bare
