"""The runs of one colour along a bar: one, or one for each series of a stack."""

from typing import NamedTuple

import numpy as np

from ...masks import Floats, Mask, opened
from ...ocr.networks import Pixels
from ...patches import FAINT, difference, median_colour
from .view import BarView

_SOFT = 8


class Run(NamedTuple):
    start: int
    stop: int
    """In rows from the baseline."""
    colour: Floats


def find_runs(view: BarView, base: int, sign: int, places: tuple[int, int], known: int) -> list[Run]:
    """Lines and text across the bar are passed over. It ends at the ground, but not before `known` rows."""
    surface, (left, right) = view.surface, places
    inset = min((right - left) // 6, 3)
    columns = np.linspace(left + inset, right - 1 - inset, 9).round().astype(int)
    lane = view.outwards(base, sign)[:, columns]
    profile = median_colour(lane.swapaxes(0, 1), view.lettered(base, sign)[:, columns].T)
    written = _written(view, base, sign, places, len(profile))
    even = _evenness(profile, surface.noisy)
    ends = np.flatnonzero(np.diff(even, prepend=False, append=False)).reshape(-1, 2) + np.array([0, 1])

    fills = np.array([*view.fills, *surface.fills])
    runs: list[Run] = []
    for start, stop in ends.tolist():
        reached = runs[-1].stop if runs else 0
        colour, middle = profile[(start + stop) // 2], base + sign * (start + stop) // 2
        if start > known and (~written[reached:start]).sum() > (4 if surface.noisy else 2) * surface.stroke:
            break
        if start >= known - 1 and stop - start >= surface.stroke - 1 and surface.is_ground(colour):
            break
        # A thin run counts if a series has its colour, unless that is black, as an outline is.
        listed = len(fills) > 1 and colour.max() > 70 and difference(fills, colour).min() <= surface.alike
        thin = stop - start < (2 if listed else surface.stroke)
        if start >= known and thin:
            continue
        tinted = surface.noisy and runs and stop - start <= _SOFT and difference(colour, runs[-1].colour) < 40
        if _is_interruption(view, runs, colour, right - left):
            runs.pop()
            runs[-1] = runs[-1]._replace(stop=stop)
        elif runs and _is_same(view, runs[-1], profile, start, colour):
            longer = stop - start > runs[-1].stop - runs[-1].start
            runs[-1] = Run(runs[-1].start, stop, colour if longer else runs[-1].colour)
        elif stop - start < 3 * surface.stroke and _apart(view, middle, places, colour).max() < 15:
            continue  # A thick line, which goes on at both sides.
        elif (
            surface.noisy and len(runs) == 1 and reached <= _SOFT and difference(colour, runs[0].colour) < 40
        ):
            runs[0] = Run(runs[0].start, stop, colour)  # The tile at its foot is tinted by the axis.
        elif tinted and not listed:
            runs[-1] = runs[-1]._replace(stop=stop)  # The tile at an edge is tinted by what is beyond it.
        elif thin or (not listed and stop - start < 3 * surface.stroke and written[start:stop].all()):
            continue
        elif stop <= known + surface.stroke or _stands_out(view, middle, places, colour):
            ripple = surface.is_ground(colour) or (surface.noisy and surface.contrast(colour) < FAINT)
            if not ripple or stop - start > 3 * surface.stroke:
                runs.append(Run(start, stop, colour))
        else:
            break
    return _with_broken_parts(view, lane, written, runs)


def _with_broken_parts(view: BarView, lane: Pixels, written: Mask, runs: list[Run]) -> list[Run]:
    """Dense hatches leave no even run, but the colour that the legend gives their part shows between them."""
    whole: list[Run] = []
    for run in runs:
        start, stroke = whole[-1].stop if whole else 0, view.surface.stroke
        others = [
            fill
            for fill in view.fills
            if all(difference(fill, each.colour) > 2 * view.surface.alike for each in (run, *whole[-1:]))
        ]
        if others and (~written[start : run.start]).sum() > 2 * stroke:
            shares = (difference(lane[start : run.start, :, None], others) < 25).mean(axis=(0, 1))
            if shares.max() > 0.15:
                whole.append(Run(start + stroke // 2, run.start - stroke // 2, others[int(shares.argmax())]))
        whole.append(run)
    return whole


def _is_interruption(view: BarView, runs: list[Run], colour: Floats, width: int) -> bool:
    """Whether the last run is a number that was not read, after which the colour before it goes on."""
    if len(runs) < 2 or runs[-1].stop - runs[-1].start > width:
        return False
    return bool(
        difference(runs[-2].colour, colour) <= view.surface.alike < difference(runs[-1].colour, colour)
    )


def _evenness(profile: Floats, noisy: bool) -> Mask:
    """Whether each row is of one fill with the next."""
    steps = difference(profile[1:], profile[:-1])
    if len(steps) < _SOFT:
        return np.asarray(steps <= 3)
    if not noisy:
        # A short bar may fade steeply, but it does so row after row.
        fading = opened(((steps > 0) & (steps <= 10))[:, None], _SOFT + 1, 1)[:, 0]
        return np.asarray((steps <= 3) | fading)
    # Compression spreads an edge between two hues of one brightness over a tile.
    even = steps <= 8
    smooth = np.convolve(even, np.ones(_SOFT), "valid") == _SOFT
    even[np.flatnonzero(smooth & (difference(profile[_SOFT:], profile[:-_SOFT]) > 28)) + _SOFT // 2] = False
    return np.asarray(even)


def _is_same(view: BarView, run: Run, profile: Floats, start: int, colour: Floats) -> bool:
    """A gradient changes along the bar, and not at the line that cuts it."""
    last = profile[max(run.start, run.stop - 2 - _SOFT * view.surface.noisy)]  # Clear of the blurred edge.
    step = difference([last, run.colour], [profile[start + 1], colour]).min()
    slope = difference(profile[run.start], profile[run.stop - 1]) / max(run.stop - run.start, 4)
    step -= 1.5 * slope * (start - run.stop + 3) * (not view.surface.noisy)
    return bool(step <= min(view.surface.alike, float(view.surface.contrast(run.colour)) / 2))


def _stands_out(view: BarView, level: int, places: tuple[int, int], colour: Floats) -> bool:
    """Whether a colour is a mark's, and stops at a side of the bar, as a panel or a legend would not."""
    return bool(view.surface.contrast(colour) > 15 and _apart(view, level, places, colour).max() > 15)


def _apart(view: BarView, level: int, places: tuple[int, int], colour: Floats) -> Floats:
    """How far from a colour the page is, on either side of the bar."""
    beside = np.clip((places[0] - 2, places[1] + 1), 0, view.pixels.shape[1] - 1)
    return difference(view.pixels[min(level, len(view.pixels) - 1), beside], colour)


def _written(view: BarView, base: int, sign: int, places: tuple[int, int], length: int) -> Mask:
    """The rows in which text covers much of the bar's width."""
    written = np.zeros(length, bool)
    for box in view.texts:
        first, last = view.places(box)
        if min(last, places[1]) - max(first, places[0]) > 0.3 * (places[1] - places[0]):
            start, stop = sorted(round(sign * (level - base)) for level in view.levels(box))
            written[max(start - 2, 0) : max(stop + 2, 0)] = True
    return written
