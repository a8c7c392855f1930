"""Ties what is written on and around a pie to its slices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...masks import Floats
from ...ocr.text import Text, joined, paragraphs
from ...pairing import pair_up
from ...patches import difference
from .disc import Disc
from .leaders import Leader
from .slices import Slice
from .wording import is_figures, is_percentage, split

_ALONE = 9.0
"""The cost above which a text is taken to be about something else."""
_LEADER = re.compile(r"^[-–—−_~/\\|`·• ]+|(?<![^\W\d])/ *$|/?[-–—−_~\\|`·• ][-–—−_~/\\|`·• ]*$")
"""A slash straight after a word is where its line was broken."""


class SliceTie(NamedTuple):
    text: Text
    confidence: float


@dataclass(frozen=True)
class Labeller:
    disc: Disc
    slices: Sequence[Slice]
    leaders: Sequence[Leader]
    exploded: bool

    def blocks(self, lines: Sequence[Text]) -> list[Text]:
        """Joins wrapped lines, except where that would take a label from another slice."""
        lines = _in_lines(lines)
        outer = [line for line in lines if self.is_outside(line)]
        blocks = paragraphs(outer) + paragraphs([line for line in lines if not self.is_outside(line)])
        settled: list[Text] = []
        while blocks:
            block = blocks.pop()
            others = settled + blocks
            parts = block.lines
            halves = [[joined(parts[:at]), joined(parts[at:])] for at in range(1, len(parts))]
            best = min(halves, key=lambda two: self._cost(others + two), default=None)
            if best and self._cost(others + best) < self._cost([*others, block]) - 2:
                blocks += best
            else:
                settled.append(block)
        return settled

    def tie(self, texts: Sequence[Text]) -> list[SliceTie | None]:
        """A text for each slice. A title or a note is told from the labels by its size and distance too."""
        costs = self._costs(texts)
        sizes = np.log([text.size for text in texts])
        if taken := [pair.partner for pair in pair_up(costs, _ALONE) if pair]:
            costs = costs + _misfit(np.maximum(np.abs(sizes - np.median(sizes[taken])) - 0.12, 0) / 0.07)
            gaps = np.array([self._gap(text) for text in texts])
            if not self.leaders and np.median(gaps[taken]) > 1:
                costs += _misfit(np.maximum(gaps - np.median(gaps[taken]) - 0.1, 0) / 0.06)
        return [pair and SliceTie(texts[pair.partner], pair.confidence) for pair in pair_up(costs, _ALONE)]

    def is_outside(self, text: Text) -> bool:
        return bool(self.disc.reach((text.x, text.y)) > 1)

    def is_spare(self, text: Text, taken: Sequence[SliceTie | None]) -> bool:
        """Whether it looks like the labels that were taken, and stands as near the rim, or is led to."""
        labels = [tie.text for tie in taken if tie]
        if not labels or text.confidence < 0.5 or not self.is_outside(text) or text in labels:
            return False
        if any(text.box.distance_to(each.end) < text.size for each in self.leaders):
            return True
        alike = abs(np.log(text.size / np.median([label.size for label in labels]))) < 0.2
        return bool(alike and self._gap(text) < max(map(self._gap, labels)) + 0.04)

    def _gap(self, text: Text) -> float:
        """The reach of its nearest point."""
        return float(self.disc.reach(np.clip(self.disc.centre, text.box[:2], text.box[2:])))

    def _cost(self, blocks: Sequence[Text]) -> float:
        """Roughly, of the best pairing. Names and lone numbers do not compete for a slice."""
        total = 0.0
        for figures in (False, True):
            costs = self._costs([block for block in blocks if is_figures(block) == figures]) - _ALONE
            while costs.size and costs.min() < 0:
                row, column = np.unravel_index(costs.argmin(), costs.shape)
                total += costs[row, column] * (0.1 if figures else 1)
                costs[row], costs[:, column] = 0, 0
        # A percentage ends a label, so a block with one in its midst is several.
        run_on = sum(max(sum("%" in line.text for line in block.lines) - 1, 0) for block in blocks)
        return total + _ALONE * run_on

    def _costs(self, texts: Sequence[Text]) -> Floats:
        """By slice and text."""
        return np.array([self._costs_of(text) for text in texts]).reshape(len(texts), len(self.slices)).T

    def _costs_of(self, text: Text) -> Floats:
        disc = self.disc
        middles, spans = np.array([(each.middle, each.span) for each in self.slices]).T
        height = max(line.height for line in text.lines)
        reach, bearing = float(disc.reach((text.x, text.y))), float(disc.angle((text.x, text.y)))

        def off(angle: float) -> Floats:
            return np.asarray(np.abs((middles - angle + 180) % 360 - 180))

        def placed(angle: float, spread: float) -> Floats:
            """For a point that is meant to lie within its slice, and most often in the middle."""
            beyond = np.maximum(off(angle) - spans / 2, 0)
            return np.asarray(_misfit(beyond / spread) + np.minimum(_misfit(off(angle) / spread), 2.5))

        led = [each for each in self.leaders if text.box.distance_to(each.end) < 1.2 * height + 2]
        if reach < max(disc.hole - 0.05, 0.15):
            costs = np.full(len(middles), np.inf)  # The middle of a doughnut is about the whole.
        elif reach < 1:
            costs = placed(bearing, np.degrees(0.4 * height / (reach * disc.radius)))
        elif led:
            ways = [np.hypot(text.box.distance_to(each.end), (each.end[1] - text.y) / 2) for each in led]
            costs = placed(led[int(np.argmin(ways))].angle, 0.8) - 1
        else:
            reaches = np.linspace(1, 1.9, 46)
            points = disc.point(middles[:, None], reaches)
            misses = text.box.grown(-0.3 * height).distance_to(points)
            far = np.maximum(reaches - (1.4 if self.exploded else 1.25), 0) / 0.12
            # It is set by its middle or by one end. A long title lies across many a slice's way.
            anchors = np.array([(x, text.y) for x in (text.box.left, text.x, text.box.right)])
            aside = np.linalg.norm(points[:, :, None] - anchors, axis=-1).min(axis=2) / (text.height + height)
            costs = _misfit(misses / (0.45 * height + 0.01 * disc.radius)) + _misfit(aside) + far**2
            # Some tools push a label along the rim, to where there is room.
            pushed = 5.5 + placed(bearing, 4) / 2.5 + (max(self._gap(text) - 1.25, 0) / 0.12) ** 2
            costs = np.minimum(costs.min(axis=1), pushed)

        number = split(text.text).number
        if number and is_percentage(number):
            shares, errors = 100 * np.array([each.share for each in self.slices]).T
            excess = np.maximum(np.abs(shares - number.value) - number.step / 2, 0) / (errors + 0.1)
            costs = costs + np.minimum(_misfit(excess / 2), 5) - 2
        return np.asarray(costs)


def _misfit(deviations: Floats) -> Floats:
    """The negative log likelihood of a Student's t, whose long tails forgive a tool's odd habits."""
    return np.asarray(3.5 * np.log1p(deviations**2 / 6))


def _in_lines(texts: Sequence[Text]) -> list[Text]:
    """Joins words that were read apart, and takes off a leader that was read as a dash."""
    lines: list[Text] = []
    for text in sorted(texts, key=lambda text: text.box.left):
        before = next((line for line in lines if _runs_on(line, text)), None)
        if before:
            lines.remove(before)
            text = joined([before, text])
        lines.append(text)
    bare = [replace(line, text=_LEADER.sub("", line.text)) for line in lines]
    return [line for line in bare if any(map(str.isalnum, line.text))]


def _runs_on(first: Text, second: Text) -> bool:
    level = first.angle == second.angle == 0 and abs(first.y - second.y) < 0.3 * first.size
    spaced = -2 < second.box.left - first.box.right < 0.9 * first.size
    return level and spaced and "%" not in first.text and bool(difference(first.ground, second.ground) < 20)
