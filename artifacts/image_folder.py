"""The image files under a folder, and which of them a name in somebody's table means."""

import os
import re
import unicodedata
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path

from ..core.errors import InputError, listing
from .limits import FOLDER_DEPTH

_SUFFIX = re.compile(
    r"\.(?:jpe?g|jpe|jfif|png|webp|gif|bmp|tiff?|avif|heic|heif|jp2|p[bgp]m)$", re.IGNORECASE
)
_ABSOLUTE = re.compile(r"(?:|~|\.\.|\w+:)/")

Parts = tuple[str, ...]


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


def same_ending(one: str, other: str) -> bool:
    """Whether two paths differ only in that one starts further up."""
    one, other = (f"/{folded(without_suffix(path))}" for path in (one, other))
    return one.endswith(other) or other.endswith(one)


class Endings:
    """Paths by how they end, so that a look-up takes no longer where thousands are called `front.jpg`."""

    def __init__(self, files: Sequence[str]) -> None:
        self._files = files
        self._whole: dict[Parts, list[int]] = defaultdict(list)
        self._ending: dict[Parts, list[int]] = defaultdict(list)
        self._folders: set[Parts] = set()
        for place, file in enumerate(files):
            if file:
                parts = _parts(without_suffix(file))
                self._whole[parts].append(place)
                for start in range(len(parts)):
                    self._ending[parts[start:]].append(place)
                    self._folders.add(parts[:start])

    def closest(self, name: str) -> list[int]:
        """The places of the files that the name fits best, with more or fewer folders, or no suffix."""
        parts, kind = _parts(without_suffix(name)), _kind(name)
        whole = [self._whole.get(parts[start:], []) for start in range(len(parts))]
        # Where the suffix is left out too, nothing says that a file without further folders is meant.
        for places in [whole[0] if kind else [], self._ending.get(parts, []), *whole[1:]]:
            if fitting := [p for p in places if not kind or _kind(self._files[p]) in (kind, "")]:
                return [p for p in fitting if f"/{name}".endswith(f"/{self._files[p]}")] or fitting
        return []

    def has_folder(self, folder: str) -> bool:
        return _parts(folder) in self._folders


def without_strays(
    files: Mapping[str, str], has_folder: Callable[[str], bool], root: Path | None
) -> dict[str, str]:
    """Names with their files, less those whose own file is missing and that reached another folder's.

    The files are paths from `root`. With none, their folders may have been left out.
    """
    start = "" if root is None else root.resolve()

    @cache
    def dropped(written: str, real: str) -> Parts:
        """The folders of a name that its file's path does not account for."""
        given, path = written.split("/")[:-1], _parts(os.path.normpath(Path(start, real)))
        shared = list(takewhile(bool, map(str.__eq__, map(folded, reversed(given)), reversed(path))))
        return tuple(given[: max(len(given) - len(shared), not is_relative(written))])

    folders = {
        name: (name[: name.rfind("/") + 1], file[: file.rfind("/") + 1]) for name, file in files.items()
    }
    pairs = set(folders.values())
    origins = {dropped(written, real) for written, real in pairs if root or (written and real)}

    def is_elsewhere(written: str, real: str) -> bool:
        """`cats/1.jpg` is not `1.jpg` where there is a folder `cats`, or where `dogs/1.jpg` keeps its own."""
        given, cut = written.split("/")[:-1], dropped(written, real)
        first = not is_relative(written)
        return any(cut[:n] in origins or has_folder("/".join(given[n:])) for n in range(first, len(cut)))

    elsewhere = {pair for pair in pairs if is_elsewhere(*pair)}
    # Nor is `1.jpg` the `cats/1.jpg` of another row, where `2.jpg` needs no folder.
    whole = {name for name, file in files.items() if name.count("/") >= file.count("/")}
    whole_folders, taken = {folders[name][0] for name in whole}, {files[name] for name in whole}
    return {
        name: file
        for name, file in files.items()
        if folders[name] not in elsewhere
        and (name in whole or file not in taken or folders[name][0] not in whole_folders)
    }


class ImageFolder:
    def __init__(self, root: Path) -> None:
        self.root = root

    def find_all(self, names: Iterable[str], known: Mapping[str, str]) -> dict[str, str]:
        """The files, as paths from the root, of those names of one table that have any. Some are `known`."""
        files = {name: file for name in names if (file := known.get(name) or self.find(name))}
        if all(name == file for name, file in files.items()):
            return files
        return without_strays(files, self.has_folder, self.root)

    def find(self, name: str) -> str | None:
        """For one name alone. It may have more or fewer folders, another case or no suffix."""
        if self.holds(name):
            return name
        if name.startswith("/") and is_file(name):
            return self.from_root(Path(name))
        files, endings = self._images
        namesakes = [files[place] for place in endings.closest(name)]
        if len(namesakes) > 1:
            raise InputError(
                f"{name} may be any of {listing(namesakes, 3)} in {self.root}. Give its folder and its whole "
                "name, or set --images to the folder that is meant."
            )
        return namesakes[0] if namesakes else None

    def holds(self, name: str) -> bool:
        """Whether the name, as it is written, leads from the root to a file."""
        return not name.startswith("/") and is_file(f"{self.root}/{name}")

    def has_folder(self, folder: str) -> bool:
        return os.path.isdir(f"{self.root}/{folder}") or self._images[1].has_folder(folder)  # noqa: PTH112

    def from_root(self, path: Path) -> str:
        if path.is_relative_to(self.root):
            return path.relative_to(self.root).as_posix()
        return os.path.relpath(path.parent.resolve() / path.name, self.root.resolve())

    @cached_property
    def _images(self) -> tuple[list[str], Endings]:
        files = list(filter(is_image_name, walk(self.root)))
        return files, Endings(files)


def is_relative(name: str) -> bool:
    return not _ABSOLUTE.match(name)


def _parts(path: str) -> Parts:
    return tuple(folded(path).split("/"))


def _kind(name: str) -> str:
    return name.rpartition(".")[2].lower().replace("jpeg", "jpg") if is_image_name(name) else ""
