"""Whether systems differ by more than chance: a paired bootstrap over the images."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..artifacts.caption_formats.columns import USUAL, ColumnOptions
from ..artifacts.caption_formats.results import read_results
from ..artifacts.scores import all_defined
from ..core.collector import collector_paused
from ..core.errors import InputError, listing
from ..core.metrics import Difference, differences
from ..core.progress import QUIET, Progress
from .evaluation import scorer_for, signature_of
from .evaluation.pairing import ReferenceSet, System, captioned_names, note_subset, system_of
from .settings import ScoreSettings


@dataclass(frozen=True)
class Contender:
    results: Path
    metrics: dict[str, float]
    differences: dict[str, Difference]

    def document(self) -> dict[str, Any]:
        gaps = self.differences
        metrics = {name: all_defined({"score": self.metrics[name]} | asdict(gaps[name])) for name in gaps}
        return {"results": str(self.results), "metrics": metrics}


@dataclass(frozen=True)
class Comparison:
    baseline: Path
    baseline_metrics: dict[str, float]
    systems: list[Contender]
    images: int
    confidence: float
    signature: str
    trained_on: dict[str, int]
    """By file, where any: the compared images that its model was trained on."""

    def document(self) -> dict[str, Any]:
        """As `capt compare --json` prints it."""
        return {
            "baseline": str(self.baseline),
            "baseline_metrics": all_defined(self.baseline_metrics),
            "systems": [system.document() for system in self.systems],
            "images": self.images,
            "confidence": self.confidence,
            "signature": self.signature,
            "trained_on": self.trained_on,
        }


@collector_paused()
def compare(
    results: Sequence[Path],
    references: Path | Sequence[Path] = (),
    settings: ScoreSettings | None = None,
    *,
    options: ColumnOptions = USUAL,
    images: Path | None = None,
    device: str = "auto",
    progress: Progress = QUIET,
) -> Comparison:
    """Compares each later file of results with the first. `images` is the folder of the pictures."""
    if len(results) < 2:
        raise InputError("A comparison needs two or more files of results. The first is the baseline.")
    settings = settings or ScoreSettings()
    written = [read_results(path, options.encoding) for path in results]
    names = map(captioned_names, written)
    reference_set = ReferenceSet.open(references, results[0], names, settings, options, images, progress)
    systems = [
        system_of(own, path, reference_set, progress) for own, path in zip(written, results, strict=True)
    ]
    if not settings.intersect:
        _check_same_images(systems, reference_set)
    places = _shared_images(systems, progress)
    note_subset(places, reference_set, progress)

    scorer = scorer_for(reference_set, places, settings, device, progress)
    baseline, *others = [scorer.score([system.results[p].caption for p in places]) for system in systems]
    found = differences(baseline, others, settings.resamples, settings.seed, settings.confidence)
    contenders = [
        Contender(path, scores.metrics, gaps)
        for path, scores, gaps in zip(results[1:], others, found, strict=True)
    ]
    signature = signature_of(scorer, settings, resampled=True)
    learned = {str(system.path): count for system in systems if (count := system.trained_on(places))}
    return Comparison(
        results[0], baseline.metrics, contenders, len(places), settings.confidence, signature, learned
    )


def _check_same_images(systems: Sequence[System], references: ReferenceSet) -> None:
    baseline, *others = systems
    for other in others:
        if unshared := sorted(baseline.results.keys() ^ other.results.keys()):
            ids = listing(references.images[place].id for place in unshared)
            raise InputError(
                f"{baseline.path} and {other.path} caption different images ({len(baseline.results):,} and "
                f"{len(other.results):,}): only one has {ids}. "
                "Give --intersect to compare on those that all have."
            )


def _shared_images(systems: Sequence[System], progress: Progress) -> list[int]:
    shared = set.intersection(*(set(system.results) for system in systems))
    if not shared:
        raise InputError(f"{listing(system.path for system in systems)} have no image in common.")
    for system in systems:
        if extra := len(system.results) - len(shared):
            progress.note(f"Leaving out {extra:,} images of {system.path} that another system lacks.")
    return sorted(shared)
