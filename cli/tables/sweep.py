"""A sweep as two tables: the rows' scores, and their differences from the baseline."""

import re
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ...core.errors import InputError, counted, listing
from ...core.metrics.metric import METRICS, score_names
from ...core.metrics.truth import BESIDE_CHANCE
from ...stages.sweep.results import ResultLine, Results
from .scores import ScoreTable, heading_of, in_points, interval_text

_HEADLINE = (
    "Bleu_4",
    "METEOR",
    "ROUGE_L",
    "CIDEr",
    "SPICE",
    "BERTScore",
    "CLIPScore",
    "RefCLIPScore",
    "SigLIP",
    "Hallucinating_captions",
    "Labels_F1",
    *BESIDE_CHANCE["all"],
)
_BY_RELATION = re.compile(r"(?<=^Claims_true_).+|(?<=^Claims_chance_).+")


def choose_columns(metrics: Sequence[str], asked: Sequence[str]) -> list[str]:
    """Each is a metric's name in the JSON or in a table, in any case, or a pattern such as `Bleu_*`."""
    if not asked:
        minor = {*score_names(METRICS.builtins)} - {*_HEADLINE}  # All of a plug-in's scores are shown.
        return [metric for metric in metrics if metric not in minor] or list(metrics)
    chosen = []
    for pattern in asked:
        wanted = pattern.lower()
        found = [m for m in metrics if any(fnmatchcase(n.lower(), wanted) for n in (m, heading_of(m)))]
        if not found:
            names = dict.fromkeys(_BY_RELATION.sub("*", metric) for metric in metrics)
            raise InputError(
                f"No metric is called {pattern}. Choose --columns from {', '.join(names)}, or have more "
                "scored with --metrics."
            )
        chosen += found
    return list(dict.fromkeys(chosen))


def sweep_sheets(results: Results, columns: Sequence[str]) -> list[ScoreTable]:
    compared = [line for line in results.lines if line.baseline]
    return [_scores(results, columns), *([_differences(results, compared, columns)] if compared else [])]


def _scores(results: Results, columns: Sequence[str]) -> ScoreTable:
    by_images: dict[str, list[ResultLine]] = defaultdict(list)
    for line in results.lines:
        by_images[line.scores.first.references].append(line)
    sets = {references: f"#{number}" for number, references in enumerate(by_images, 1)}
    several = len(sets) > 1
    rows = []
    for line in results.lines:
        images, means = sets[line.scores.first.references], [_mean(line, metric) for metric in columns]
        rows.append([line.scores.row.name, *[images] * several, _seeds(line), *means])
    spread = any(len(line.scores.by_seed) > 1 for line in results.lines)
    notes = ["Scores × 100" + (": the mean over seeds ± their standard deviation." if spread else ".")]
    for references, lines in by_images.items():
        first, name = lines[0].scores.first, f"Images {sets[references]}" if several else "Images"
        notes.append(f"{name}: {first.images:,}. Signature: {first.signature}")
    if several:
        notes.append("Rows with different images or references are never paired.")
    if unfinished := results.unfinished:
        notes.append(f"Left out, as unfinished: {listing(cell.name for cell in unfinished)}.")
    for scores in [line.scores for line in results.lines if line.scores.first.trained_on]:
        notes.append(f"{scores.row.name} was trained on {scores.first.trained_on:,} of its images.")
    return ScoreTable(["Row", *["Images"] * several, "Seeds", *map(heading_of, columns)], rows, notes)


def _seeds(line: ResultLine) -> str:
    finished, planned = len(line.scores.by_seed), len(line.scores.row.seeds)
    return str(finished) if finished == planned else f"{finished} of {planned}"


def _mean(line: ResultLine, metric: str) -> str:
    mean, spread = line.scores.summary(metric)
    several = len(line.scores.samples(metric)) > 1
    return in_points(metric, mean) + f" ± {in_points(metric, spread)}" * several


def _differences(results: Results, lines: Sequence[ResultLine], columns: Sequence[str]) -> ScoreTable:
    baselines = [line.baseline.name for line in lines if line.baseline]
    several = len(set(baselines)) > 1
    rows = [
        [line.scores.row.name, *[baseline] * several, *(_gap(line, metric) for metric in columns)]
        for line, baseline in zip(lines, baselines, strict=True)
    ]
    scoring = results.scoring
    involved = [line for line in results.lines if line.baseline or line.scores.row.name in baselines]
    single = [f'"{line.scores.row.name}"' for line in involved if len(line.scores.by_seed) == 1]
    method = f"a paired bootstrap over the images ({counted(scoring.resamples, 'resample')})"
    method += ", plus Student's t over the seeds" if len(single) < len(involved) else ""
    against = "its baseline" if several else f'"{baselines[0]}"'
    notes = [f"Each row minus {against}, with a {100 * scoring.confidence:g}% interval from {method}."]
    if single:
        whose = "every row" if len(single) == len(involved) else listing(single)
        notes.append(f"With one seed, the chance in training is not counted: {whose}.")
    return ScoreTable(["Row", *["Baseline"] * several, *map(heading_of, columns)], rows, notes)


def _gap(line: ResultLine, metric: str) -> str:
    if metric not in line.gaps:
        return "n/a"
    difference = line.gaps[metric].overall
    interval = interval_text(metric, difference.low, difference.high, "+")
    return f"{in_points(metric, difference.delta, '+')} {interval}"
