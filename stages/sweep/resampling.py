"""A finished cell's scores on every bootstrap resample, computed once."""

from contextlib import suppress

from ...artifacts.resampled import Resampled, read_resampled, resampled_path, write_resampled
from ...artifacts.scores import read_scores
from ...artifacts.storage.record import Provenance, digest_of
from ...core.collector import collector_paused
from ...core.errors import InputError
from ...core.metrics.bootstrap import resample
from ...core.over_seeds import Sample
from ...core.progress import SILENT
from ..evaluation import signature_of
from ..score.work import scored_run
from ..workspace import Workspace


def resampled_scores(workspace: Workspace) -> Resampled:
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
