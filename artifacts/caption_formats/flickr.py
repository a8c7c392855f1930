"""Flickr8k's and Flickr30k's text files: `name.jpg#0<tab>caption`, and a list of names for each split."""

import re
from pathlib import Path

from ...core.errors import InputError
from ..image_folder import is_image_name, tidy
from ..limits import check_name
from ..storage.files import read_users_text, split_lines
from .captioned import CaptionedImage, Source
from .columns import is_image_column
from .source_file import SourceFile
from .tables import DELIMITERS, TOP

# Flickr8k-CN has a code for the language, as in `name.jpg#zhc#0`.
_LINE = re.compile(r"(?P<file>[^\t]{1,1000}?)(?:#[a-z]{2,5})?#\d+(?:[\s,;|](?P<caption>.*))?", re.DOTALL)
_SURE_LINE = re.compile(r'[^\t,;|"]{1,1000}(?:\.\w{3,4}(?:#[a-z]{2,5})?#\d+[ ,;|]|#\d+\t)')


def _is_token_file(text: str) -> bool:
    """With more columns than two, it is a table like any other."""
    lines = [line.strip() for line in split_lines(text[:10_000].lstrip())[:5] if _SURE_LINE.match(line)]
    return any(line.count("\t") < 2 for line in lines)


def read_tokens(file: SourceFile) -> Source | None:
    if not _is_token_file(file.text):
        return None
    images: dict[str, CaptionedImage] = {}
    for number, line in enumerate(map(str.strip, split_lines(file.text)), 1):
        if match := _LINE.fullmatch(line):
            name = tidy(match["file"])
            image = images.setdefault(name, CaptionedImage(name, name))
            image.captions.append(_unquoted((match["caption"] or "").strip()))
        elif line and not line.startswith("#") and (images or any(map(is_image_name, line.split()))):
            raise InputError(
                f"{file.path}, line {number}, is not `name.jpg#0<tab>caption` like the others. Mend it."
            )
    return Source(list(images.values()), "a Flickr token file")


def _unquoted(text: str) -> str:
    """A spreadsheet puts quotes around a text, and doubles those inside. Flickr's own stand apart."""
    return text[1:-1].replace('""', '"') if re.fullmatch(r'"(?! )(?:[^"]|"")*"', text) else text


def is_list(text: str) -> bool:
    """Whether the lines hold one name each, and no captions."""
    lines = [line for line in map(_name, split_lines(text[:100_000])) if line][:TOP]
    several = [line for line in lines if re.search(f"[{DELIMITERS}]", line) and not _is_one_name(line)]
    return 2 * len(several) < max(len(lines), 1) and not _is_token_file(text)


def _is_one_name(line: str) -> bool:
    """`Rome, 2019.jpg` is one, though `A dog,a.jpg` is not."""
    return is_image_name(line) and not re.search(r"[\t;|]|,(?! )", line)


def _name(line: str) -> str:
    return _unquoted(line.strip().strip(DELIMITERS).strip())


def read_names(path: Path, encoding: str | None) -> list[str]:
    return parse_names(read_users_text(path, encoding), path)


def parse_names(text: str, path: Path) -> list[str]:
    """Image ids or file names, one a line, each once. A header and `#` remarks are skipped."""
    names = [tidy(name) for name in map(_name, split_lines(text)) if name and not name.startswith("# ")]
    check_name(max(names, key=len, default=""), path)
    return list(dict.fromkeys(names[1:] if names and is_image_column(names[0]) else names))
