"""`score`: a run's captions → `scores.json`."""

from ..artifacts.captioned import CaptionedImage
from ..artifacts.files import check_output
from ..artifacts.scores import write_scores
from ..core.errors import counted, listing
from .evaluation import report_on
from .job import Job
from .pairing import ReferenceSet, read_system
from .stage import stage


@stage("score")
def score(job: Job) -> list[str]:
    workspace, settings = job.workspace, job.settings.score
    captions, dataset = workspace.path("captions"), workspace.path("dataset")
    check_output(job.out, captions, dataset, *settings.files.values())
    check_output(settings.per_image, job.out, captions, dataset, *settings.files.values())
    entries = workspace.entries(workspace.selection)
    references = ReferenceSet(
        name=f"{dataset} ({workspace.selection})",
        images=[CaptionedImage(e.id, e.file, e.split, e.captions, e.chart) for e in entries],
        training=[caption for entry in workspace.entries("train") for caption in entry.captions],
        way_out="Run `capt decode` again.",
    )
    system = read_system(captions, references, job.progress)
    if lacking := [entry.id for place, entry in enumerate(entries) if place not in system.captioned]:
        count = f"{len(lacking):,} of {len(entries):,}"
        job.progress.warn(f"{count} images got no caption, and are not scored: {listing(lacking)}.")
    report = report_on(system, references, settings, job.progress)
    write_scores(job.out, report, job.origin)
    return [f"{counted(report.images, 'image')} scored"]
