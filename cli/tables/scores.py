"""Scores as tables for a terminal, for Markdown and for LaTeX. Like the papers, they show scores × 100."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import astuple, dataclass, field
from enum import StrEnum

from ...artifacts.scores import Report
from ...core.metrics import Difference
from ...core.metrics.measure import printed_name
from ...core.metrics.truth import BESIDE_CHANCE, BREAKDOWN, CLAIMS_PER_CAPTION
from ...stages.compare import Comparison, Contender
from ...stages.correlate import Correlation
from ..terminal import result, table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "×": r"$\times$"}
)


class TableStyle(StrEnum):
    table = "table"
    markdown = "markdown"
    latex = "latex"


@dataclass(frozen=True)
class ScoreTable:
    """Plain text, which each format escapes in its own way."""

    header: list[str]
    rows: list[list[str]]
    notes: list[str]
    breakdown: list[list[str]] = field(default_factory=list)
    """A second table, with its header, for a terminal only."""


def heading_of(metric: str) -> str:
    name = printed_name(metric)
    return f"{name} (× 1)" if metric == CLAIMS_PER_CAPTION else name


def in_points(metric: str, score: float | None, sign: str = "") -> str:
    if score is None or math.isnan(score):
        return "n/a"
    return f"{score if metric == CLAIMS_PER_CAPTION else 100 * score:{sign}.2f}"


def interval_text(metric: str, low: float, high: float, sign: str = "") -> str:
    return f"[{in_points(metric, low, sign)}, {in_points(metric, high, sign)}]"


def _main(metrics: Iterable[str]) -> list[str]:
    return [metric for metric in metrics if metric not in BREAKDOWN]


def _claimed(*systems: Mapping[str, float | None]) -> list[tuple[str, str, str]]:
    """Each relation that some caption claims, with the names of its truth and its chance."""
    return [
        (relation, true, chance)
        for relation, (true, chance) in BESIDE_CHANCE.items()
        if any(in_points(true, metrics.get(true)) != "n/a" for metrics in systems)
    ]


def _p(difference: Difference) -> str:
    if math.isnan(difference.delta):
        return "n/a"
    return f"{difference.p:.4f}" if difference.p >= 1e-4 else f"{difference.p:.0e}"


def _cells(report: Report, metric: str) -> list[str]:
    """The score, and its interval if the report has any."""
    score, bounds = in_points(metric, report.metrics[metric]), report.intervals.get(metric)
    interval = interval_text(metric, bounds.low, bounds.high) if bounds else ""
    return [score, interval] if report.confidence else [score]


def _coverage(report: Report) -> str:
    left_out = {
        "of which the model was trained on": report.trained_on,
        "have no caption": report.uncaptioned,
        "have no reference": report.unreferenced,
    }
    return f"Images: {report.images:,} scored" + "".join(f", {n:,} {why}" for why, n in left_out.items() if n)


def report_row(report: Report, name: str) -> ScoreTable:
    """One row, to paste among other systems'."""
    metrics = _main(report.metrics)
    cells = [" ".join(_cells(report, metric)).strip() for metric in metrics]
    scale = "Scores × 100" + (f", with {100 * report.confidence:g}% intervals." if report.confidence else ".")
    notes = [f"{scale} {_coverage(report)}.", f"Signature: {report.signature}"]
    return ScoreTable(["System", *map(heading_of, metrics)], [[name, *cells]], notes)


def report_column(report: Report) -> ScoreTable:
    """A metric on each line, which fits any terminal."""
    header = ["Metric", "Score × 100"]
    header += [f"{100 * report.confidence:g}% interval"] if report.confidence else []
    rows = [[heading_of(metric), *_cells(report, metric)] for metric in _main(report.metrics)]
    seen = report.diagnostics
    notes = [
        _coverage(report),
        f"Bad endings: {seen.bad_endings:.1%}",
        *([f"Empty captions: {seen.empty:.1%}"] if seen.empty else []),
        f"Mean length: {seen.mean_length:.1f} words",
        f"Words used: {seen.words_used:,}",
        f"Distinct captions: {seen.distinct_captions:.1%}",
    ]
    if seen.copied_from_training is not None:
        notes.append(f"Copied from the training set: {seen.copied_from_training:.1%}")
    if "CIDEr" in report.metrics:
        source = f"a corpus of {report.corpus_images:,}" if report.corpus_images else "the scored"
        notes.append(f"CIDEr's document frequencies: from {source} images")
    claims = [
        [relation, *_cells(report, true), in_points(chance, report.metrics[chance])]
        for relation, true, chance in _claimed(report.metrics)
    ]
    breakdown = claims and [["Claims", "True × 100", *header[2:], "Chance"], *claims]
    return ScoreTable(header, rows, [*notes, f"Signature: {report.signature}"], breakdown)


