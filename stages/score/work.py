"""The work of `score`."""

from ...artifacts.caption_formats.captioned import CaptionedImage
from ...artifacts.caption_formats.columns import ColumnOptions
from ...artifacts.caption_formats.results import read_results
from ...artifacts.scores import write_scores
from ...core.errors import counted, listing
from ...core.progress import Progress
from ..engine.context import StageContext
from ..engine.plan import why_stale
from ..evaluation import Scored, report_on, scored
from ..evaluation.pairing import ReferenceSet, paired, reads_references
from ..settings import ScoreSettings
from ..workspace import Workspace
from . import score


def run(context: StageContext) -> list[str]:
    workspace, settings = context.workspace, context.settings.score
    report = report_on(scored_run(workspace, context.progress), settings)
    write_scores(context.out, report, context.provenance)
    if why := why_stale(workspace, score):
        context.progress.warn(f"{context.out} is stale: {why}.")
    return [f"{counted(report.images, 'image')} scored"]


def scored_run(workspace: Workspace, progress: Progress) -> Scored:
    """Kept with the workspace, so that a sweep resamples the scores without running Java again."""
    provenance = score.provenance(workspace)
    settings = workspace.settings.score.model_copy(update={"metrics": provenance.settings["score.metrics"]})
    return workspace.kept("scores", provenance, lambda: _score(workspace, settings, progress))


def _score(workspace: Workspace, settings: ScoreSettings, progress: Progress) -> Scored:
    entries = workspace.entries(workspace.selection)
    references = ReferenceSet(
        name=f"{workspace.path('dataset')} ({workspace.selection})",
        images=list(map(CaptionedImage.of, entries)),
        training=[caption for entry in workspace.entries("train") for caption in entry.captions],
        root=workspace.dataset().root,
        way_out="Run `capt decode` again.",
        options=ColumnOptions(encoding=workspace.settings.data.encoding),
        are_read=reads_references(settings),
    )
    path = workspace.path("captions")
    system = paired(read_results(path), path, references, progress)
    if lacking := [entry.id for place, entry in enumerate(entries) if place not in system.captioned]:
        count = f"{len(lacking):,} of {len(entries):,}"
        progress.warn(f"{count} images got no caption, and are not scored: {listing(lacking)}.")
    return scored(system, references, settings, workspace.settings.device, progress)
