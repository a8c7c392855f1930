"""Which kind of chart a panel is. The network proposes, and a thorough measurement may overrule it."""

from collections.abc import Iterator
from functools import cache

from ..charts.chart import ChartType
from .describe.claims import SURE
from .kind import ChartKind
from .kinds import KIND_OF
from .page import Page
from .panels.cutting import PanelPage
from .table import Reading, Trace

LIKELY = 0.5
"""What is less sure than this is not used."""
_POSSIBLE = 0.02
_STRICTER: dict[ChartType | None, ChartType] = {
    "histogram": "vertical_bar",
    "box": "vertical_bar",
    "heat_map": "vertical_bar",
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
    proposed = plot.type if plot.confidence >= SURE else None
    if proposed in _STRICTER and is_thorough(reading := read(KIND_OF[_STRICTER[proposed]])):
        return reading
    first = read(KIND_OF[proposed]) if proposed else None
    if first and first.confidence >= SURE and (is_thorough(first) or plot.odds[plot.type] >= SURE):
        return first
    if thorough := next(filter(is_thorough, map(read, _others(panel))), None):
        return thorough
    if first and first.confidence >= LIKELY:
        return first
    return _unmeasured(panel) if plot.confidence >= SURE and _is_labelled(panel.page) else None


def is_thorough(reading: Reading | None) -> bool:
    """Whether all the ink is accounted for, and nearly every mark has a name and a value."""
    if reading is None or len(reading.marks) < 2:
        return False
    told = [mark for mark in reading.marks if mark.label and (mark.value or mark.printed)]
    sure = min(reading.confidence, reading.all_series, *(trace.whole for trace in reading.series))
    return sure >= SURE and len(told) >= 0.8 * len(reading.marks)


def _others(panel: PanelPage) -> Iterator[ChartKind]:
    yield from (KIND_OF[type] for type, odds in panel.plot.odds.items() if type and odds >= _POSSIBLE)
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
