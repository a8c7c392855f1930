"""The images of all a user's sources as one list, each matched with its file."""

import os
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...artifacts.caption_formats.captioned import LIST, TEXTS, CaptionedImage, Source
from ...artifacts.caption_formats.sources import make_ids_agree, read_source
from ...artifacts.dataset import SPLITS, Dataset
from ...artifacts.names import ImageFolder, is_relative, places_of, same_ending
from ...core.errors import InputError, listing
from ...core.progress import SILENT, Progress
from ..settings import DataSettings


class Gathered(NamedTuple):
    root: Path
    images: list[CaptionedImage]
    packed: list[Source]
    """Those that hold their pictures, which are yet to be written."""


def _root_of(data: DataSettings) -> Path:
    folders = [path if path.is_dir() else path.parent for path in data.sources.values()]
    return data.images or (folders[0] if data.captions else Path(os.path.commonpath(folders)))


def gather(data: DataSettings, unpacked: Path, progress: Progress) -> Gathered:
    """An image has a split if a source gives it one. The lists of splits overrule a file's own.

    `unpacked` is the folder for pictures that are inside a source.
    """
    paths, options = data.sources, data.options
    sources = {key: read_source(path, options, lists=key in SPLITS) for key, path in paths.items()}
    packed = [source for source in sources.values() if source.pictures]
    make_ids_agree(packed)
    all_packed = packed and all(source.pictures or source.format == LIST for source in sources.values())
    folder = ImageFolder(unpacked if all_packed and not data.images else _root_of(data))
    only_lists = all(source.format == LIST for source in sources.values())
    if only_lists and not data.captions and "images" not in paths:
        paths = {"images": folder.root} | paths
        sources = {"images": read_source(folder.root, options)} | sources
    choices = {name for name in options._fields for source in sources.values() if name in source.choices}
    options.check_heeded(choices, listing(paths.values()))

    images: dict[tuple[str, str], CaptionedImage] = {}
    named: dict[str, list[CaptionedImage]] = {}
    for key, source in sources.items():
        if source.format != LIST or key not in SPLITS:
            progress.note(f"Reading {paths[key]} as {source.format}.")
            if source.pictures:
                for image in source.images:
                    image.file = folder.from_root(unpacked / image.file)
            else:
                _locate(source, folder, paths[key], images_given=bool(data.images))
            named[key] = _merged(images, source.images)
            if key not in SPLITS and not any(image.captions for image in source.images):
                for image in named[key]:
                    image.split = image.split or "test"
    gathered = list(images.values())
    _tell_apart(gathered, progress)

    listed = {
        split: named.get(split) or _listed(gathered, sources[split], paths[split], folder.root, progress)
        for split in SPLITS
        if split in sources
    }
    # A split that is listed holds nothing else, unless it is training, which takes what is left over.
    for image in gathered:
        if image.split in listed:
            image.split = None if "train" in listed else "train"
    for chosen in listed.values():
        for image in chosen:
            image.split = None
    for split, chosen in listed.items():
        for image in chosen:
            image.put_in(split)
    return Gathered(folder.root, gathered, packed)


def _locate(source: Source, folder: ImageFolder, path: Path, images_given: bool) -> None:
    """Gives each image its file's true path. An id that was a file's name takes that file's spelling."""
    if source.format == TEXTS and (not images_given or path == folder.root):
        raise InputError(
            f"{path} holds no images. If its text files are their captions, give their folder with --images."
        )
    names = [image.file or str(image.id) for image in source.images]
    try:
        files, expected = _files(names, folder, path, images_given)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    written: dict[str, str] = {}
    for image, name in zip(source.images, names, strict=True):
        file = files.get(name)
        if file and not same_ending(other := written.setdefault(file, name), name):
            raise InputError(
                f"{path} names both {other} and {name}, and {folder.root} has only {file}. "
                "Set --images to the folder that those names start from."
            )
        if file and image.id == image.file:
            image.id = "/".join(file.split("/")[-name.count("/") - 1 :])
        image.file = file or (folder.from_root(expected / name) if expected and is_relative(name) else name)


