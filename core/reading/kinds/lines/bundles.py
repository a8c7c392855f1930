"""Tells apart lines of one colour: where they cross or break off, each goes on as straight as it can."""

from dataclasses import dataclass, replace

import numpy as np

from ...masks import Floats, Image, Mask
from ...pairing import pair_up
from .tracks import Indices, Runs, Track, track_of

_MOST_PIECES = 90
_LOOK_BACK = 14
"""The columns from which the direction of a piece's end is taken."""
_TURN = 0.1
"""In radians: how much a line usually turns while it is out of sight."""
_CORNER, _LOOSE_END = 6, 8
"""What a sharp turn costs, and what it costs to end a line. Both are negative log odds."""


@dataclass(frozen=True, eq=False)
class _Piece:
    runs: Indices
    before: list[int]
    after: list[int]
    """The pieces that it touches."""

    @property
    def is_shared(self) -> bool:
        return len(self.before) > 1 or len(self.after) > 1


def untangled(mask: Mask, strength: Image, covered: Mask, width: float) -> list[tuple[Track, float]]:
    """Each line, with the confidence that it was not changed for another on the way."""
    runs = Runs.of(mask)
    # A speck beside a line would fork it.
    pieces = runs.pieces()
    loose = (runs.touching(-1)[1] == 0) | (runs.touching(1)[1] == 0)
    runs = runs.only((np.bincount(pieces)[pieces] > 3) | (np.bincount(pieces, loose)[pieces] == 0))
    every = _pieces(runs)
    # Two lines that graze make a fork, but what goes on from it as thin as a stroke is one line.
    thin = [
        len(p.runs) > 12 * width and np.median((runs.bottom - runs.top)[p.runs]) < 1.3 * width for p in every
    ]
    own = [n for n, piece in enumerate(every) if thin[n] or (not piece.is_shared and len(piece.runs) > 2)]
    own = sorted(sorted(own, key=lambda n: -len(every[n].runs))[:_MOST_PIECES])
    if not own:
        return []
    onward = [_ways(every, own, start, 1) for start in own]
    joined = np.array([[other in ways for other in own] for ways in onward])
    pairs = pair_up(_costs(runs, [every[n] for n in own], joined, covered, width), _LOOSE_END)

    lines = []
    for at in set(range(len(own))) - {pair.partner for pair in pairs if pair}:
        back = _ways(every, own, own[at], -1)
        chain, shared, sure = [own[at]], _farthest(every, back, own), 1.0
        while pair := pairs[at]:
            shared += onward[at].get(own[pair.partner], [])
            at, sure = pair.partner, min(sure, pair.confidence)
            chain.append(own[at])
        shared += _farthest(every, onward[at], own)
        chosen = np.sort(np.concatenate([every[n].runs for n in chain + shared]))
        alone = runs.column[np.concatenate([every[n].runs for n in chain])]
        track = track_of(runs.only(chosen), strength, covered)
        lines.append((replace(track, clear=track.clear & np.isin(track.x.astype(int), alone)), sure))
    return sorted(lines, key=lambda line: float(line[0].y[-1]))


def _pieces(runs: Runs) -> list[_Piece]:
    firsts, numbers = np.unique(runs.pieces(), return_inverse=True)
    members = np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])
    (before, befores), (after, afters) = runs.touching(-1), runs.touching(1)
    return [
        _Piece(
            own,
            numbers[before[own[0]] :][: befores[own[0]]].tolist(),
            numbers[after[own[-1]] :][: afters[own[-1]]].tolist(),
        )
        for own in members[: len(firsts)]
    ]


def _ways(pieces: list[_Piece], own: list[int], start: int, way: int) -> dict[int, list[int]]:
    """The pieces that ink leads to without passing another of `own`, each with those on the way."""
    found: dict[int, list[int]] = {}
    queue: list[tuple[int, list[int]]] = [(start, [])]
    for at, path in queue:
        for step in pieces[at].after if way > 0 else pieces[at].before:
            if step not in found:
                found[step] = path
                queue += [] if step in own else [(step, [*path, step])]
    return found


def _farthest(pieces: list[_Piece], ways: dict[int, list[int]], own: list[int]) -> list[int]:
    """A line that runs into another, and does not come out again, stays with it."""
    paths = [[*path, step] for step, path in ways.items() if step not in own]
    return max(paths, key=lambda path: sum(len(pieces[n].runs) for n in path), default=[])


def _costs(runs: Runs, pieces: list[_Piece], joined: Mask, covered: Mask, width: float) -> Floats:
    """(earlier, later): of going on from the end of one piece to the start of another."""
    points = np.column_stack([runs.column + 0.5, (runs.top + runs.bottom) / 2])
    tails, heads = (
        [points[piece.runs[part]] for piece in pieces] for part in np.s_[-_LOOK_BACK:, :_LOOK_BACK]
    )

    def direction(part: Floats) -> float:
        return float(np.arctan(np.polyfit(part[:, 0], part[:, 1], 1)[0]))

    chord = (
        np.array([head.mean(axis=0) for head in heads]) - np.array([t.mean(axis=0) for t in tails])[:, None]
    )
    angle = np.arctan2(chord[..., 1], chord[..., 0])
    leeway = _TURN + 2 / np.array([len(piece.runs) for piece in pieces])
    turn = np.abs(angle - np.array([direction(tail) for tail in tails])[:, None]) / leeway[:, None]
    turn += np.abs(angle - [direction(head) for head in heads]) / leeway

    ends, starts = np.array([tail[-1] for tail in tails])[:, None], np.array([head[0] for head in heads])
    gap = starts - ends
    along = (ends + gap * np.linspace(0, 1, 16)[:, None, None, None]).astype(int)
    length = np.hypot(gap[..., 0], gap[..., 1])
    bare = (1 - covered[along[..., 1], along[..., 0]].mean(axis=0)) * length
    crossing = np.where(joined, 0, bare / (4 + 1.5 * width) + length / 60)
    forwards = (gap[..., 0] > -width) & (chord[..., 0] > 0) & ~np.eye(len(pieces), dtype=bool)
    return np.where(forwards, _CORNER * np.tanh(turn / _CORNER) + crossing, np.inf)
