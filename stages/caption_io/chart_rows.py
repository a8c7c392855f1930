"""From the reading of a chart to the row that `caption` gives for it."""

from ...artifacts.caption_rows import Assertion, Cell, ChartRow, Panel, Table
from ...core.charts.chart import EACH, TOTAL
from ...core.reading.choice import LIKELY
from ...core.reading.describe.alt_text import AltText, alt_text
from ...core.reading.describe.claims import Finding
from ...core.reading.describe.figure import figure_text
from ...core.reading.describe.units import NO_UNIT, unit_for
from ...core.reading.table import Mark, Name, Reading

READER = "reader"
NO_CHART = "there is no chart in it"
UNMEASURED = (
    "it is a figure that could not be measured; --model would describe it anyway, but may invent its numbers"
)
BLANK = "it is blank"


def chart_row(image: str, readings: list[Reading], max_chars: int | None = None) -> ChartRow:
    if not readings:
        return no_chart(image)
    texts = [alt_text(reading, max_chars) for reading in readings]
    panels = [_panel(reading, text, n) for n, (reading, text) in enumerate(zip(readings, texts, strict=True))]
    told, claimed = texts[0], [texts[0].caption.findings]
    if len(panels) > 1:
        told, claimed = figure_text(readings, max_chars)
    types = {panel.chart_type for panel in panels}
    return ChartRow(
        image,
        "partial" if told.shortfall else "ok",
        caption=told.caption.text or None,
        reason=told.shortfall,
        chart_type=types.pop() if len(types) == 1 else None,
        labels=list(dict.fromkeys(label for panel in panels for label in panel.labels)),
        claims=[_assertion(finding, number) for number, own in enumerate(claimed) for finding in own],
        table=panels[0].table if len(panels) == 1 else None,
        description=told.description.text,
        description_claims=[claim for panel in panels for claim in panel.description_claims],
        panels=panels,
        model=READER,
    )


def no_chart(image: str, reason: str = NO_CHART) -> ChartRow:
    return ChartRow(image, "no_chart", reason=reason, model=READER)


def _panel(reading: Reading, told: AltText, number: int) -> Panel:
    several = len(reading.series) > 1
    names = [trace.name for trace in reading.series] if several and reading.type != "box" else []
    if not several or reading.type not in ("line", "dot_line", "area"):
        names += [mark.label for mark in reading.marks]
    return Panel(
        chart_type=reading.type,
        box=[round(float(edge), 4) for edge in reading.box],
        caption=told.caption.text or None,
        description=told.description.text,
        labels=list(dict.fromkeys(n.text for n in names if n and n.printed and n.confidence >= LIKELY)),
        claims=[_assertion(finding, number) for finding in told.caption.findings],
        table=_table(reading),
        description_claims=[_assertion(finding, number) for finding in told.description.findings],
    )


def _assertion(finding: Finding, panel: int) -> Assertion:
    claim, confidence, amount, other = finding
    return Assertion(
        claim.relation,
        claim.subject or None,
        claim.object,
        None if claim.series in (TOTAL, EACH) else claim.series,
        confidence=round(confidence, 3),
        value=amount.value if amount and not amount.is_share else None,
        share=amount.value / 100 if amount and amount.is_share else None,
        exact=not amount.is_rough if amount else None,
        object_value=other.value if other else None,
        object_exact=not other.is_rough if other else None,
        panel=panel,
    )


def _table(reading: Reading) -> Table:
    largest = max((abs(mark.size.value) for mark in reading.marks), default=0) or 1
    rows = {place: row for row, place in enumerate(sorted({mark.place for mark in reading.marks}))}
    return Table(
        confidence=round(reading.confidence, 3),
        complete=round(reading.all_series * min((trace.whole for trace in reading.series), default=0), 3),
        arrangement=reading.arrangement,
        title=_likely(reading.title),
        value_name=_likely(reading.value_name),
        category_name=_likely(reading.category_name),
        marks=[
            _cell(mark, reading.series[mark.series].name, rows[mark.place], largest) for mark in reading.marks
        ],
        subtitle=_likely(reading.subtitle),
        unit=None if (unit := unit_for(reading)) == NO_UNIT else unit,
    )


def _cell(mark: Mark, series: Name | None, row: int, largest: float) -> Cell:
    label, value = mark.label, mark.value
    return Cell(
        label=label.text if label else None,
        label_confidence=round(float(label.confidence), 3) if label else None,
        label_printed=label.printed if label else None,
        series=series.text if series else None,
        value=float(f"{value.value:.5g}") if value else None,
        error=float(f"{value.error:.2g}") if value else None,
        x=float(f"{mark.x.value:.5g}") if mark.x else None,
        row=row,
        column=mark.series,
        series_confidence=round(float(series.confidence), 3) if series else None,
        printed=mark.printed.value if mark.printed else None,
        size=round(float(mark.size.value / largest), 4),
        size_error=round(float(mark.size.error / largest), 4),
    )


def _likely(name: Name | None) -> str | None:
    return name.text if name and name.confidence >= LIKELY else None
