"""A workspace that parses a dataset once for all the cells that share it: that is most of a check's time."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, cast

from ...artifacts.dataset import Dataset, read_dataset
from ..workspace import Workspace

T = TypeVar("T")

_MOST_KEPT = 2
_KEPT: dict[tuple[int, ...], tuple[Path, Dataset]] = {}
"""By the file's identity, which its hard links share: the folder it was read in, and what it held."""


class CellWorkspace(Workspace):
    def load(self, path: Path, reader: Callable[[Path], T]) -> T:
        if reader is read_dataset and path.is_file():
            return cast(T, shared_dataset(path))
        return super().load(path, reader)


def shared_dataset(path: Path) -> Dataset:
    status, folder = path.stat(), path.resolve().parent
    identity = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns)
    first_folder, dataset = _KEPT.pop(identity) if identity in _KEPT else (folder, read_dataset(path))
    _KEPT[identity] = first_folder, dataset
    for oldest in list(_KEPT)[:-_MOST_KEPT]:
        del _KEPT[oldest]
    if dataset.root.is_relative_to(first_folder):
        return replace(dataset, root=folder / dataset.root.relative_to(first_folder))
    return dataset
