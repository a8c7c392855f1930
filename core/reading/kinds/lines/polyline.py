"""Fits straight stretches between given places to a track.

Every column between two points tells of both, so a point is found to a fraction of a pixel, even where it
lies in the gap between dashes or under another line.
"""

from typing import NamedTuple

import numpy as np

from ...masks import Floats
from .tracks import Track

STRAIGHT = 0.9
"""The greatest misfit of a line that runs straight from point to point."""
_SCATTER = 0.45
"""Of a column's middle about the true line, square to it."""
_ALIKE = 4
"""So many neighbouring columns err together."""
_LEAST_ERROR = 0.3
_OUTLIER = 1.5


class Heights(NamedTuple):
    """A series' y at each place, in pixels, and NaN where it has none."""

    y: Floats
    error: Floats


def misfit(track: Track, places: Floats) -> float:
    """The mean squared distance from the best such line, with outliers counted as near misses."""
    weights = _trust(track) / (1 + track.slope**2)
    y = _solved(*_equations(track, places, weights, stiffness=1e-4))
    squares = np.minimum(_distances(track, places, y) ** 2, (2 * _OUTLIER) ** 2)
    freedom = max(1 - len(places) * track.span / (places[-1] - places[0]) / len(track.x), 0.3)
    return float(np.average(squares, weights=_trust(track)) / freedom)


def fit(track: Track, places: Floats, blunt: float) -> Heights:
    """Within `blunt` pixels of a point, a corner or a marker draws the middle of the ink off the line."""
    from_point = np.abs(track.x[:, None] - places).min(axis=1)
    trust = _trust(track) * np.where(from_point < blunt, 0.08, 1)
    y = _solved(*_equations(track, places, trust / (1 + track.slope**2), stiffness=1e-4))
    for _ in range(3):
        distances = _distances(track, places, y)
        weights = trust / _stretch(track, places, y) ** 2 / (1 + (distances / _OUTLIER) ** 2) ** 2
        # What is not seen is expected to bend as much as the rest does.
        bend = np.sqrt(np.mean(np.diff(y, 2) ** 2)) + 4 if len(y) > 2 else 4
        matrix, sums = _equations(track, places, weights, stiffness=_ALIKE * (_SCATTER / bend) ** 2)
        y = _solved(matrix, sums)
    variance = np.diag(np.linalg.inv(matrix)) * _ALIKE * _SCATTER**2
    # Where the track is not straight, as a smoothed curve is not, the fit is as far off as the track nearby.
    nearest = np.abs(track.x[:, None] - places).argmin(axis=1)
    off = (np.minimum(np.abs(distances), 8) * _stretch(track, places, y).clip(max=2)) ** 2
    local = np.bincount(nearest, trust * off, len(places)) / (np.bincount(nearest, trust, len(places)) + 1)
    return Heights(y, np.sqrt(_LEAST_ERROR**2 + variance + local))


def sample(track: Track, places: Floats) -> Heights:
    """The height of the ink at each place. The places nearest to its highest and lowest tips take those."""
    half = track.width / 2
    y = np.interp(places, track.x, track.y)
    # Where the line is jagged, a column holds many of its points.
    error = np.hypot(0.5, np.interp(places, track.x, (track.bottom - track.top) / 2 - half).clip(0) / 2)
    for tips, way in ((track.top + half, -1), (track.bottom - half, 1)):
        column = int((way * tips).argmax())
        nearest = np.abs(places - track.x[column]).argmin()
        if way * (tips[column] - y[nearest]) > 0:  # A tip may be a mitre that overshoots.
            error[nearest] = min(np.hypot(0.6, (tips[column] - y[nearest]) / 2), 1 + track.width)
            y[nearest] = tips[column]
    return Heights(y, error)


def fit_curve(track: Track, places: Floats) -> Heights | None:
    """The points of a line that was smoothed: a cubic between each two. None if it is no such curve."""
    count = len(places)
    segment = (np.searchsorted(places, track.x) - 1).clip(0, count - 2)
    t = ((track.x - places[segment]) / np.diff(places)[segment]).clip(0, 1)
    basis, column = np.zeros((len(t), 3 * count - 2)), np.arange(len(t))
    for power, weight in enumerate(((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3)):
        basis[column, 3 * segment + power] = weight
    # Nearly free of cost, straightness settles the stretches that are hidden.
    bending = np.diff(np.eye(3 * count - 2), 2, axis=0)
    weighted = basis.T * _trust(track) / (1 + track.slope**2)
    inverse = np.linalg.inv(weighted @ basis + 1e-4 * bending.T @ bending + 1e-9 * np.eye(3 * count - 2))
    controls = inverse @ weighted @ track.y
    curve, y = basis @ controls, controls[::3]
    if np.percentile(np.abs(curve - track.y) / np.hypot(1, track.slope), 90) > 0.8:
        return None
    for way in (1, -1):  # A curve that peaks between two places may have a point there.
        away = np.abs(places - track.x[(way * curve).argmax()]).min() / np.diff(places).min()
        if (way * curve).max() - (way * y).max() > (1.5 if away < 0.15 else 0.3):
            return None
    return Heights(y, np.sqrt(0.5**2 + np.diag(inverse)[::3] * _ALIKE * _SCATTER**2))


def _solved(matrix: Floats, sums: Floats) -> Floats:
    return np.asarray(np.linalg.solve(matrix, sums), np.float64)


def _trust(track: Track) -> Floats:
    return np.where(track.clear, 1, 0.15)


def _stretch(track: Track, places: Floats, y: Floats) -> Floats:
    """How much longer an upright distance from the line is than the shortest."""
    segment = (np.searchsorted(places, track.x) - 1).clip(0, len(places) - 2)
    return np.asarray(np.hypot(1, np.diff(y) / np.diff(places))[segment])


def _distances(track: Track, places: Floats, y: Floats) -> Floats:
    return np.asarray((track.y - np.interp(track.x, places, y)) / _stretch(track, places, y))


def _equations(track: Track, places: Floats, weights: Floats, stiffness: float) -> tuple[Floats, Floats]:
    """Of least squares. Stiffness carries the line on where nothing is seen."""
    count = len(places)
    segment = (np.searchsorted(places, track.x) - 1).clip(0, count - 2)
    after = ((track.x - places[segment]) / np.diff(places)[segment]).clip(0, 1)
    before = 1 - after

    def summed(first: Floats, second: Floats) -> Floats:
        sums = np.bincount(segment, weights * first, count).astype(np.float64)
        return sums + np.bincount(segment + 1, weights * second, count)

    shared = np.bincount(segment, weights * before * after, count - 1) - stiffness
    own = summed(before**2, after**2) + 2 * stiffness + 1e-9
    own[[0, -1]] -= stiffness
    matrix = np.diag(own)
    matrix.flat[1 :: count + 1] = matrix.flat[count :: count + 1] = shared
    return matrix, summed(before * track.y, after * track.y)
