"""The axes of varied bars and lines: one of values, and one of labelled places."""

import math
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.ticker import MaxNLocator

from ...geometry import Rectangle
from ..canvas import CanvasText
from .content import Content
from .design import Design
from .sheet import Block, Crowded, Sheet, around
from .theme import Theme

_LEAST_SHARE = 0.42
"""Of the room's width and height, for the plot itself."""


@dataclass(frozen=True)
class VariedPlot:
    content: Content
    design: Design
    theme: Theme
    box: Rectangle
    low: float
    high: float
    ticks: list[float]

    @classmethod
    def within(cls, room: Rectangle, content: Content, design: Design, theme: Theme) -> "VariedPlot":
        """Shrinks until all that is written round it fits. Labels may wrap or turn as it does."""
        plot = cls(content, design, theme, room, *_span(content, design, theme, room))
        for _ in range(4):
            texts = [text for texts, _ in plot._writing() for text in texts]
            used = around(texts) if texts else room
            over = [*np.subtract(room[:2], used[:2]).tolist(), *np.subtract(used[2:], room[2:]).tolist()]
            if max(over) < 1:
                break
            box = plot.box.inset(*(max(length, 0) for length in over))
            if box.width < _LEAST_SHARE * room.width or box.height < _LEAST_SHARE * room.height:
                raise Crowded("the labels leave no room for the plot")
            plot = replace(plot, box=box)
        return plot

    @property
    def upright(self) -> bool:
        return self.content.chart.type != "horizontal_bar"

    @property
    def step(self) -> float:
        """From one place to the next, in pixels."""
        return (self.box.width if self.upright else self.box.height) / len(self.content.places)

    def point(self, place: float, value: float) -> tuple[float, float]:
        along, share = (place + 0.5) * self.step, (value - self.low) / (self.high - self.low)
        if self.upright:
            return self.box.left + along, self.box.bottom - share * self.box.height
        return self.box.left + share * self.box.width, self.box.top + along

    def draw_ground(self, sheet: Sheet) -> None:
        theme, count = self.theme, len(self.content.places)
        sheet.rectangle(self.box, theme.panel)
        rules = [self._rule(value) for value in self.ticks if theme.grid != "none"]
        if theme.grid == "both":
            rules += [[self.point(place, self.low), self.point(place, self.high)] for place in range(count)]
        for rule in rules:
            sheet.line(rule, theme.grid_colour, theme.zoom, theme.grid_dashes)

    def draw_axes(self, sheet: Sheet) -> None:
        theme, end = self.theme, -0.5 if self._values_first else len(self.content.places) - 0.5
        rules = [self._rule(0)] if self.low < 0 < self.high and not self.content.chart.has_lines else []
        if theme.frame != "none":
            rules.append(self._rule(self.low))
            feet = [self.point(place, self.low) for place in self._named]
            rules += [self._stub(foot, not self.upright, self.upright) for foot in feet]
        if theme.frame in ("axes", "box"):
            rules.append([self.point(end, self.low), self.point(end, self.high)])
            ticks = [self.point(end, value) for value in self.ticks]
            rules += [self._stub(tick, self.upright, not self._values_first) for tick in ticks]
        for rule in rules:
            sheet.line(rule, theme.faint_ink, theme.zoom)
        if theme.frame == "box":
            sheet.rectangle(self.box, None, theme.faint_ink)
        for texts, label in self._writing():
            sheet.put(texts, theme.ink, label)

    @property
    def _values_first(self) -> bool:
        """Whether the axis of values lies before the first place: at the left, or at the top."""
        return self.upright != self.theme.values_opposite

    @property
    def _offset(self) -> float:
        return self.theme.tick_length + self.theme.gap

    def _rule(self, value: float) -> list[tuple[float, float]]:
        return [self.point(-0.5, value), self.point(len(self.content.places) - 0.5, value)]

    def _stub(self, start: tuple[float, float], level: bool, forwards: bool) -> list[tuple[float, float]]:
        (x, y), length = start, self.theme.tick_length * (1 if forwards else -1)
        return [start, (x + length, y) if level else (x, y + length)]

    @property
    def _named(self) -> range:
        """The places whose labels are printed."""
        places, font = self.content.places, self.theme.font
        if not self.content.several and self.design.key != "axis":
            return range(0)
        needed = font.height * 1.15
        if self.upright:
            needed = font.widest(places) + font.size if self.design.crowding == "skip" else needed * 1.3
        every = math.ceil(needed / self.step) if self.content.stepped else 1
        if every >= len(places) / 2 and every > 1:
            raise Crowded("too few labels to count the others off")
        return range(0, len(places), every)

    def _writing(self) -> list[tuple[list[CanvasText], str | None]]:
        """Each text round the plot, and the series that it names."""
        chart, labels, numbers = self.content.chart, self._labels(), self._numbers()
        texts = [(lines, None if self.content.several else label) for label, lines in labels.items()]
        texts += [([number], None) for number in numbers]
        if chart.category_name:
            beside = [line for lines in labels.values() for line in lines]
            texts.append(([self._name(chart.category_name, beside, not self.upright, self.upright)], None))
        if chart.value_name and self.upright and self.theme.value_name_level:
            edge, along = around(numbers), float(not self._values_first)
            x, y = edge.left + along * edge.width, self.box.top - 1.6 * self.theme.font.height
            texts.append(([CanvasText(chart.value_name, self.theme.font, x, y, along)], None))
        elif chart.value_name:
            name = self._name(chart.value_name, numbers, self.upright, not self._values_first)
            texts.append(([name], None))
        return texts

    def _name(self, name: str, beside: list[CanvasText], turned: bool, after: bool) -> CanvasText:
        font, edge, (x, y) = self.theme.font, around(beside) if beside else self.box, self.box.centre
        away = 1.5 * self.theme.gap + font.height / 2
        if turned:
            return CanvasText(name, font, edge.right + away if after else edge.left - away, y, angle=90)
        return CanvasText(name, font, x, edge.bottom + away if after else edge.top - away)

    def _numbers(self) -> list[CanvasText]:
        font, box, first, away = self.theme.font, self.box, self._values_first, self._offset
        written = zip(self.content.notation.ticks(self.ticks), self.ticks, strict=True)
        if self.upright:
            x = box.left - away if first else box.right + away
            return [
                CanvasText(text, font, x, self.point(0, value)[1], float(first)) for text, value in written
            ]
        y = box.top - away - font.height / 2 if first else box.bottom + away + font.height / 2
        return [CanvasText(text, font, self.point(0, value)[0], y) for text, value in written]

    def _labels(self) -> dict[str, list[CanvasText]]:
        font, named, away = self.theme.font, self._named, self._offset
        feet = {self.content.places[place]: self.point(place, self.low) for place in named}
        if not self.upright:
            wraps = self.design.crowding == "wrap" and self.step > 2.5 * font.height
            width = 11 * font.size if wraps else math.inf
            return {
                text: Block.wrapped(text, font, width).at(x - away, y, 1) for text, (x, y) in feet.items()
            }
        width = self.step * named.step - 0.7 * font.size
        blocks = {text: Block.wrapped(text, font, width) for text in feet}
        most = 3 if self.design.crowding == "wrap" else 1
        if all(block.width <= width and len(block.lines) <= most for block in blocks.values()):
            return {text: blocks[text].at(x, y + away, down=0) for text, (x, y) in feet.items()}
        angle = self.design.angle
        away += font.height / 2 * math.cos(math.radians(angle))
        return {
            text: [CanvasText(text, font, x, y + away, float(angle > 0), angle)]
            for text, (x, y) in feet.items()
        }


def _span(
    content: Content, design: Design, theme: Theme, room: Rectangle
) -> tuple[float, float, list[float]]:
    """The ends of the axis of values, and its ticks."""
    values = content.rows.cumsum(axis=0) if content.chart.stacked else content.rows
    least, most = float(values.min()), float(values.max())
    from_zero = design.from_zero and least >= 0
    span = most if from_zero else (most - least) or abs(most)
    spare = 0.05
    if design.printed in ("outside", "inside"):
        widest = theme.font.widest([content.notation.write(value) for value in (least, most)])
        level = content.chart.type == "horizontal_bar"
        spare += 2.2 * (widest / room.width if level else theme.font.height / room.height)
    low, high = least - spare * span, most + (spare + 0.15 * (design.key == "inside")) * span
    if least >= 0:  # The shortest bar on a cut axis still needs some length.
        low = 0 if from_zero else max(low - 0.15 * span * (not content.chart.has_lines), 0)
    ticks = np.round(MaxNLocator(theme.ticks, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high), 8).tolist()
    if theme.round_ends and design.value_axis:
        low, high = ticks[0], ticks[-1]
    return low, high, [tick for tick in ticks if low <= tick <= high and design.value_axis]
