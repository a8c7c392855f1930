"""`prepare`: a user's captions and images → `dataset.json`."""

import filecmp
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from ..artifacts.coco import read_boxes
from ..artifacts.dataset import Dataset, Entry
from ..artifacts.image_folder import folded, is_file, is_image_name, walk
from ..artifacts.record import Origin
from ..core.errors import InputError, counted, listing
from ..core.progress import Progress
from .dataset_output import save_entries
from .gathering import gather, root_of
from .job import Job
from .settings import DataSettings
from .splitting import assign_splits
from .stage import stage

_MARKUP = re.compile(r"</[a-z]+>|<br ?/?>|&(?:[a-z]{2,6}|#\d+);|\x1b")


@stage("prepare")
def prepare(job: Job) -> list[str]:
    dataset = build_dataset(job.settings.data, job.origin, job.progress)
    present = [entry for entry in dataset.entries if is_file(f"{dataset.root}/{entry.file}")]
    _check_missing(job, dataset, present)
    if present and (unnamed := _unnamed(job.settings.data, dataset)):
        job.progress.note(
            f"{dataset.root} has {counted(len(unnamed), 'other image')}, which the dataset leaves out: "
            f"{listing(unnamed, 3)}. An image is used once the captions name it."
        )
    if twins := _twins(dataset.root, present):
        job.progress.warn(
            f"The same picture is in two splits, which flatters scores: {listing(twins, 3)}. "
            "Remove one of each pair, or keep them together with --group-by."
        )
    if marked := [entry.file for entry in dataset.entries if any(map(_MARKUP.search, entry.captions))]:
        job.progress.warn(
            f"The captions of {counted(len(marked), 'image')} hold HTML or control codes, which a model "
            f"would learn as words: {listing(marked, 3)}."
        )
    return [*save_entries(job, dataset.root, dataset.entries), *_about_captions(dataset.entries)]


def _check_missing(job: Job, dataset: Dataset, present: list[Entry]) -> None:
    found = {entry.file for entry in present}
    missing = [entry.file for entry in dataset.entries if entry.file not in found]
    if not missing or (job.settings.features.imports and not present):
        return
    if present or job.workspace.path("features").exists():
        job.progress.warn(f"{dataset.root} lacks {len(missing):,} of the images: {listing(missing)}.")
    # A recipe may name a folder of images that someone who imports features has never made.
    elif "data.images" in job.workspace.overrides or (
        job.settings.data.images and any(map(is_image_name, walk(dataset.root)))
    ):
        raise InputError(
            f"None of the images is in {dataset.root} or beneath it: there is no {missing[0]}. "
            "Set --images to their folder, or leave it out if their features will be imported."
        )
    else:
        job.progress.warn(
            f"None of the images is in {dataset.root}. Give --images, or `capt extract-features --import`."
        )


def _unnamed(data: DataSettings, dataset: Dataset) -> list[str]:
    """Such as pictures that were added while their rows were not yet saved."""
    if not (data.images and data.captions) or data.train or data.val or data.test:
        return []
    named = {folded(entry.file) for entry in dataset.entries}
    with suppress(InputError):
        return sorted(
            file for file in walk(dataset.root) if is_image_name(file) and folded(file) not in named
        )
    return []


def _twins(root: Path, entries: list[Entry]) -> list[str]:
    """Files with the same bytes in different splits. Only those of equal size are opened."""
    by_size, by_end = defaultdict(list), defaultdict(list)
    for entry in entries:
        by_size[(root / entry.file).stat().st_size].append(entry)
    for size, alike in by_size.items():
        for entry in alike if size and len({entry.split for entry in alike}) > 1 else []:
            with suppress(PermissionError), (root / entry.file).open("rb") as file:
                file.seek(max(size - 256, 0))
                by_end[size, file.read()].append(entry)
    return [
        f"{first.file} ({first.split}) and {other.file} ({other.split})"
        for first, *others in by_end.values()
        for other in others
        if other.split != first.split and filecmp.cmp(root / first.file, root / other.file, shallow=False)
    ]


def _about_captions(entries: list[Entry]) -> list[str]:
    counts = sorted(len(entry.captions) for entry in entries if entry.captions)
    if not counts:
        return ["with no captions, these images can be decoded, and not trained on or scored"]
    each = (
        f"{counts[0]} to {counts[-1]} captions" if counts[0] < counts[-1] else counted(counts[0], "caption")
    )
    example = next(entry for entry in entries if entry.captions)
    lines = [f"{each} an image, as in {example.file}: {example.captions[0][:100]}"]
    if bare := [entry.file for entry in entries if not entry.captions]:
        lines.append(f"{counted(len(bare), 'image')} without a caption: {listing(bare, 3)}")
    return lines


def build_dataset(data: DataSettings, origin: Origin, progress: Progress) -> Dataset:
    if not data.sources:
        raise InputError(
            "There is no data yet. Give --captions FILE and --images DIR, or set them in [data]."
        )
    images = gather(data, progress)
    assign_splits(images, data, progress)
    if unplaced := [image.file for image in images if not image.split]:
        progress.note(f"{len(unplaced):,} images are in no split and are left out: {listing(unplaced, 3)}.")
    boxes = read_boxes(data.boxes, data.encoding) if data.boxes else {}
    entries = [
        Entry(
            id=image.id,
            file=image.file,
            split=image.split,
            captions=[text for caption in image.captions if (text := _cleaned(caption))],
            boxes=boxes.get(str(image.id), []),
            labels=[_cleaned(label) for label in image.labels],
            chart=image.chart,
        )
        for image in images
        if image.split
    ]
    return Dataset.of(root_of(data), entries, origin)


def _cleaned(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", " ").split()))
