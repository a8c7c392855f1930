"""`synthesize`: generated images and their `dataset.json`."""

from collections.abc import Iterator

from ...artifacts.storage.record import Provenance
from ..engine.stage import Change, Input, Sharding, Stage
from ..prepare.dataset import DATASET
from ..settings.flags import WORKERS, Flag
from ..workspace import Workspace


def _agreed(workspace: Workspace) -> Provenance:
    folder = workspace.settings.synthesize.images
    return Provenance({"synthesize.images": folder and str(folder.resolve())})


class Synthesize(Stage):
    """Generate images with captions, and their dataset.json."""

    output = DATASET
    sharding = Sharding(_agreed)
    flags = (
        Flag("--count", "synthesize.count"),
        Flag("--seed", "synthesize.seed"),
        Flag("--style", "synthesize.style", "KIND"),
        Flag("--captions", "synthesize.captions", "KIND"),
        Flag("--val", "synthesize.val"),
        Flag("--test", "synthesize.test"),
        Flag("--images", "synthesize.images", "DIR"),
        Flag("--swapped", "synthesize.swapped"),
        WORKERS,
    )

    def inputs(self, workspace: Workspace) -> list[Input]:
        return []

    def params(self, workspace: Workspace) -> Provenance:
        return Provenance(workspace.settings.synthesize.shaping)

    def unused(self, workspace: Workspace) -> str | None:
        if workspace.settings.data.sources:
            return "the images are your own"
        return None if workspace.settings.synthesize.kind else "synthesize.kind is unset"

    def changes(self, workspace: Workspace) -> Iterator[Change]:
        settings = workspace.settings.synthesize
        folder = settings.images if settings.kind == "charts" else None
        if folder and folder.resolve() != workspace.dataset().root.resolve():
            yield Change("synthesize.images is another folder")

    def unrecorded(self, workspace: Workspace) -> list[object]:
        return [workspace.settings.synthesize.images]


synthesize = Synthesize()
