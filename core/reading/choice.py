"""Which kind of chart a panel is. The network proposes, and a thorough measurement may overrule it."""

from collections.abc import Iterator
from functools import cache

from ..charts.chart import ChartType
from .describe.claims import SURE
from .kind import ChartKind
from .kinds import KIND_OF
from .page import Page
from .panels.cutting import PanelPage
from .panels.network import CERTAIN, FoundPlot
from .table import Reading, Trace

LIKELY = 0.5
"""What is less sure than this is not used."""
_POSSIBLE = 0.02
_STRICTER: dict[ChartType | None, ChartType] = {
    "histogram": "vertical_bar",
    "box": "vertical_bar",
    "scatter": "line",
}
"""These look like another kind, whose reader asks more of a picture: a name for every mark."""
_COMMONEST: tuple[ChartType, ...] = "vertical_bar", "line", "pie"
_FEWEST_TEXTS = 3


def read_panel(panel: PanelPage) -> Reading | None:
    """A chart whose marks cannot be measured still has its type."""

    @cache
    def read(kind: ChartKind) -> Reading | None:
        return kind.read(panel.page, panel.legend)

    plot = panel.plot
    if plot.confidence < SURE:
        return next(filter(_is_understood, map(read, _kinds(plot))), None)
    if plot.type in _STRICTER and _overrules(reading := read(KIND_OF[_STRICTER[plot.type]])):
        return reading
    first = read(KIND_OF[plot.type]) if plot.type else None
    if first and first.confidence >= SURE and plot.odds[plot.type] >= SURE:
        return first
    if thorough := next(filter(_is_thorough, map(read, _kinds(plot))), None):
        return thorough
    if first and first.confidence >= LIKELY:
        return first
    if understood := next(filter(_is_understood, map(read, _kinds(plot))), None):
        return understood
    return _unmeasured(panel) if _is_labelled(panel.page) else None


def _is_understood(reading: Reading | None) -> bool:
    """Whether nearly every mark has a name and a value."""
    if reading is None or len(reading.marks) < 2:
        return False
    told = [mark for mark in reading.marks if mark.label and (mark.value or mark.printed)]
    return reading.confidence >= SURE and len(told) >= 0.8 * len(reading.marks)


def _is_thorough(reading: Reading | None) -> bool:
    """And whether all the ink is accounted for."""
    if not (reading and _is_understood(reading)):
        return False
    return min(reading.all_series, *(trace.whole for trace in reading.series)) >= SURE


def _overrules(reading: Reading | None) -> bool:
    """Dots that keep step are no scatter, even if a few of them are hidden."""
    in_step = reading is not None and reading.type == "dot_line" and reading.all_series >= SURE
    return _is_understood(reading) if in_step else _is_thorough(reading)


def _kinds(plot: FoundPlot) -> Iterator[ChartKind]:
    """Those worth trying, the likeliest first."""
    yield from (KIND_OF[type] for type, odds in plot.odds.items() if type and odds >= _POSSIBLE)
    if min(plot.confidence, plot.odds[plot.type]) < CERTAIN:
        yield from (KIND_OF[type] for type in _COMMONEST)


def _is_labelled(page: Page) -> bool:
    """Shapes alone may be a logo, or very large type."""
    plot = page.plot or page.box
    near = plot.grown(0.3 * max(plot.width, plot.height))
    return sum(near.holds(text.x, text.y) for text in page.texts) >= _FEWEST_TEXTS


def _unmeasured(panel: PanelPage) -> Reading:
    plot, legend = panel.plot, panel.legend
    entries = legend.entries if legend and legend.confidence >= SURE and plot.type != "heat_map" else []
    series = [Trace(entry.name, whole=0) for entry in entries] or [Trace(whole=0)]
    odds = plot.odds[plot.type]
    return Reading(plot.type if odds >= LIKELY else None, odds, panel.page.plot or plot.box, series=series)
