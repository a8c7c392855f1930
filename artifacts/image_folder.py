"""The image files under a folder, and which of them a name in somebody's table means."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ..core.errors import InputError, listing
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
    waiting, links = [""], list[str]()
    while waiting or links:
        prefix = waiting.pop() if waiting else links.pop(0)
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
        except (PermissionError, FileNotFoundError, NotADirectoryError):
            continue  # Whatever is wanted from there is reported as missing.
        for entry in [e for e in entries if not e.name.startswith(".") and e.name != "__MACOSX"]:
            if entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112
                links.append(f"{prefix}{entry.name}/")
            elif entry.is_dir(follow_symlinks=False):
                waiting.append(f"{prefix}{entry.name}/")
            else:
                yield prefix + entry.name


def same_ending(one: str, other: str) -> bool:
    """Whether two paths differ only in that one starts further up."""
    one, other = (f"/{folded(without_suffix(path))}" for path in (one, other))
    return one.endswith(other) or other.endswith(one)


class ImageFolder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def find(self, name: str, beside: Path | None = None) -> str | None:
        """The file's path from the root. The name may have more or fewer folders, another case or no suffix.

        `beside` is the folder of the file that gives the name.
        """
        if not name.startswith("/") and is_file(f"{self.root}/{name}"):
            return name
        if beside and beside != self.root and is_file(f"{beside}/{name}"):
            return self._from_root(beside / name)
        if name.startswith("/") and is_file(name):
            return self._from_root(Path(name))
        base = name.rpartition("/")[2]
        namesakes = [file for file in self._by_stem.get(_stem(base), []) if same_ending(file, name)]
        if is_image_name(base):
            namesakes = [file for file in namesakes if _kind(file) == _kind(base)]
        exact = [file for file in namesakes if f"/{name}".endswith(f"/{file}")]
        if exact:
            return max(exact, key=len)
        if len(namesakes) > 1:
            raise InputError(
                f"{name} may be any of {listing(namesakes, 3)} in {self.root}. Give its folder and its whole "
                "name, or set --images to the folder that is meant."
            )
        return namesakes[0] if namesakes else None

    def _from_root(self, path: Path) -> str:
        if path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return os.path.relpath(path.parent.resolve() / path.name, self.root.resolve())

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in filter(is_image_name, walk(self.root)):
            files[_stem(file.rpartition("/")[2])].append(file)
        return files


def _stem(name: str) -> str:
    return folded(without_suffix(name))


def _kind(name: str) -> str:
    return name.rpartition(".")[2].lower().replace("jpeg", "jpg")
