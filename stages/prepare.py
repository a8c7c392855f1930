"""`prepare`: a user's captions and images → `dataset.json`."""

from collections import Counter
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ..artifacts.captioned import CaptionedImage
from ..artifacts.coco import read_boxes
from ..artifacts.dataset import SPLITS, Dataset, Entry, Split, read_dataset, write_dataset
from ..artifacts.flickr import read_names
from ..artifacts.record import Origin, digest_of
from ..artifacts.sources import read_captions
from ..core.errors import InputError, listing
from ..core.progress import Progress
from .job import Job
from .settings import DataSettings
from .stage import stage


@stage("prepare")
def prepare(job: Job) -> list[str]:
    dataset = build_dataset(job.settings.data, job.origin, job.progress)
    missing = [entry.file for entry in dataset.entries if not (dataset.root / entry.file).is_file()]
    if len(missing) == len(dataset.entries) and not job.workspace.path("features").exists():
        raise InputError(
            f"None of the images is in {dataset.root}: there is no {dataset.root / missing[0]}. "
            "Set --images to the folder that those names start from."
        )
    if missing:
        job.progress.warn(f"{dataset.root} lacks {len(missing):,} of the images: {listing(missing)}.")
    return save_dataset(job, dataset)


def save_dataset(job: Job, dataset: Dataset) -> list[str]:
    edited = job.out.exists()
    with suppress(InputError):
        edited = job.workspace.load(job.out, read_dataset).edited
    if edited:
        job.progress.warn(f"{job.out} was changed by hand, so it is kept beside the new one.")
    write_dataset(job.out, dataset, keep_previous=edited)
    counts = Counter(entry.split for entry in dataset.entries)
    captions = sum(len(entry.captions) for entry in dataset.entries)
    splits = ", ".join(f"{counts[split]:,} {split}" for split in SPLITS)
    return [f"{len(dataset.entries):,} images ({splits}) with {captions:,} captions"]


def build_dataset(data: DataSettings, origin: Origin, progress: Progress) -> Dataset:
    if data.captions is None or data.images is None:
        raise InputError(
            "There is no data yet. Give --captions FILE and --images DIR, or set them in [data]."
        )
    images = read_captions(data.captions)
    if nameless := [image.id for image in images if not image.file]:
        raise InputError(f"{data.captions} gives no file name for images {listing(nameless)}. Add them.")
    splits = _splits(images, data, progress)
    if unplaced := [image.file for image in images if str(image.id) not in splits]:
        progress.note(f"{len(unplaced):,} images are in no split and are left out: {listing(unplaced, 3)}.")
    boxes = read_boxes(data.boxes) if data.boxes else {}
    entries = [
        Entry(
            id=image.id,
            file=_locate(image.file, data.images),
            split=splits[str(image.id)],
            captions=[text for caption in image.captions if (text := " ".join(caption.split()))],
            boxes=boxes.get(str(image.id), []),
        )
        for image in images
        if str(image.id) in splits
    ]
    return Dataset.of(data.images, entries, origin)


def _locate(file: str, root: Path) -> str:
    """Karpathy's `val2014/x.jpg` is also found where the folders were merged into one."""
    name = PurePosixPath(file).name
    return name if name != file and not (root / file).exists() and (root / name).exists() else file


def _splits(images: list[CaptionedImage], data: DataSettings, progress: Progress) -> dict[str, Split]:
    """Lists come first, then the file's own splits, and last a split by each image's id."""
    lists: dict[Split, Path] = {split: path for split in SPLITS if (path := getattr(data, split))}
    if not lists:
        return {str(image.id): image.split or _split_by_id(str(image.id), data.held_out) for image in images}

    splits: dict[str, Split] = {}
    for split, path in lists.items():
        ids = _listed(images, path, progress)
        if twice := [id for id in ids if id in splits]:
            progress.warn(f"{path} lists images of another split, and they go to {split}: {listing(twice)}.")
        splits |= dict.fromkeys(ids, split)
    for image in images:
        rest = image.split or _split_by_id(str(image.id), data.held_out)
        if "train" not in lists:
            splits.setdefault(str(image.id), "train" if rest in lists else rest)
        elif rest not in lists:
            splits.setdefault(str(image.id), rest)
    return splits


def _listed(images: list[CaptionedImage], path: Path, progress: Progress) -> list[str]:
    ids: dict[str, str] = {}
    for image in images:
        file = PurePosixPath(image.file)
        ids |= dict.fromkeys([file.stem, file.name, image.file], str(image.id))
    ids |= {str(image.id): str(image.id) for image in images}
    names = read_names(path)
    unknown = [name for name in names if name not in ids]
    if len(unknown) == len(names):
        raise InputError(
            f"{path} names none of the captioned images. It needs a file name or id on each line."
        )
    if unknown:
        progress.warn(f"{path} names {len(unknown):,} images that have no captions: {listing(unknown)}.")
    return [ids[name] for name in names if name in ids]


def _split_by_id(id: str, held_out: float) -> Split:
    """An image stays in its split however many others are added."""
    lot = int(digest_of(id)[:8], 16) / 16**8
    return "test" if lot < held_out else "val" if lot < 2 * held_out else "train"
