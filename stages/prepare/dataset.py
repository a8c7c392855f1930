"""The dataset as other stages read it: its captions, and the data of its charts."""

from collections.abc import Callable
from dataclasses import replace

from ...artifacts import dataset
from ...artifacts.storage.record import Record, digest_of
from ...core.charts.chart import digest_text
from ...core.errors import InputError, listing
from ...core.progress import SILENT
from ..engine.freshness import differences
from ..engine.stage import Artifact, Stage
from ..workspace import Workspace
from .building import build_dataset, sources_of


class _Dataset(Artifact):
    def record(self, workspace: Workspace) -> Record:
        return workspace.dataset().record

    def digest(self, workspace: Workspace, split: str | None) -> str:
        return dataset.captions_digest(workspace.entries(split or "all"))

    def check(self, workspace: Workspace, reader: Stage) -> None:
        def read_in(each: Workspace) -> object:
            return [
                [(e.name, e.file, e.boxes, e.labels) for e in each.dataset().entries]
                if read.per_image
                else {
                    e.name: read.artifact == self.name and e.captions
                    for e in each.entries(read.split or "all")
                }
                for read in reader.inputs(workspace)
                if read.split or read.artifact == self.name
            ]

        check_prepared(workspace, read_in)


class _Charts(Artifact):
    def digest(self, workspace: Workspace, split: str | None) -> str:
        return digest_of({e.name: digest_text(e.chart) for e in workspace.entries(split or "all") if e.chart})


DATASET = _Dataset("dataset", dataset.DATASET, "captions")
CHARTS = _Charts("charts", dataset.DATASET, view_of=("dataset",))


def check_prepared(workspace: Workspace, read_in: Callable[[Workspace], object]) -> None:
    """Refuses if the user's files have changed since `prepare`, in what is read of them."""
    path = workspace.path("dataset")
    if workspace.given("dataset") or not workspace.settings.data.sources or not path.exists():
        return
    if changed := differences(workspace.dataset().record.provenance, sources_of(workspace)):
        now = replace(workspace, images_only=False)
        if read_in(replace(now, expected_dataset=build_dataset(now, SILENT))) != read_in(now):
            raise InputError(
                f"{path} is out of date: {listing(changed)}. Run `capt prepare` first, or `capt run`."
            )
