"""`score`: a run's captions → `scores.json`."""

from ...artifacts.caption_formats.captioned import CaptionedImage
from ...artifacts.caption_formats.columns import Wanted
from ...artifacts.caption_formats.results import read_results
from ...artifacts.scores import write_scores
from ...core.errors import counted, listing
from ...core.progress import Progress
from ..engine.catalog import STAGES, wanted_origin
from ..engine.context import Job
from ..engine.plan import why_stale
from ..engine.running import stage
from ..evaluation import Scored, report_on, scored
from ..evaluation.pairing import ReferenceSet, paired
from ..workspace import Workspace


@stage("score")
def score(job: Job) -> list[str]:
    workspace, settings = job.workspace, job.settings.score
    report = report_on(scored_run(workspace, job.progress), settings)
    write_scores(job.out, report, job.origin)
    if why := why_stale(workspace, STAGES["score"]):
        job.progress.warn(f"{job.out} is stale: {why}.")
    return [f"{counted(report.images, 'image')} scored"]


def scored_run(workspace: Workspace, progress: Progress) -> Scored:
    """Kept with the workspace, so that a sweep resamples the scores without running Java again."""
    origin = wanted_origin(workspace, STAGES["score"])
    return workspace.kept(
        "scores", origin, lambda: _score(workspace, origin.settings["score.metrics"], progress)
    )


def _score(workspace: Workspace, metrics: list[str], progress: Progress) -> Scored:
    entries = workspace.entries(workspace.selection)
    references = ReferenceSet(
        name=f"{workspace.path('dataset')} ({workspace.selection})",
        images=[CaptionedImage(e.id, e.file, e.split, e.captions, e.chart) for e in entries],
        training=[caption for entry in workspace.entries("train") for caption in entry.captions],
        way_out="Run `capt decode` again.",
        wanted=Wanted(encoding=workspace.settings.data.encoding),
    )
    path = workspace.path("captions")
    system = paired(read_results(path), path, references, progress)
    if lacking := [entry.id for place, entry in enumerate(entries) if place not in system.captioned]:
        count = f"{len(lacking):,} of {len(entries):,}"
        progress.warn(f"{count} images got no caption, and are not scored: {listing(lacking)}.")
    return scored(
        system, references, workspace.settings.score.model_copy(update={"metrics": metrics}), progress
    )