def _files(
    names: list[str], folder: ImageFolder, path: Path, images_given: bool
) -> tuple[dict[str, str], Path | None]:
    """→ the file of each name that has one, and where the others are missing if that is not the root

    A source's names start from one place, or a `1.jpg` that `test/` lacks would be that of `train/`.
    """
    own = ImageFolder(path if path.is_dir() else path.parent)
    if own.root == folder.root:
        return folder.find_all(names, {}), None
    beside = [name for name in names if own.holds(name)]
    mostly_beside = 2 * len(beside) >= len(names) and not (
        images_given and 2 * sum(map(folder.holds, names)) > len(beside)
    )
    at_home = path.is_dir() or (mostly_beside and not folder.root.is_relative_to(own.root))
    if at_home and (found := own.find_all(names, {})):
        return {name: folder.from_root(own.root / file) for name, file in found.items()}, own.root
    known = {
        name: folder.from_root(own.root / name)
        for name in beside
        if mostly_beside or not folder.has_folder(name.rpartition("/")[0])
    }
    return folder.find_all(names, known), None


def _merged(
    images: dict[tuple[str, str], CaptionedImage], source: list[CaptionedImage]
) -> list[CaptionedImage]:
    """One image may be spelled in two ways, or be in two sources with the same captions."""
    keys = [("" if _is_named_by_file(image) else str(image.id), image.file) for image in source]
    earlier = {key: set(images[key].captions) for key in images.keys() & keys}
    for key, image in zip(keys, source, strict=True):
        if (known := images.setdefault(key, image)) is not image:
            known.captions += [text for text in image.captions if text not in earlier.get(key, ())]
            known.labels, known.group = known.labels or image.labels, known.group or image.group
            known.put_in(image.split)
    return [images[key] for key in keys]


def _is_named_by_file(image: CaptionedImage) -> bool:
    return isinstance(image.id, str) and f"/{image.file}".endswith(f"/{image.id}")


def _tell_apart(images: Sequence[CaptionedImage], progress: Progress) -> None:
    """Files for each split may all count their images from 0, or all have a `1.jpg`."""
    by_id = defaultdict(list)
    for image in images:
        by_id[str(image.id)].append(image)
    if not (clashes := [alike for alike in by_id.values() if len(alike) > 1]):
        return
    if len({image.file for image in images}) < len(images):
        raise InputError(
            f"The id {clashes[0][0].id} is both {clashes[0][0].file} and {clashes[0][1].file}. "
            "Give each image its own id."
        )
    if not all(_is_named_by_file(image) for alike in clashes for image in alike):
        ids = listing(alike[0].id for alike in clashes)
        progress.warn(f"Different images have the same ids ({ids}), so file names are the ids instead.")
    for image in images:
        image.id = image.file


def _listed(
    images: Sequence[CaptionedImage], names: Source, path: Path, root: Path, progress: Progress
) -> list[CaptionedImage]:
    listed = [str(image.id) for image in names.images]
    places = places_of(listed, images, path, root)
    found = [images[place] for place in places if place is not None]
    unknown = [name for name, place in zip(listed, places, strict=True) if place is None]
    if not found:
        raise InputError(
            f"{path} names none of the captioned images. It needs a file name or id on each line."
        )
    if unknown:
        progress.warn(f"{path} names {len(unknown):,} images that have no captions: {listing(unknown)}.")
    return found


def found_elsewhere(data: DataSettings, dataset: Dataset) -> list[str]:
    """Images that are not where the dataset says, and that `prepare` would now find."""
    folder = ImageFolder(dataset.root)
    with suppress(InputError):
        if moved := [e.file for e in dataset.entries if folder.find(e.file) not in (None, e.file)]:
            files = {image.file for image in gather(data, dataset.root, SILENT).images}
            return [file for file in moved if file not in files]
    return []
