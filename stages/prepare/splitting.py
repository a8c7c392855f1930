"""A split for the images that were given none. It depends on their file names, and on no id or order."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...artifacts.caption_formats.captioned import CaptionedImage
from ...artifacts.caption_formats.columns import BY_FOLDER
from ...artifacts.dataset import SPLITS, Split
from ...artifacts.image_folder import folded, without_suffix
from ...core.errors import counted, listing
from ...core.progress import Progress
from ..settings import DataSettings

Group = list[CaptionedImage]


class Past(NamedTuple):
    """What overrules the draw."""

    splits: Mapping[str, Split] = {}
    """By file: those that the run has already."""
    learned: Container[str] = ()
    """The ids of the images that a reused model has learned from."""


def assign_splits(
    images: list[CaptionedImage], twins: list[Group], data: DataSettings, past: Past, progress: Progress
) -> None:
    """An image is left without one where it belongs in a split whose list does not have it."""
    if torn := [f"{image.file} ({image.split})" for image in images if image.torn]:
        progress.warn(
            f"{counted(len(torn), 'image')} in two splits, kept in the held-out one: {listing(torn)}."
        )
    listed = [split for split in SPLITS if getattr(data, split)]
    names, earlier_names = _short_names(image.file for image in images), _short_names(past.splits)
    by_name = {earlier_names[file]: split for file, split in past.splits.items()}  # The root may have moved.
    spare: dict[float, Group] = {}
    spread, withdrawn = [], []
    for key, group in _groups(images, twins, names, data).items():
        given = {image.split for image in group if image.split}
        spread += [key] if len(given) > 1 and data.group_by else []
        had = [past.splits.get(image.file) or by_name.get(names[image.file]) for image in group]
        learned = any(str(image.id) in past.learned for image in group)
        usual = min(filter(None, had), key=SPLITS.index, default=data.drawn_split(key))
        for image, own in [(image, own) for image, own in zip(group, had, strict=True) if not image.split]:
            split = max(given, key=SPLITS.index) if given else own or usual
            if learned and not given and split != "train":
                split = "train"
                withdrawn.append(image.file)
            is_free = split not in listed or (given and data.group_by)
            image.split = split if is_free else None if "train" in listed else "train"
        if not (given or learned) and all(image.split == "train" for image in group):
            spare[data.uniform(key)] = group
    if spread:
        progress.warn(f"The splits that were given part {counted(len(spread), 'group')}: {listing(spread)}.")
    if withdrawn:
        progress.note(
            f"The model has learned from {counted(len(withdrawn), 'image')} drawn for validation or test, "
            f"which go to the training split: {listing(withdrawn, 3)}."
        )
    if data.held_out:
        _fill_empty({"val", "test"} - {*listed, *(image.split for image in images)}, spare, progress)


def _short_names(files: Iterable[str]) -> dict[str, str]:
    """Each file's name, whatever its case and suffix, with as many folders as it takes to tell it apart."""
    paths = {file: folded(without_suffix(file)) for file in files}
    waiting, short, depth = set(paths.values()), dict[str, str](), 0
    while waiting:
        depth += 1
        endings = {path: "/".join(path.split("/")[-depth:]) for path in waiting}
        counts = Counter(endings.values())
        short |= {path: end for path, end in endings.items() if counts[end] == 1 or end == path}
        waiting = {path for path in waiting if path not in short}
    return {file: short[path] for file, path in paths.items()}


def _groups(
    images: Sequence[CaptionedImage], twins: Iterable[Group], names: Mapping[str, str], data: DataSettings
) -> dict[str, Group]:
    """An image in no group is one of its own. Identical files join their groups, under the shortest name."""
    by_folder = data.group_by == BY_FOLDER and not any(image.group for image in images)
    joined: dict[str, str] = {}

    def key_of(image: CaptionedImage) -> str:
        key = folded(image.file.rpartition("/")[0] if by_folder else image.group) or names[image.file]
        while key in joined:
            key = joined[key]
        return key

    for alike in twins:
        first, *others = sorted(set(map(key_of, alike)), key=lambda key: (len(key), key))
        joined |= dict.fromkeys(others, first)
    groups = defaultdict(list)
    for image in images:
        groups[key_of(image)].append(image)
    return groups


def identical_files(root: Path, images: Sequence[CaptionedImage]) -> list[Group]:
    """Only files of one size are opened, and only those that also end alike are read whole."""

    def size(path: Path) -> object:
        return path.stat().st_size

    def ending(path: Path) -> object:
        with path.open("rb") as file:
            file.seek(max(path.stat().st_size - 256, 0))
            return file.read()

    def digest(path: Path) -> object:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def divided(group: Iterable[CaptionedImage], mark_of: Callable[[Path], object]) -> list[Group]:
        marked = defaultdict(list)
        for image in group:
            with suppress(OSError, ValueError):
                marked[mark_of(root / image.file)].append(image)
        return [alike for mark, alike in marked.items() if mark and len(alike) > 1]

    groups = [list(images)]
    for mark_of in (size, ending, digest):
        groups = [alike for group in groups for alike in divided(group, mark_of)]
    return groups


def _fill_empty(empty: set[str], spare: dict[float, Group], progress: Progress) -> None:
    """Among a handful of images the draw may leave a split empty, and then nothing could be trained."""
    for split in [split for split in SPLITS if split in empty]:
        if len(spare) > 1:
            group = spare.pop(min(spare))
            for image in group:
                image.split = split
            progress.warn(
                f"No image fell to {split}, so it gets {listing((image.file for image in group), 3)}. "
                "Add images, or raise --held-out."
            )
