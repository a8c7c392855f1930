"""Scores as tables for a terminal, for Markdown and for LaTeX. Like the papers, they show scores × 100."""

import math
import re
from dataclasses import dataclass
from enum import StrEnum

from ..artifacts.scores import Report
from ..core.metrics import Difference
from ..stages.compare import Comparison
from .terminal import result, table

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "×": r"$\times$"}
)


class Style(StrEnum):
    table = "table"
    markdown = "markdown"
    latex = "latex"


@dataclass(frozen=True)
class Sheet:
    """Plain text, which each format escapes in its own way."""

    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def _label(metric: str) -> str:
    return metric.replace("Bleu_", "BLEU-").replace("ROUGE_", "ROUGE-").replace("_", " ")


def _points(score: float | None, sign: str = "") -> str:
    return "n/a" if score is None or math.isnan(score) else f"{100 * score:{sign}.2f}"


def _span(low: float, high: float, sign: str = "") -> str:
    return f"[{_points(low, sign)}, {_points(high, sign)}]"


def _p(difference: Difference) -> str:
    return f"{difference.p:.4f}" if difference.p >= 1e-4 else f"{difference.p:.0e}"


def _interval(report: Report, metric: str) -> str:
    interval = report.intervals.get(metric)
    return _span(interval.low, interval.high) if interval else ""


def _coverage(report: Report) -> str:
    left_out = {"have no caption": report.uncaptioned, "have no reference": report.unreferenced}
    return f"Images: {report.images:,} scored" + "".join(f", {n:,} {why}" for why, n in left_out.items() if n)


def report_row(report: Report, name: str) -> Sheet:
    """One row, to paste among other systems'."""
    cells = [
        f"{_points(score)} {_interval(report, metric)}".strip() for metric, score in report.metrics.items()
    ]
    scale = "Scores × 100" + (f", with {100 * report.confidence:g}% intervals." if report.confidence else ".")
    header = ["System", *map(_label, report.metrics)]
    return Sheet(
        header, [[name, *cells]], [f"{scale} {_coverage(report)}.", f"Signature: {report.signature}"]
    )


def report_column(report: Report) -> Sheet:
    """A metric on each line, which fits any terminal."""
    header = [
        "Metric",
        "Score × 100",
        *([f"{100 * report.confidence:g}% interval"] if report.confidence else []),
    ]
    rows = [
        [_label(metric), _points(score), _interval(report, metric)][: len(header)]
        for metric, score in report.metrics.items()
    ]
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
    return Sheet(header, rows, [*notes, f"Signature: {report.signature}"])


def comparison_sheets(comparison: Comparison) -> list[Sheet]:
    header = ["Metric", "Baseline", "System", "Difference", f"{100 * comparison.confidence:g}% interval", "p"]
    closing = [f"Scores × 100, on {comparison.images:,} images.", f"Signature: {comparison.signature}"]
    return [
        Sheet(
            header,
            [
                [
                    _label(metric),
                    _points(comparison.baseline_metrics[metric]),
                    _points(system.metrics[metric]),
                    _points(difference.delta, "+"),
                    _span(difference.low, difference.high, "+"),
                    _p(difference),
                ]
                for metric, difference in system.differences.items()
            ],
            [f"Baseline: {comparison.baseline}", f"System: {system.results}", *closing],
        )
        for system in comparison.systems
    ]


def show(sheet: Sheet, style: Style) -> None:
    if style is Style.table:
        table([sheet.header, *sheet.rows])
        result("\n".join(["", *map(_one_line, sheet.notes)]))
    else:
        result(_markdown(sheet) if style is Style.markdown else _latex(sheet))


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _markdown(sheet: Sheet) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_<|~&$]|(?<=\])[(\[:]", r"\\\g<0>", _one_line(text))

    rows = [list(map(escaped, row)) for row in (sheet.header, *sheet.rows)]
    rows.insert(1, ["---", *["---:"] * (len(sheet.header) - 1)])
    return "\n\n".join(["\n".join(f"| {' | '.join(row)} |" for row in rows), *map(escaped, sheet.notes)])


def _latex(sheet: Sheet) -> str:
    """Rows for a `tabular` of the user's own, with the notes as comments."""
    rows = [
        " & ".join(_one_line(cell).translate(_LATEX) for cell in row) for row in (sheet.header, *sheet.rows)
    ]
    return "\n".join([*(f"% {_one_line(note)}" for note in sheet.notes), *(f"{row} \\\\" for row in rows)])
