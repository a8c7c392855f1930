"""The tables with which `capt inspect graphs.h5` ends."""

from collections.abc import Mapping
from typing import Any

from ..terminal import result, table

GRAPH_REPORT = ("splits", "differences", "notes")


def show_graph_report(report: Mapping[str, Any]) -> None:
    splits = report["splits"]
    names = dict.fromkeys(name for facts in splits.values() for name in facts if name != "edges by predicate")
    rows = [[name, *(_cell(name, facts.get(name)) for facts in splits.values())] for name in names]
    result("\nsplits")
    table([["", *splits], *rows], indent="  ")
    if differences := report["differences"]:
        result("\ndifferences in recall, in points, with 95% intervals")
        table(((name, _points(**estimate)) for name, estimate in differences.items()), indent="  ")
    if report["notes"]:
        result("\nnotes")
        table(([note] for note in report["notes"]), indent="  ")


def _cell(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    if "recall" in name:
        return f"{value:.1%}"
    return f"{value:.1f}" if isinstance(value, float) else f"{value:,}"


def _points(value: float, margin: float | None) -> str:
    if margin is None:
        return f"{100 * value:+.1f}"
    return f"{100 * value:+.1f} ({100 * (value - margin):+.1f} to {100 * (value + margin):+.1f})"
