"""The dataset that `prepare` would write now. It is cheap, so planning builds it in memory too."""

import unicodedata
from contextlib import suppress
from pathlib import Path

from ...artifacts.caption_formats.coco import read_boxes
from ...artifacts.caption_formats.folders import SHARDS, contents_of
from ...artifacts.dataset import Dataset, Entry, Split
from ...artifacts.storage.files import check_sizes
from ...artifacts.storage.record import Provenance, digest_of
from ...core.errors import InputError, listing
from ...core.progress import Progress
from ..engine.digests import file_digests
from ..settings.recorded import setting_differences
from ..trained.learned import learned_before_extraction
from ..trained.starting_point import reused_models
from ..workspace import Workspace
from .gathering import gather
from .splitting import Past, assign_splits, identical_files
from .unpacking import unpack, unpacked_folder

_DRAWING = ("data.held_out", "data.split_seed", "data.group_by")


def build_dataset(workspace: Workspace, progress: Progress, unpacking: bool = False) -> Dataset:
    """Only with `unpacking` is anything written: the pictures that are inside a source."""
    data = workspace.settings.data
    if not data.sources:
        raise InputError(
            "There is no data yet. Give --captions FILE and --images DIR, or set them in [data]."
        )
    provenance, gathered = sources_of(workspace), gather(data, unpacked_folder(workspace), progress)
    root, images, packed = gathered
    if packed and unpacking:
        unpack(gathered, unpacked_folder(workspace), progress)
    boxes = read_boxes(data.boxes, data.encoding) if data.boxes else {}
    entries = [
        Entry(
            id=image.id,
            file=image.file,
            split=image.split or "train",
            captions=[text for caption in image.captions if (text := _cleaned(caption))],
            boxes=boxes.get(str(image.id), []),
            labels=[_cleaned(label) for label in image.labels],
            chart=image.chart,
        )
        for image in images
    ]
    models = [] if all(image.split for image in images) else reused_models(workspace)
    past = Past(_present_splits(workspace), learned_before_extraction(workspace, models, root, entries))
    twins = identical_files(root, images)
    assign_splits(images, twins, data, past, progress)
    if parted := [alike for alike in twins if len({image.split for image in alike} - {None}) > 1]:
        pairs = (" and ".join(f"{image.file} ({image.split})" for image in alike[:3]) for alike in parted)
        progress.warn(
            f"The same picture is in two splits: {listing(pairs, 3)}. Remove one of each pair. Until then, "
            "scores say how many of their pictures the model has learned from."
        )
    if unplaced := [image.file for image in images if not image.split]:
        progress.note(f"{len(unplaced):,} images are in no split and are left out: {listing(unplaced, 3)}.")
    placed = []
    for entry, image in zip(entries, images, strict=True):
        if image.split:
            entry.split = image.split
            placed.append(entry)
    return Dataset.of(root, placed, provenance)


def _present_splits(workspace: Workspace) -> dict[str, Split]:
    """A run keeps the split that it has, unless it is told to draw another."""
    with suppress(InputError):
        dataset = workspace.dataset()
        drawing = [
            {key: settings[key] for key in _DRAWING if key in settings}
            for settings in (dataset.record.settings, workspace.settings.flat("data"))
        ]
        if drawing[0] and not setting_differences(*drawing):
            return {entry.file: entry.split for entry in dataset.entries}
    return {}


def _cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", " ").split()))


def sources_of(workspace: Workspace) -> Provenance:
    """The settings of [data], and the digests of the files that they name."""
    data = workspace.settings.data
    paths = {f"data.{key}": path for key, path in (data.sources | {"boxes": data.boxes}).items() if path}
    if data.images and not data.captions:  # It may be what holds the captions.
        paths["data.images"] = data.images
    check_sizes(path for path in paths.values() if path.suffix.lower() not in SHARDS)  # Those are streamed.
    folders = {key: _folder_digest(workspace, path) for key, path in paths.items() if path.is_dir()}
    settings = workspace.settings.flat("data", "captions", "images", "train", "val", "test", "boxes")
    chosen = {key: value for key, value in settings.items() if value is not None}
    return Provenance(chosen, file_digests(workspace, paths) | folders)


def _folder_digest(workspace: Workspace, folder: Path) -> str:
    """Which images a folder has, and what its files say of them."""
    contents = contents_of(folder)
    texts = {name: folder / name for name in (*contents.metadata, *contents.sidecars.values())}
    check_sizes(texts.values())
    shards = {name: folder / name for name in contents.shards}
    return digest_of([contents.images, file_digests(workspace, texts | shards)])
