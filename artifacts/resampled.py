"""`scores.resampled.h5`: a run's scores on each bootstrap resample, so that a table never scores it again."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.over_seeds import Sample
from .storage import hdf5
from .storage.record import Format, Provenance

RESAMPLED = Format("capt.resampled-scores", 1, "sweep")


@dataclass(frozen=True)
class Resampled:
    metrics: dict[str, Sample]
    images: int
    references: str
    """The digest of the images' ids and references. Runs that have the same one can be paired."""
    signature: str
    trained_on: int | None = None


def resampled_path(scores: Path) -> Path:
    return scores.with_suffix(".resampled.h5")


def write_resampled(path: Path, resampled: Resampled, provenance: Provenance) -> None:
    samples = resampled.metrics.values()
    about = vars(resampled) | {"metrics": list(resampled.metrics)}
    arrays = {"scores": np.array([s.score for s in samples]), "draws": np.array([s.draws for s in samples])}
    hdf5.write(path, RESAMPLED, provenance, about, arrays)


def read_resampled(path: Path) -> tuple[Resampled, Provenance]:
    record, about, arrays = hdf5.read(path, RESAMPLED)
    samples = map(Sample, arrays["scores"].tolist(), arrays["draws"])
    metrics = dict(zip(about["metrics"], samples, strict=True))
    return Resampled(**about | {"metrics": metrics}), record.provenance
