"""Scores the rows of `capt caption --json` against a folder that `benchmarks.drawers.gallery` drew.

    python benchmarks/gallery.py runs/gallery/ggplot2 rows.jsonl

panels     figures with the right number of panels
kinds      figures with each panel's kind right, in reading order. Bars are one kind, and lines are one
cells      of figures with several panels, values given within 5% under their exact label and series
points     points of a scatter plot that a mark of their own gives within 2% of each axis' range
directed   scatter plots with a correlation, of which one is claimed
direction  claims of a correlation, or of none, that are true

Cells and points are averaged over the panels. A figure with the wrong number of panels recovers none, and
its claims of a correlation count as false.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

_MEASURES = ("panels", "kinds", "cells", "points", "directed", "direction")
_KINDS = {"vertical_bar": "bar", "horizontal_bar": "bar", "dot_line": "line"}
_SIGNS = {"positive_correlation": 1, "negative_correlation": -1, "no_correlation": 0}
_WEAK = 0.3
"""A correlation below this has no direction."""


def scores(truth: dict, row: dict) -> Iterator[tuple[str, float]]:
    drawn, read = truth["panels"], row.get("panels") or []
    counted = len(read) == len(drawn)
    yield "panels", counted
    yield "kinds", list(map(_kind, read)) == list(map(_kind, drawn))
    for panel, reading in zip(drawn, read if counted else [{}] * len(drawn), strict=True):
        marks = reading["table"]["marks"] if reading else []
        if panel["chart_type"] == "scatter":
            yield "points", _points_recovered(np.concatenate(list(panel["data"].values())), marks)
            if panel["sign"]:
                yield "directed", any(_SIGNS[claim["relation"]] for claim in _correlations(reading))
        elif len(drawn) > 1:
            yield "cells", _cells_recovered(panel["data"], marks)
    for number, reading in enumerate(read):
        for claim in _correlations(reading):
            yield "direction", counted and _SIGNS[claim["relation"]] == _sign(drawn[number], claim["series"])


def _kind(panel: dict) -> str | None:
    return _KINDS.get(panel["chart_type"], panel["chart_type"])


def _correlations(reading: dict) -> list[dict]:
    return [claim for claim in reading.get("claims", []) if claim["relation"] in _SIGNS]


def _sign(panel: dict, series: str | None) -> int | None:
    """None where the panel has no such points."""
    if panel["chart_type"] != "scatter" or series not in (None, *panel["data"]):
        return None
    if series is None:
        return panel["sign"]
    correlation = np.corrcoef(np.transpose(panel["data"][series]))[0, 1]
    return int(np.sign(correlation)) * bool(abs(correlation) >= _WEAK)


def _points_recovered(points: np.ndarray, marks: list[dict]) -> float:
    found = np.array([[mark["x"], mark["value"]] for mark in marks], float).reshape(-1, 2)
    gaps = (abs(points[:, None] - found) / np.ptp(points, axis=0)).max(axis=2)
    matched: dict[int, int] = {}
    for point, mark in sorted(map(tuple, np.argwhere(gaps <= 0.02)), key=gaps.__getitem__):
        if point not in matched and mark not in matched.values():
            matched[point] = mark
    return len(matched) / len(points)


def _cells_recovered(table: dict[str, dict[str, float]], marks: list[dict]) -> float:
    given = {}
    for mark in marks:
        series = next(iter(table)) if len(table) == 1 else mark["series"]
        given[series, mark["label"]] = mark["value"] if mark["printed"] is None else mark["printed"]
    cells = [(given.get((name, label)), value) for name, own in table.items() for label, value in own.items()]
    return fmean(stated is not None and abs(stated - value) <= 0.05 * abs(value) for stated, value in cells)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("folder", type=Path)
    flags.add_argument("rows", type=Path)
    args = flags.parse_args()

    lines = filter(str.strip, args.rows.read_text(encoding="utf-8").splitlines())
    rows = {Path(row["image"]).stem: row for row in map(json.loads, lines)}
    styles, total = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for name, truth in json.loads((args.folder / "truth.json").read_text()).items():
        for measure, score in scores(truth, rows.get(name, {})):
            styles[truth["style"]][measure].append(score)
            total[measure].append(score)
    print(" " * 12 + "".join(f"{measure:>13}" for measure in _MEASURES))
    for style, results in [*sorted(styles.items()), ("all", total)]:
        shares = (f"{fmean(own):.0%} of {len(own)}" if (own := results[m]) else "-" for m in _MEASURES)
        print(f"{style:12}" + "".join(f"{share:>13}" for share in shares))


if __name__ == "__main__":
    main()
