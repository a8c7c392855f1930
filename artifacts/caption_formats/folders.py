"""A folder as a source: metadata files, a `.txt` for each image, images alone, or shards."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError
from ..dataset import Split
from ..image_folder import folded, is_image_name, walk, without_suffix
from ..storage.files import read_users_text, split_lines
from .captioned import CaptionedImage, split_named

_METADATA = ("metadata.jsonl", "metadata.csv")
_SIDECARS = (".caption", ".txt")
SHARDS = (".tar", ".parquet")
"""In this order, since img2dataset leaves a Parquet file of addresses beside each archive."""


class FolderContents(NamedTuple):
    """Paths from the folder. With metadata files or shards, the rest is empty."""

    metadata: list[str]
    images: list[str]
    sidecars: dict[str, str]
    """By image. If the folder has no images, by their names without a suffix."""
    shards: Sequence[str] = ()


def contents_of(folder: Path) -> FolderContents:
    files = sorted(walk(folder))
    if metadata := [file for file in files if file.rpartition("/")[2].lower() in _METADATA]:
        by_folder = defaultdict(list)
        for file in metadata:
            by_folder[file.rpartition("/")[0]].append(file)
        if both := next((names for names in by_folder.values() if len(names) > 1), None):
            raise InputError(f"{folder} has both {' and '.join(both)}. Name one of them, or remove one.")
        return FolderContents(metadata, [], {})
    images = [file for file in files if is_image_name(file)]
    for suffix in SHARDS:
        if not images and (shards := [file for file in files if file.lower().endswith(suffix)]):
            return FolderContents([], [], {}, shards)
    texts = {folded(file): file for file in files if file.lower().endswith(_SIDECARS)}
    named = images or sorted({file.rpartition(".")[0] for file in texts.values()})

    def beside(suffix: str) -> dict[str, str]:
        names = ((file, folded(stem + suffix)) for file in named for stem in (without_suffix(file), file))
        return {file: texts[name] for file, name in names if name in texts}  # `a.jpg.txt` wins over `a.txt`.

    captions, others = map(beside, _SIDECARS)
    # Where most have a `.caption` beside them, the `.txt` files are kohya's lists of tags.
    are_tags = 2 * len(captions.keys() & others) > len(others)
    return FolderContents([], images, captions if are_tags else others | captions)


def read_sidecars(folder: Path, contents: FolderContents, encoding: str | None) -> list[CaptionedImage]:
    """Each line of an image's text file is one caption."""
    images = []
    for file in contents.images or contents.sidecars:
        sidecar = contents.sidecars.get(file)
        lines = split_lines(read_users_text(folder / sidecar, encoding)) if sidecar else []
        images.append(CaptionedImage(file, file, split_of(file), list(filter(None, map(str.strip, lines)))))
    return images


def split_of(file: str) -> Split | None:
    """By the first folder on the way to it that is named like one."""
    return next(filter(None, map(split_named, file.split("/")[:-1])), None)