def comparison_sheets(comparison: Comparison) -> list[ScoreTable]:
    header = ["Metric", "Baseline", "System", "Difference", f"{100 * comparison.confidence:g}% interval", "p"]
    seen = [f"The model of {file} was trained on {n:,} of them." for file, n in comparison.trained_on.items()]
    closing = [f"Scores × 100, on {comparison.images:,} images.", *seen, f"Signature: {comparison.signature}"]
    baseline, sheets = comparison.baseline_metrics, []
    for system in comparison.systems:
        rows = [[heading_of(name), *_compared(name, baseline, system)] for name in _main(system.metrics)]
        by_relation = []
        for relation, true, chance in _claimed(baseline, system.metrics):
            before, after, *difference = _compared(true, baseline, system)
            chances = in_points(chance, baseline[chance]), in_points(chance, system.metrics[chance])
            by_relation.append([relation, f"{before} ({chances[0]})", f"{after} ({chances[1]})", *difference])
        notes = [f"Baseline: {comparison.baseline}", f"System: {system.results}", *closing]
        breakdown = [["Claims true (chance)", *header[1:]], *by_relation] if by_relation else []
        sheets.append(ScoreTable(header, rows, notes, breakdown))
    return sheets


def _compared(metric: str, baseline: Mapping[str, float], system: Contender) -> list[str]:
    difference = system.differences[metric]
    return [
        in_points(metric, baseline[metric]),
        in_points(metric, system.metrics[metric]),
        in_points(metric, difference.delta, "+"),
        interval_text(metric, difference.low, difference.high, "+"),
        _p(difference),
    ]


def correlation_sheet(correlation: Correlation) -> ScoreTable:
    """The metric that agrees best comes first."""
    interval = f"{100 * correlation.confidence:g}% interval"
    agreements = {name: correlation.metrics[name] for name in _main(correlation.metrics)}
    rows = [
        [
            printed_name(name),
            *(in_points("", each.tau_c), interval_text("", *astuple(each.tau_c_interval))),
            *(in_points("", each.tau_b), interval_text("", *astuple(each.tau_b_interval))),
        ]
        for name, each in sorted(
            agreements.items(), key=lambda item: (math.isnan(item[1].tau_c), -item[1].tau_c)
        )
    ]
    counts = " of ".join(f"{getattr(correlation, key):,} {key}" for key in ("ratings", "captions", "images"))
    notes = [f"Kendall's tau × 100, over {counts}.", f"Signature: {correlation.signature}"]
    return ScoreTable(["Metric", "tau-c", interval, "tau-b", interval], rows, notes)


def show(sheets: Iterable[ScoreTable], style: TableStyle) -> None:
    for number, sheet in enumerate(sheets):
        if number:
            result()
        if style is not TableStyle.table:
            result(_markdown(sheet) if style is TableStyle.markdown else _latex(sheet))
            continue
        table([sheet.header, *sheet.rows])
        if sheet.breakdown:
            result()
            table(sheet.breakdown)
        result("\n".join(["", *map(_one_line, sheet.notes)]))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _markdown(sheet: ScoreTable) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_<|~&$]|(?<=\])[(\[:]", r"\\\g<0>", _one_line(text))

    rows = [list(map(escaped, row)) for row in (sheet.header, *sheet.rows)]
    rows.insert(1, ["---", *["---:"] * (len(sheet.header) - 1)])
    return "\n\n".join(["\n".join(f"| {' | '.join(row)} |" for row in rows), *map(escaped, sheet.notes)])


def _latex(sheet: ScoreTable) -> str:
    """Rows for a `tabular` of the user's own, with the notes as comments."""
    lines = [sheet.header, *sheet.rows]
    rows = [" & ".join(_one_line(cell).translate(_LATEX) for cell in line) for line in lines]
    return "\n".join([*(f"% {_one_line(note)}" for note in sheet.notes), *(f"{row} \\\\" for row in rows)])
