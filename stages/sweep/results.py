"""The table of a sweep: each row's scores over its seeds, and its difference from a baseline."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...artifacts.resampled import Resampled, read_resampled, resampled_path, write_resampled
from ...artifacts.scores import all_defined, defined, read_scores
from ...artifacts.storage.record import Format, Provenance, digest_of
from ...core.collector import collector_paused
from ...core.errors import InputError
from ...core.metrics.bootstrap import resample
from ...core.over_seeds import BySeed, Gap, Sample, gap, mean_and_spread
from ...core.progress import SILENT
from ..evaluation import signature_of
from ..score.work import scored_run
from ..settings import ScoreSettings
from ..settings.configuration import as_values
from ..workspace import Workspace
from .plan import Sweep, SweepCell, SweepRow

SWEEP = Format("capt.sweep", 1, "sweep", (".json",))


@dataclass(frozen=True)
class RowScores:
    row: SweepRow
    by_seed: dict[int, Resampled]
    """Of the finished cells, of which there is at least one."""

    @property
    def first(self) -> Resampled:
        return next(iter(self.by_seed.values()))

    @property
    def references(self) -> set[str]:
        return {scores.references for scores in self.by_seed.values()}

    def samples(self, metric: str) -> BySeed:
        found = {seed: scores.metrics.get(metric) for seed, scores in self.by_seed.items()}
        return {seed: sample for seed, sample in found.items() if sample and not math.isnan(sample.score)}

    def summary(self, metric: str) -> tuple[float, float]:
        return mean_and_spread([sample.score for sample in self.samples(metric).values()])

    def pairs_with(self, other: "RowScores") -> bool:
        return len(self.references | other.references) == 1


@dataclass(frozen=True)
class ResultLine:
    scores: RowScores
    baseline: SweepRow | None
    gaps: dict[str, Gap]


@dataclass(frozen=True)
class Results:
    sweep: Sweep
    lines: list[ResultLine]
    unfinished: list[SweepCell]

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(name for line in self.lines for name in line.scores.first.metrics))

    @property
    def scoring(self) -> ScoreSettings:
        return self.sweep.settings(self.sweep.rows[0]).score

    def document(self) -> dict[str, Any]:
        """As `capt sweep --json` prints it. It has no time, and no path of the machine."""
        sweep = self.sweep
        varied = {key for row in sweep.rows for key in row.overrides}
        values = as_values(sweep.settings(sweep.rows[0]))
        common = [key for key in sweep.recipe.values() | sweep.common | sweep.once if key not in varied]
        return {
            "format": SWEEP.name,
            "version": SWEEP.version,
            "recipe": _portable(sweep.recipe.source),
            "settings": {key: _portable(values[key]) for key in common if key not in _OF_THE_RUN},
            "baseline": sweep.baseline,
            "bootstrap": self.scoring.model_dump(include={"resamples", "confidence", "seed"}),
            "rows": [self._row_document(line, sorted(varied)) for line in self.lines],
            "unfinished": [{"row": cell.row.name, "seed": cell.seed} for cell in self.unfinished],
        }

    def _row_document(self, line: ResultLine, varied: Sequence[str]) -> dict[str, Any]:
        scores, values = line.scores, as_values(self.sweep.settings(line.scores.row))
        return {
            "name": scores.row.name,
            "folder": scores.row.folder,
            "settings": {key: _portable(values[key]) for key in varied},
            "seeds": list(scores.by_seed),
            "images": scores.first.images,
            "trained_on": scores.first.trained_on,
            "signature": scores.first.signature,
            "baseline": line.baseline and line.baseline.name,
            "metrics": {name: _metric_document(line, name) for name in scores.first.metrics},
        }


_OF_THE_RUN = ("name", "seed", "device", "workers")


def results_of(sweep: Sweep, finished: Sequence[SweepCell]) -> Results:
    scored = {cell.name: resampled_scores(sweep.workspace(cell)) for cell in finished}
    rows = {
        row.name: RowScores(row, by_seed)
        for row in sweep.rows
        if (by_seed := {s: scored[name] for s in row.seeds if (name := SweepCell(row, s).name) in scored})
    }
    lines = [_line(scores, _baseline(sweep, scores, rows), sweep) for scores in rows.values()]
    return Results(sweep, lines, [cell for cell in sweep.cells() if cell.name not in scored])


def _baseline(sweep: Sweep, scores: RowScores, rows: Mapping[str, RowScores]) -> RowScores | None:
    """The baseline at the row's own point of the grid. On other images, the first row that has those."""
    named = [row for row in sweep.rows if sweep.baseline in (row.name, row.group)]
    nearest = next((row for row in named if row.point == scores.row.point), named[0])
    if nearest.name not in rows:
        return None
    found = next((each for each in [rows[nearest.name], *rows.values()] if each.pairs_with(scores)), None)
    return None if found is scores else found


def _line(scores: RowScores, baseline: RowScores | None, sweep: Sweep) -> ResultLine:
    if baseline is None:
        return ResultLine(scores, None, {})
    scoring = sweep.settings(scores.row).score
    pairs = {name: (scores.samples(name), baseline.samples(name)) for name in scores.first.metrics}
    gaps = {name: gap(*pair, scoring.confidence, scoring.seed) for name, pair in pairs.items() if all(pair)}
    return ResultLine(scores, baseline.row, gaps)


def _metric_document(line: ResultLine, metric: str) -> dict[str, Any]:
    samples, (mean, spread) = line.scores.samples(metric), line.scores.summary(metric)
    document: dict[str, Any] = {
        "mean": defined(mean),
        "spread": defined(spread),
        "scores": [samples[seed].score if seed in samples else None for seed in line.scores.by_seed],
    }
    if found := line.gaps.get(metric):
        document["difference"] = all_defined(asdict(found.overall))
        document["images_only"] = all_defined(asdict(found.images_only))
    return document


def _portable(value: Any) -> Any:
    """A path from the working directory if it lies beneath that, and else only its last name."""
    if isinstance(value, list):
        return list(map(_portable, value))
    if isinstance(value, str) and (path := Path(value)).is_absolute():
        return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name
    return value


def resampled_scores(workspace: Workspace) -> Resampled:
    """A finished cell's scores on every bootstrap resample, computed once."""
    settings, scores = workspace.settings.score, workspace.path("scores")
    record = read_scores(scores)[1]
    wanted = Provenance(
        record.settings | {f"score.{key}": getattr(settings, key) for key in ("resamples", "seed")},
        record.inputs | {"scores": record.digest},
    )
    with suppress(InputError):
        resampled, provenance = read_resampled(resampled_path(scores))
        if provenance == wanted:
            return resampled
    resampled = _resample(workspace)
    write_resampled(resampled_path(scores), resampled, wanted)
    return resampled


@collector_paused()
def _resample(workspace: Workspace) -> Resampled:
    settings = workspace.settings.score
    system, references, scorer, scores = scored_run(workspace, SILENT)
    images = [references.images[place] for place in system.results]
    # In the order of their ids, so that a resample has the same images in every cell.
    scores = scores.reordered(sorted(range(len(images)), key=lambda row: str(images[row].id)))
    (draws,) = resample([scores], settings.resamples, settings.seed)
    return Resampled(
        metrics=dict(zip(scores.names, map(Sample, scores.metrics.values(), draws), strict=True)),
        images=len(images),
        references=digest_of({str(image.id): sorted(image.captions) for image in images}),
        signature=signature_of(scorer, settings, resampled=False),
        trained_on=system.trained_on(system.results),
    )
