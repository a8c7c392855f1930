"""A `.npy` or `.npz` file for each image, as in ImageCaptioning.pytorch's `cocobu_att` and `cocobu_box`."""

import math
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ...core.errors import first_line, listing
from ...core.progress import Progress
from ..storage.hashes import hash_files
from ..storage.record import digest_of
from .imported import Damaged, Item, Raw, check_array

BOX_SUFFIXES = ("_box_relative", "_box")
_FEATURES = ("feat", "features", "x", "arr_0")
_BOXES = ("boxes", "bbox", "box")


def array_files(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries]
    return sorted(name for name in names if name.endswith((".npy", ".npz")) and not name.startswith("."))


@dataclass(frozen=True)
class ArrayFolder:
    path: Path

    @cached_property
    def _box_folder(self) -> Path | None:
        """That of `cocobu_att` is `cocobu_box`, beside it."""
        names = [self.path.name.removesuffix("att")[:-1] + suffix for suffix in BOX_SUFFIXES]
        beside = [self.path.with_name(name) for name in names] if self.path.name.endswith("_att") else []
        return next(filter(Path.is_dir, beside), None)

    def _files(self, item: Item) -> list[Path]:
        return [Path(item.place), *([self._box_folder / f"{item.name}.npy"] if self._box_folder else [])]

    def scan(self) -> Iterator[Item]:
        return (Item(name[:-4], f"{self.path}/{name}") for name in array_files(self.path))

    def items(self, cache: Path, progress: Progress) -> list[Item]:
        files = {item: self._files(item) for item in self.scan()}
        named = {str(file): file for pair in files.values() for file in pair}
        digests = hash_files(named, cache / f"import.{digest_of(str(self.path))[:12]}.json")
        return [item._replace(digest=digest_of([digests[str(f)] for f in files[item]])) for item in files]

    @contextmanager
    def reading(self) -> Iterator[Callable[[Item], Raw]]:
        yield self._read

    def _read(self, item: Item) -> Raw:
        features, *boxes = self._files(item)
        raw = _load(features)
        try:
            return raw._replace(boxes=_load(boxes[0]).features) if boxes and raw.boxes is None else raw
        except Damaged as fault:
            raise Damaged(f"its boxes in {boxes[0]} cannot be used, since {fault}") from None


def _load(path: Path) -> Raw:
    try:
        with path.open("rb") as file:
            if path.suffix == ".npy":
                return Raw(_array(file))
            with zipfile.ZipFile(file) as archive:
                return _from_archive(archive)
    except (FileNotFoundError, IsADirectoryError):
        raise Damaged("there is no such file") from None
    except (Damaged, MemoryError):
        raise
    except Exception as error:  # The zip reader and NumPy's header parser each raise several kinds.
        if isinstance(error, OSError) and error.errno not in (None, 22):
            raise  # The system failed, and the file may be sound.
        raise Damaged(f"it is damaged or cut short ({first_line(error)[:100]})") from error


def _from_archive(archive: zipfile.ZipFile) -> Raw:
    held = [name.removesuffix(".npy") for name in archive.namelist()]

    def first(names: Sequence[str]) -> NDArray[Any] | None:
        if (name := next((name for name in names if name in held), None)) is None:
            return None
        with archive.open(f"{name}.npy") as member:
            return _array(member)

    if (features := first(held if len(held) == 1 else _FEATURES)) is None:
        raise Damaged(f"it has the arrays {listing(held)}, and none called {' or '.join(_FEATURES[:3])}")
    width, height = first(["image_w"]), first(["image_h"])
    size = None if width is None or height is None else (float(width.item()), float(height.item()))
    return Raw(features, first(_BOXES), size)


def _array(file: IO[bytes]) -> NDArray[Any]:
    """`np.load`, but the header is checked before any memory is taken."""
    read_header = npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    shape, by_column, dtype = read_header(file)
    check_array(shape, dtype)
    values = np.frombuffer(file.read(math.prod(shape) * dtype.itemsize), dtype)
    return values.reshape(shape, order="F" if by_column else "C")
