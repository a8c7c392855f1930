"""Multi30k's files: a list of the images, and files that have a caption of each on the same line."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import InputError, counted, listing
from ..image_folder import is_image_name, tidy
from ..storage.files import read_users_text, split_lines
from .captioned import CaptionedImage, Source


def read_parallel(paths: Sequence[Path], encoding: str | None) -> Source:
    files = {path: _lines(path, encoding) for path in paths}
    lists = [path for path, lines in files.items() if any(lines) and all(map(_is_name, _trimmed(lines)))]
    if len(lists) != 1:
        raise InputError(
            f"Of {listing(files)}, one must have an image's file name or number on every line, and the "
            "others a caption on the same line. Join references of any other kind into one file."
        )
    names = [tidy(name) for name in _trimmed(files.pop(lists[0]))]
    images = {name: CaptionedImage(name, name) for name in names}
    for path, lines in files.items():
        captions = lines[: max(len(names), len(_trimmed(lines)))]
        if len(captions) != len(names):
            raise InputError(
                f"{path} has {counted(len(captions), 'line')}, and {lists[0]} has {len(names):,}. "
                "Give each image one line in every file."
            )
        for name, caption in zip(names, captions, strict=True):
            images[name].captions += [caption] if caption else []
    return Source(list(images.values()), "files with a line for each image")


def _lines(path: Path, encoding: str | None) -> list[str]:
    return [line.strip() for line in split_lines(read_users_text(path, encoding))]


def _trimmed(lines: list[str]) -> list[str]:
    return lines[: max((number for number, line in enumerate(lines, 1) if line), default=0)]


def _is_name(line: str) -> bool:
    return is_image_name(line) or line.isdecimal()
