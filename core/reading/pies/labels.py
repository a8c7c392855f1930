"""Ties what is written on and around a pie to its slices."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..numbers import parse_number
from ..pairing import pair_up
from ..patches import Floats
from ..table import Number
from ..text import Text, joined, paragraphs
from .disc import Disc
from .leaders import Leader, distance_to
from .slices import Slice

_ALONE = 9.0
"""The cost above which a text is taken to be about something else."""
_FIGURE = r"[$€£]?\d(?:[\d.,]|(?<=\d) (?=\d{3}\b))*(?<![.,]) ?(?:%|[kKMB]\b|bn\b)?"
_TRAILING = re.compile(
    rf"(?P<name>.*?\S)(?:[:;,]? ?\((?P<within>{_FIGURE})\)|(?:[:;,=]| [-–—:=])? (?P<after>{_FIGURE}))"
)
_JOINED = re.compile(r"(?P<name>.*[^\W\d])[:;,]?(?P<after>\d[\d.,]* ?%)")
_LEADING = re.compile(r"(?P<before>\d[\d.,]* ?%)[:;,]?(?: [-–—])? (?P<name>.+)")


class Wording(NamedTuple):
    name: str
    number: Number | None


class Tie(NamedTuple):
    text: Text
    confidence: float


def split(text: str, confidence: float = 1.0) -> Wording:
    """ "Asia 24%", "Asia (24%)" or "24% Asia" in its parts. Whether a bare number is part of the name is left open."""
    if number := parse_number(text, confidence):
        return Wording("", number)
    for pattern in (_TRAILING, _JOINED, _LEADING):
        if match := pattern.fullmatch(text):
            parts = match.groupdict()
            name = parts.pop("name")
            if number := parse_number(next(filter(None, parts.values())), confidence):
                return Wording(name.rstrip(":;, "), number)
    return Wording(text, None)


def is_percentage(number: Number | None) -> bool:
    return number is not None and number.text.rstrip(")* ").endswith("%")


def is_figures(text: Text) -> bool:
    """Whether it has nothing but one or two numbers."""
    name, number = split(text.text)
    return number is not None and (not name or (is_percentage(number) and parse_number(name) is not None))


@dataclass(frozen=True)
class Labeller:
    disc: Disc
    slices: Sequence[Slice]
    leaders: Sequence[Leader]
    exploded: bool

    def blocks(self, lines: Sequence[Text]) -> list[Text]:
        """Joins wrapped lines, except where that would leave a slice without the label that is meant for it."""
        outside = [bool(self.disc.reach((line.x, line.y)) > 1) for line in lines]
        blocks = [
            block
            for side in (True, False)
            for block in paragraphs([line for line, out in zip(lines, outside, strict=True) if out == side])
        ]
        settled: list[Text] = []
        while blocks:
            block = blocks.pop()
            others = settled + blocks
            halves = [
                [joined(block.lines[:at]), joined(block.lines[at:])] for at in range(1, len(block.lines))
            ]
            best = min(halves, key=lambda two: self._cost(others + two), default=None)
            if best and self._cost(others + best) < self._cost([*others, block]) - 2:
                blocks += best
            else:
                settled.append(block)
        return settled

    def tie(self, texts: Sequence[Text]) -> list[Tie | None]:
        """One of the texts for each slice."""
        pairs = pair_up(self._costs(texts), _ALONE)
        return [pair and Tie(texts[pair.partner], pair.confidence) for pair in pairs]

    def is_beside(self, text: Text) -> bool:
        """Whether it stands as close to the rim as labels do, or is led to."""
        gap = self.disc.reach(np.clip(self.disc.centre, text.box[:2], text.box[2:]))
        led = any(distance_to(text.box, each.end) < text.lines[0].height for each in self.leaders)
        return bool(
            text.confidence > 0.6 and (led or (0.9 < gap < 1.2 and text.box.bottom > self.disc.box.top))
        )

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
        reach = float(disc.reach((text.x, text.y)))

        def off(angle: float) -> Floats:
            return np.asarray(np.abs((middles - angle + 180) % 360 - 180))

        def placed(angle: float, spread: float) -> Floats:
            """For a point that is meant to lie within its slice, and most often in the middle."""
            beyond = np.maximum(off(angle) - spans / 2, 0)
            return np.asarray(_misfit(beyond / spread) + np.minimum(_misfit(off(angle) / spread), 2.5))

        led = [each for each in self.leaders if distance_to(text.box, each.end) < 1.2 * height + 2]
        if reach < max(disc.hole - 0.05, 0.15):
            costs = np.full(len(middles), np.inf)  # The middle of a doughnut is about the whole.
        elif reach < 1:
            costs = placed(
                float(disc.angle((text.x, text.y))), np.degrees(0.4 * height / (reach * disc.radius))
            )
        elif led:
            leader = min(
                led, key=lambda each: np.hypot(distance_to(text.box, each.end), (each.end[1] - text.y) / 2)
            )
            costs = placed(leader.angle, 0.8) - 1
        else:
            reaches = np.linspace(1, 1.9, 46)
            misses = distance_to(text.box.grown(-0.3 * height), disc.point(middles[:, None], reaches))
            far = np.maximum(reaches - (1.4 if self.exploded else 1.25), 0) / 0.12
            costs = (_misfit(misses / (0.45 * height + 0.01 * disc.radius)) + far**2).min(axis=1)
            # Some tools push a label along the rim, to where there is room.
            gap = float(disc.reach(np.clip(disc.centre, text.box[:2], text.box[2:])))
            pushed = (
                4.5 + placed(float(disc.angle((text.x, text.y))), 4) / 2.5 + (max(gap - 1.25, 0) / 0.12) ** 2
            )
            costs = np.minimum(costs, pushed)

        number = split(text.text).number
        if number and is_percentage(number):
            shares, errors = 100 * np.array([each.share for each in self.slices]).T
            excess = np.maximum(np.abs(shares - number.value) - number.step / 2, 0) / (errors + 0.1)
            costs = costs + np.minimum(_misfit(excess / 2), 5) - 2
        return np.asarray(costs)


def _misfit(deviations: Floats) -> Floats:
    """The negative log likelihood of a Student's t, whose long tails forgive a tool's odd habits."""
    return np.asarray(3.5 * np.log1p(deviations**2 / 6))
