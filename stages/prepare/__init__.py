"""`prepare`: a user's captions and images → `dataset.json`."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ...artifacts.image_folder import is_file
from ...artifacts.storage.record import Provenance
from ...core.errors import InputError, listing
from ...core.progress import SILENT
from ..engine.freshness import images_are
from ..engine.stage import Change, Input, Revision, Stage
from ..settings.flags import DATA, DATASET_FILE, Flag
from ..trained.learned import learned_before_extraction
from ..trained.starting_point import reused_models
from ..workspace import Workspace
from .building import build_dataset, sources_of
from .dataset import CHARTS, DATASET
from .gathering import found_elsewhere
from .unpacking import lost_pictures


def _read_otherwise(workspace: Workspace) -> bool:
    dataset = workspace.dataset()
    if dataset.edited:
        return False
    try:
        now = build_dataset(workspace, SILENT).entries
    except InputError:
        return True
    if {e.name: e.captions for e in now} != {e.name: e.captions for e in dataset.entries}:
        return True
    files = {entry.name: entry.file for entry in now}
    return any(files[e.name] != e.file and is_file(dataset.root / e.file) for e in dataset.entries)


class Prepare(Stage):
    """Turn your captions and images into dataset.json."""

    output = DATASET
    views = (CHARTS,)
    flags = (
        *DATA,
        Flag("--boxes", "data.boxes", "FILE"),
        Flag("--held-out", "data.held_out", "SHARE"),
        Flag("--split-seed", "data.split_seed"),
        DATASET_FILE,
    )
    revisions = (
        Revision(2, "these files may have been misread, or matched with wrong images", _read_otherwise),
    )

    def inputs(self, workspace: Workspace) -> list[Input]:
        return []

    def params(self, workspace: Workspace) -> Provenance:
        return sources_of(workspace)

    def unused(self, workspace: Workspace) -> str | None:
        generated = workspace.settings.synthesize.kind and not workspace.settings.data.sources
        return "the images are generated. For your own, give --captions and --images" if generated else None

    def given(self, workspace: Workspace) -> bool:
        by_hand = not workspace.settings.data.sources and self.path(workspace).exists()
        return by_hand or super().given(workspace)

    def changes(self, workspace: Workspace) -> Iterator[Change]:
        data, dataset = workspace.settings.data, workspace.dataset()
        if lost := lost_pictures(dataset):
            yield Change(f"{images_are(lost)} no longer unpacked")
        elif data.images and data.images.is_dir() and data.images.resolve() != dataset.root.resolve():
            yield Change("data.images is another folder")
        elif found := found_elsewhere(data, dataset):
            yield Change(f"{images_are(found)} now under another name: {listing(found, 3)}")
        elif _holds_out_learned(workspace):
            yield Change("the model has learned from images that are held out")

    def unrecorded(self, workspace: Workspace) -> list[object]:
        return [workspace.settings.data.images]

    def foresee(self, workspace: Workspace) -> Workspace:
        return replace(workspace, expected_dataset=build_dataset(workspace, SILENT))


def _holds_out_learned(workspace: Workspace) -> bool:
    """And in a split that was drawn: one that the user gave stays as it is."""
    dataset = workspace.dataset()
    learned = learned_before_extraction(workspace, reused_models(workspace), dataset.root, dataset.entries)
    if held_out := {e.name for e in dataset.entries if e.split != "train" and e.name in learned}:
        with suppress(InputError):
            return any(e.name in held_out for e in build_dataset(workspace, SILENT).split("train"))
    return False


prepare = Prepare()
