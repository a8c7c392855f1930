"""A finished cell's scores on every bootstrap resample, computed once."""

from contextlib import suppress

from ...artifacts.captioned import CaptionedImage
from ...artifacts.record import Origin, digest_of
from ...artifacts.resampled import Resampled, read_resampled, resampled_path, write_resampled
from ...artifacts.scores import read_scores
from ...core.errors import InputError
from ...core.metrics.bootstrap import resample
from ...core.over_seeds import Sample
from ...core.progress import SILENT
from ..evaluation import Benchmark, collector_paused
from ..pairing import ReferenceSet, read_system
from ..workspace import Workspace


def resampled_scores(workspace: Workspace) -> Resampled:
    settings, scores = workspace.settings.score, workspace.path("scores")
    record = read_scores(scores)[1]
    wanted = Origin(
        record.settings | {f"score.{key}": getattr(settings, key) for key in ("resamples", "seed")},
        record.inputs | {"scores": record.digest},
    )
    with suppress(InputError):
        resampled, origin = read_resampled(resampled_path(scores))
        if origin == wanted:
            return resampled
    resampled = _resample(workspace)
    write_resampled(resampled_path(scores), resampled, wanted)
    return resampled


@collector_paused()
def _resample(workspace: Workspace) -> Resampled:
    settings, entries = workspace.settings.score, workspace.entries(workspace.selection)
    listed = [CaptionedImage(e.id, e.file, e.split, e.captions, e.chart) for e in entries]
    references = ReferenceSet(str(workspace.path("dataset")), listed, training=[])
    results = read_system(workspace.path("captions"), references, SILENT).results
    # In the order of their ids, so that a resample has the same images in every cell.
    places = sorted(results, key=lambda place: str(references.images[place].id))
    images = [references.images[place] for place in places]
    benchmark = Benchmark(images, settings, SILENT)
    scores = benchmark.score([results[place].caption for place in places])
    (draws,) = resample([scores], settings.resamples, settings.seed)
    return Resampled(
        metrics=dict(zip(scores.names, map(Sample, scores.metrics.values(), draws), strict=True)),
        images=len(images),
        references=digest_of({str(image.id): sorted(image.captions) for image in images}),
        signature=benchmark.signature(resampled=False),
    )
