"""How true `capt caption` is with no model, by folder and by type of chart.

    python benchmarks/reading.py DIR... [--json FILE] [--failures]

A folder holds a dataset.json whose images have their `chart`, or published charts with their tables. An image
without a chart should get no claim. Each caption and description is parsed and checked as `capt score` does.
Calibration is the share of the descriptions' claims that are true, by band of confidence.
"""

import argparse
import json
import time
import traceback
from collections import Counter, defaultdict
from functools import cache, partial
from pathlib import Path

from ocr_cache import CachedNetworks
from published import published

from capt.artifacts.caption_rows import ChartRow
from capt.artifacts.dataset import Entry, read_dataset
from capt.core.charts.chart import CHART_TYPES, Chart, Claim
from capt.core.charts.facts import compares_points, is_grouped
from capt.core.charts.parser import parse
from capt.core.charts.verdict import Checked, Checker
from capt.core.processes import in_processes
from capt.core.reading.decoding import decode_chart
from capt.core.reading.ocr.networks import Networks
from capt.core.reading.reader import ChartReader
from capt.stages.caption_io.chart_rows import chart_row

Tally = Counter[str]
BANDS = (0.85, 0.9, 0.95, 0.99)
"""Where each band of confidence begins."""


def entries_of(folder: Path) -> list[tuple[Path, Entry]]:
    if (folder / "dataset.json").exists():
        dataset = read_dataset(folder / "dataset.json")
        return [(dataset.root / entry.file, entry) for entry in dataset.entries]
    return [(folder / entry.file, entry) for entry in published(folder)]


def kind_of(entry: Entry, is_published: bool) -> str:
    chart = entry.chart
    if chart is None:
        return "other"
    return "multi" if is_grouped(chart) or (is_published and not compares_points(chart)) else chart.type


@cache
def reader(cache_folder: Path | None) -> ChartReader:
    return ChartReader(CachedNetworks(cache_folder, 1) if cache_folder else Networks(1))


def captioned(path: Path, cache_folder: Path | None) -> tuple[ChartRow, float]:
    started = time.process_time()
    try:
        row = chart_row(str(path), reader(cache_folder)(decode_chart(path.read_bytes())))
    except Exception:  # One crash should not hide the rest.
        row = ChartRow(str(path), "error", reason=traceback.format_exc(-3))
    return row, time.process_time() - started


def judge(row: ChartRow, entry: Entry) -> tuple[Tally, list[str]]:
    """→ what the row adds to the figures, and its faults in words"""
    tally, faults = Tally(charts=1, errors=row.status == "error"), [row.reason] * (row.status == "error")
    if not entry.chart:
        tally.update(claims=len(row.claims), taken=row.chart_type is not None)
        return tally, faults + [f"taken for {row.chart_type}"] * tally["taken"]
    verdict = Checker(entry.chart).check(row.caption or "")
    relations = [checked for checked in verdict.claims if not checked.amount]
    tally.update(
        claims=len(verdict.claims) + verdict.unparsed,
        true=sum(checked.true for checked in verdict.claims),
        true_to_the_letter=sum(c.true and _spelt(c.claim, row.caption) for c in verdict.claims),
        values=len(verdict.claims) - len(relations),
        two=len(relations) >= 2,
        typed=row.chart_type == entry.chart.type,
        captions=bool(row.caption),
        nothing_false=verdict.nothing_false,
    )
    said = parse(row.caption or "", [*entry.chart.labels, *entry.chart.categories])
    faults += [f"UNPARSED {sentence}" for sentence in said.unparsed]
    faults += [f"FALSE {c.kind} {c.claim[1:]} {c.amount or ''}" for c in verdict.claims if not c.true]
    if row.caption and said.says_anything and not verdict.nothing_false and not faults:
        faults.append("FALSE type, count or list")
    faults += [f"few claims: {row.reason}"] * (not tally["two"])
    faults += judge_description(row, entry.chart, verdict.claims, tally)
    faults += [f"type {row.chart_type}"] * (not tally["typed"])
    truth, read = set(entry.labels), set(row.labels)
    if truth and is_grouped(entry.chart):  # The dataset lists only their series.
        read -= _hyphened(set(entry.chart.categories) - truth)
    if truth:
        tally.update(labelled=1, f1_to_the_letter=_f1(truth, read), f1=_f1(_hyphened(truth), read))
    truth = _hyphened(truth)
    known = truth or _hyphened({*entry.chart.labels, *entry.chart.categories})
    tally.update(labels=len(read), labels_right=len(read & known))
    if truth - read or read - known:
        faults.append(f"labels missed {sorted(truth - read)[:6]}, wrong {sorted(read - known)[:6]}")
    return tally, faults


