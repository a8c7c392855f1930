"""A varied chart's legend: a column or rows of samples and names."""

from dataclasses import dataclass
from functools import cached_property

from matplotlib.markers import MarkerStyle
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from ...geometry import Rectangle
from ..canvas import CanvasText
from .content import Content
from .design import Design
from .sheet import Crowded, Sheet
from .theme import Theme


def draw_course(
    sheet: Sheet,
    content: Content,
    design: Design,
    theme: Theme,
    series: int,
    line: ArrayLike,
    dots: ArrayLike,
) -> None:
    """A series' line and dots, in the plot or as its sample."""
    colour, dotted = theme.colours[series], content.chart.type == "dot_line"
    if design.joined or not dotted:
        sheet.line(line, colour, theme.line_width * (0.7 if dotted else 1), theme.dashes[series])
    if dotted:
        marker = MarkerStyle(theme.markers[series])
        size = Affine2D().scale(4.5 * theme.zoom + 1.3 * theme.line_width)
        shape: Outline = marker.get_path().transformed(marker.get_transform() + size)
        sheet.dots(dots, shape, colour)


@dataclass(frozen=True)
class VariedLegend:
    content: Content
    design: Design
    theme: Theme
    row_width: float = 0
    """Entries follow one another in a row until it is this wide. At 0 they stand in a column."""

    @cached_property
    def _sample_width(self) -> float:
        return self.theme.font.size * (2 if self.content.chart.has_lines else 0.85)

    @cached_property
    def _entries(self) -> list[Rectangle]:
        """The title's place, if there is one, and then each series', from the legend's top left."""
        font, gap = self.theme.font, self.theme.gap
        widths = [font.width(self.content.series_name)] if self.design.legend_titled else []
        widths += [self._sample_width + gap + font.width(label) for label in self.content.chart.labels]
        entries, x, y = [], gap, gap
        for width in widths:
            if x > gap and x + width + gap > self.row_width:
                x, y = gap, y + font.height + gap
            entries.append(Rectangle(x, y, x + width, y + font.height))
            x += width + 3 * gap
        return entries

    def within(self, room: Rectangle, across: float, down: float) -> Rectangle:
        """Its box, so far across and down the room."""
        width = max(entry.right for entry in self._entries) + self.theme.gap
        height = self._entries[-1].bottom + self.theme.gap
        left, top = room.left + across * (room.width - width), room.top + down * (room.height - height)
        return Rectangle(left, top, left + width, top + height)

    def draw(self, sheet: Sheet, box: Rectangle) -> None:
        theme, labels = self.theme, self.content.chart.labels
        if theme.legend_framed:
            sheet.rectangle(box, theme.paper, theme.faint_ink)
        starts = [(box.left + entry.left, box.top + entry.centre[1]) for entry in self._entries]
        if self.design.legend_titled:
            sheet.put([CanvasText(self.content.series_name, theme.font, *starts.pop(0), 0)], theme.ink)
        for series, (label, (x, y)) in enumerate(zip(labels, starts, strict=True)):
            end, half = x + self._sample_width, self._sample_width / 2
            if self.content.chart.has_lines:
                line, dot = [(x, y), (end, y)], [(x + half, y)]
                draw_course(sheet, self.content, self.design, theme, series, line, dot)
            elif theme.tick_length or theme.outlined:
                sheet.rectangle(Rectangle(x, y - half, end, y + half), theme.colours[series])
            else:
                sheet.shape(Outline.circle((x + half, y), half), theme.colours[series])
            sheet.put([CanvasText(label, theme.font, end + theme.gap, y, 0)], theme.ink, label)


def draw_outer_legend(
    sheet: Sheet, content: Content, design: Design, theme: Theme, room: Rectangle
) -> Rectangle:
    """On the design's side of the room. Returns the rest."""
    in_rows, gap = design.key in ("top", "bottom"), 1.5 * theme.gap
    legend = VariedLegend(content, design, theme, room.width if in_rows else 0)
    if in_rows:
        box = legend.within(room, theme.title_along, float(design.key == "bottom"))
    else:
        box = legend.within(room, float(design.key == "right"), theme.title_along)
    legend.draw(sheet, box)
    return room.inset(**{design.key: (box.height if in_rows else box.width) + gap})


def draw_inner_legend(sheet: Sheet, content: Content, design: Design, theme: Theme, plot: Rectangle) -> None:
    room = plot.grown(-1.5 * theme.gap)
    for legend in (VariedLegend(content, design, theme), VariedLegend(content, design, theme, room.width)):
        for across, down in ((1, 0), (0, 0), (1, 1), (0, 1), (0.5, 0), (0.5, 1), (1, 0.5), (0, 0.5)):
            box = legend.within(room, across, down)
            if box.height <= room.height and sheet.is_free(box.grown(theme.gap)):
                return legend.draw(sheet, box)
    raise Crowded("the marks leave no room for a legend")
