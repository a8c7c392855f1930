"""Flickr8k's text files: captions as `name.jpg#0<tab>caption`, and a list of names for each split."""

import re
from pathlib import Path

from ..core.errors import InputError
from .captioned import CaptionedImage
from .files import read_lines, split_lines

_LINE = re.compile(r"\s*(?P<file>[^\t]+?)#\d+(?:\s+(?P<caption>.*))?", re.DOTALL)


def parse_tokens(text: str, path: Path) -> list[CaptionedImage]:
    images: dict[str, CaptionedImage] = {}
    for number, line in enumerate(split_lines(text), 1):
        if not line.strip():
            continue
        if not (match := _LINE.fullmatch(line)):
            raise InputError(
                f"{path}, line {number}, is not `name.jpg#0<tab>caption`. "
                "Give Karpathy JSON, COCO JSON or a Flickr token file."
            )
        file = match["file"]
        images.setdefault(file, CaptionedImage(file, file)).captions.append((match["caption"] or "").strip())
    return list(images.values())


def read_names(path: Path) -> list[str]:
    """Image ids or file names, one a line, each once."""
    return list(dict.fromkeys(name for line in read_lines(path) if (name := line.strip())))
