"""The image files under a folder, and how their names are spelled."""

import os
import re
import unicodedata
import warnings
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import InputError
from .limits import FOLDER_DEPTH

_SUFFIX = re.compile(
    r"\.(?:jpe?g|jpe|jfif|png|webp|gif|bmp|tiff?|avif|heic|heif|jp2|p[bgp]m)$", re.IGNORECASE
)


def is_image_name(name: str) -> bool:
    return _SUFFIX.search(name.rstrip()[-6:]) is not None


def without_suffix(name: str) -> str:
    return _SUFFIX.sub("", name)


def tidy(name: str) -> str:
    """With forward slashes, and without `./`."""
    name = name.strip().replace("\\", "/")
    return re.sub(r"(?<![^/])\./|(?<=/)/", "", name) if "/" in name else name


def folded(name: str) -> str:
    """Windows ignores case, and macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name).casefold()


def is_file(path: Path | str) -> bool:
    """Unlike `Path.is_file`, this is false for a name that is too long to exist."""
    return os.path.isfile(path)  # noqa: PTH113


def walk(root: Path) -> Iterator[str]:
    """Every file under `root` that is not hidden, as a path from there. Linked folders are entered once."""
    seen: set[Path] = set()
    # Real folders come before links, so that a link to one of them does not rename its files.
    waiting, links = [""], deque[str]()
    while waiting or links:
        prefix = waiting.pop() if waiting else links.popleft()
        if (real := (root / prefix).resolve()) in seen or (prefix and root.resolve().is_relative_to(real)):
            continue
        seen.add(real)
        if prefix.count("/") > FOLDER_DEPTH:
            raise InputError(
                f"{root} has folders more than {FOLDER_DEPTH} deep. Give the images' own folder."
            )
        try:
            with os.scandir(real) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except PermissionError:
            warnings.warn(f"{root / prefix} may not be read, so its images are left out.", stacklevel=1)
            continue
        except (FileNotFoundError, NotADirectoryError):
            continue  # Whatever is wanted from there is reported as missing.
        for entry in [e for e in entries if not e.name.startswith(".") and e.name != "__MACOSX"]:
            if entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
                links.append(f"{prefix}{entry.name}/")
            elif entry.is_dir(follow_symlinks=False):
                waiting.append(f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name
