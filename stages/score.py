"""`score`: a run's captions → `scores.json`."""

from ..artifacts.captioned import CaptionedImage
from ..artifacts.scores import write_scores
from .evaluation import report_on
from .job import Job
from .pairing import ReferenceSet, read_system
from .stage import stage


@stage("score")
def score(job: Job) -> list[str]:
    workspace = job.workspace
    images = [CaptionedImage(e.id, e.file, e.split, e.captions) for e in workspace.entries(workspace.selection)]
    training = [caption for entry in workspace.entries("train") for caption in entry.captions]
    references = ReferenceSet(str(workspace.path("dataset")), images, training)
    system = read_system(workspace.path("captions"), references, job.progress)
    write_scores(job.out, report_on(system, references, job.settings.score, job.progress), job.origin)
    return []
