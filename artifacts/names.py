"""Which image a name means: among the files of a folder, or among a dataset's ids and files."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import Protocol

from ..core.errors import InputError, listing
from .dataset import ImageId
from .image_folder import folded, is_file, is_image_name, tidy, walk, without_suffix

_ABSOLUTE = re.compile(r"(?:|~|\.\.|\w+:)/")
_COCO_NAME = re.compile(r"(?:.*/)?(?:COCO_[a-z]+\d{4}_)?(\d{12})")
_UPLOAD = re.compile(r"(?:.*/)?data/(?:upload/(?:\d+/)?[0-9a-f]{8}-|local-files/\?d=)(.+)")
"""Label Studio's name for a file, which ends in the file's own."""

Parts = tuple[str, ...]


class Image(Protocol):
    @property
    def id(self) -> ImageId: ...
    @property
    def file(self) -> str: ...


def places_of(
    names: Sequence[str], images: Sequence[Image], source: Path, root: Path | None = None
) -> list[int | None]:
    """Each name's place among the images, by id or else by file. One that fits several is refused.

    `root` is the images' folder, if their files are known to be whole paths from there.
    """
    ids = {str(image.id): place for place, image in enumerate(images)}
    by_id = {name: ids.get(name, ids.get(name.removesuffix(".0"))) for name in names}  # pandas' 42.0
    if None not in by_id.values():
        return [by_id[name] for name in names]

    unfiled = {str(image.id): place for place, image in enumerate(images) if not image.file}
    by_id = {
        name: unfiled.get(_coco_number(name)) if place is None else place for name, place in by_id.items()
    }
    endings = _Endings([image.file for image in images])
    # A number may be one image's id and another's file, so all numbers are read in one way.
    numbers = [name for name in by_id if name.isdecimal()]
    as_ids = [name for name in numbers if by_id[name] is not None]
    fits: dict[str, list[int]] = {}
    for name in by_id:
        fits[name] = endings.closest(tidy(name)) or ([] if as_ids else endings.renamed(tidy(name)))
        if len(fits[name]) > 1 and by_id[name] is None and not (as_ids and name.isdecimal()):
            raise InputError(
                f"{source}: {name} may be any of {listing((images[p].file for p in fits[name]), 3)}. "
                "Give its folder and its whole name."
            )
    if as_ids:
        as_files = [name for name in numbers if fits[name]]
        if len(as_files) > len(as_ids) and any(fits[name] not in ([], [by_id[name]]) for name in as_ids):
            raise InputError(
                f"{source} has numbers that fit more file names than ids, and {as_ids[0]} is an id too. "
                "Give ids, or file names with their suffixes."
            )
        fits |= {name: [] for name in numbers}
    by_file = endings.sure_places(fits, root)
    return [by_file.get(name) if by_id[name] is None else by_id[name] for name in names]


def places_by_path(names: Sequence[str], images: Sequence[Image], root: Path) -> list[int | None]:
    """For the rows of imported features, whose suffix does not count. One that fits several is no image's."""
    endings = _Endings([image.file for image in images])
    paths = [without_suffix(tidy(name)) for name in names]
    return list(map(endings.sure_places({path: endings.closest(path) for path in paths}, root).get, paths))


def same_ending(one: str, other: str) -> bool:
    """Whether two paths differ only in that one starts further up."""
    one, other = (f"/{folded(without_suffix(path))}" for path in (one, other))
    return one.endswith(other) or other.endswith(one)


class _Endings:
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

    def renamed(self, name: str) -> list[int]:
        """For a name that fits no file: those that it stands for as COCO's number, or in Label Studio."""
        if upload := _UPLOAD.fullmatch(name):
            return self.closest(upload[1])
        return self._by_other_name.get(folded(name), [])

    @cached_property
    def _by_other_name(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, file in enumerate(self._files):
            if other := upload[1] if (upload := _UPLOAD.fullmatch(file)) else _coco_number(file):
                places[folded(other)].append(place)
        return places

    def sure_places(self, fits: Mapping[str, Sequence[int]], root: Path | None) -> dict[str, int]:
        """Of the names that fit one file, and did not reach it only because their own is missing."""
        places = {name: found[0] for name, found in fits.items() if len(found) == 1}
        kept = _without_strays({tidy(n): self._files[p] for n, p in places.items()}, self.has_folder, root)
        return {name: place for name, place in places.items() if tidy(name) in kept}

    def has_folder(self, folder: str) -> bool:
        return _parts(folder) in self._folders


def _without_strays(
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
        return _without_strays(files, self.has_folder, self.root)

    def find(self, name: str) -> str | None:
        """For one name alone. It may have more or fewer folders, another case or no suffix."""
        if self.holds(name):
            return name
        if name.startswith("/") and is_file(name):
            return self.from_root(Path(name))
        files, endings = self._images
        namesakes = [files[place] for place in endings.closest(name) or endings.renamed(name)]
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
    def _images(self) -> tuple[list[str], _Endings]:
        files = list(filter(is_image_name, walk(self.root)))
        return files, _Endings(files)


def is_relative(name: str) -> bool:
    return not _ABSOLUTE.match(name)


def _coco_number(name: str) -> str:
    """`42` for `COCO_val2014_000000000042.jpg` or `000000000042.jpg`, and nothing for any other name."""
    return (
        str(int(found[1]))
        if is_image_name(name) and (found := _COCO_NAME.fullmatch(without_suffix(name)))
        else ""
    )


def _parts(path: str) -> Parts:
    return tuple(folded(path).split("/"))


def _kind(name: str) -> str:
    return name.rpartition(".")[2].lower().replace("jpeg", "jpg") if is_image_name(name) else ""