def judge_description(row: ChartRow, chart: Chart, in_caption: list[Checked], tally: Tally) -> list[str]:
    """Adds to `tally`. → the faults that the caption lacks"""
    verdict = Checker(chart).check(row.description or "")
    tally.update(
        described=len(verdict.claims) + verdict.unparsed, described_true=sum(c.true for c in verdict.claims)
    )
    said = parse(row.description or "", [*chart.labels, *chart.categories])
    # The text makes its claims in their order. A claim is true if its values are too.
    for claim, asserted in zip(said.claims, row.description_claims, strict=False):
        if own := [checked.true for checked in verdict.claims if checked.claim == claim]:
            band = max(low for low in BANDS if low <= asserted.confidence)
            tally.update({f"at {band}": 1, f"true at {band}": all(own)})
    false = [c for c in verdict.claims if not c.true and c not in in_caption]
    return [f"UNPARSED in the description: {sentence}" for sentence in said.unparsed] + [
        f"FALSE in the description: {c.kind} {c.claim[1:]} {c.amount or ''}" for c in false
    ]


def _hyphened(labels: set[str]) -> set[str]:
    """The reader writes every dash as a hyphen, and the parser takes one for the other."""
    return {label.replace("–", "-") for label in labels}


def _spelt(claim: Claim, caption: str | None) -> bool:
    return all(label in (caption or "") for label in claim[1:] if label)


def _f1(truth: set[str], read: set[str]) -> float:
    return 2 * len(truth & read) / (len(truth) + len(read))


def figures(tally: Tally) -> dict[str, float | None]:
    def share(part: str, whole: str) -> float | None:
        return round(tally[part] / tally[whole], 4) if tally[whole] else None

    return {
        "charts": tally["charts"],
        "claims": tally["claims"],
        "values": tally["values"],
        "claims_true": share("true", "claims"),
        "two_or_more": share("two", "charts"),
        "labels_f1": share("f1", "labelled"),
        "claims_true_to_the_letter": share("true_to_the_letter", "claims"),
        "labels_f1_to_the_letter": share("f1_to_the_letter", "labelled"),
        "labels_precision": share("labels_right", "labels"),
        "type_true": share("typed", "charts"),
        "nothing_false": share("nothing_false", "captions"),
        "descriptions_true": share("described_true", "described"),
        **{f"claims_at_{low}": tally[f"at {low}"] for low in BANDS},
        **{f"true_at_{low}": share(f"true at {low}", f"at {low}") for low in BANDS},
        "taken_for_charts": tally["taken"],
        "errors": tally["errors"],
        "cpu_seconds": share("seconds", "charts"),
    }


def measure(folder: Path, options: argparse.Namespace) -> dict[str, dict[str, float | None]]:
    is_published = not (folder / "dataset.json").exists()
    chosen = [
        (path, entry)
        for path, entry in entries_of(folder)
        if (not options.type or kind_of(entry, is_published) in options.type)
        and (not options.only or any(part in path.name for part in options.only))
    ][: options.limit]
    tallies: dict[str, Tally] = defaultdict(Tally)
    work = partial(captioned, cache_folder=options.cache)
    with in_processes(work, [path for path, _ in chosen], options.processes) as rows:
        for (path, entry), (row, seconds) in zip(chosen, rows, strict=True):
            tally, faults = judge(row, entry)
            kind = kind_of(entry, is_published)
            for name in [kind, *["all"] * (kind in CHART_TYPES)]:
                tallies[name].update(tally, seconds=seconds)
            if options.only or (options.failures and faults):
                print(path, kind, row.caption, *faults, sep="\n    ")
    return {
        name: figures(tallies[name]) for name in (*CHART_TYPES, "all", "multi", "other") if name in tallies
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--type", action="append", choices=[*CHART_TYPES, "multi", "other"])
    parser.add_argument("--only", action="append", help="Show only the images with this in their names.")
    parser.add_argument("--limit", type=int, help="The most images of a folder.")
    parser.add_argument("--failures", action="store_true", help="Show each image that has a fault.")
    parser.add_argument("--cache", type=Path, help="Keep OCR's answers in this folder.")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--json", type=Path, help="Write the figures here.")
    options = parser.parse_args()
    results = {folder.name: measure(folder, options) for folder in options.folders}
    print(f"{'':32}", *figures(Tally()))
    for folder, kinds in results.items():
        for kind, row in kinds.items():
            cells = (f"{'-' if value is None else value:>{len(name)}}" for name, value in row.items())
            print(f"{folder[:16]:16} {kind:15}", *cells)
    if options.json:
        options.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
