"""`synthesize`: generated images and their `dataset.json`."""

from ..artifacts.dataset import Dataset, Entry, Split
from ..artifacts.files import atomic
from ..core.errors import InputError
from ..core.prefetch import prefetched
from ..core.vision.scenes import make_scene
from .job import Job
from .prepare import save_dataset
from .stage import stage

_SPLIT_BY_LAST_DIGIT: dict[int, Split] = {8: "val", 9: "test"}


@stage("synthesize")
def synthesize(job: Job) -> list[str]:
    settings, root = job.settings.synthesize, job.out.parent / "images"
    if settings.kind is None:
        raise InputError('There is nothing to draw. Set synthesize.kind = "scenes".')

    def draw(index: int) -> Entry:
        scene, file = make_scene(settings.seed, index), f"scene-{index:06}.png"
        with atomic(root / file) as temporary:
            scene.draw().save(temporary, "PNG")
        split = _SPLIT_BY_LAST_DIGIT.get(index % 10, "train")
        return Entry(
            index, file, split, scene.captions, [shape.box for shape in scene.shapes], scene.relations
        )

    entries = []
    with job.progress.task("draw", settings.count, "images") as advance:
        for entry in prefetched(draw, range(settings.count), job.settings.workers):
            entries.append(entry)
            advance(1)
    return save_dataset(job, Dataset.of(root, entries, job.origin))
