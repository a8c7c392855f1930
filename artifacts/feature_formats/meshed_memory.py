"""Meshed-Memory's `coco_detections.hdf5`: the arrays `ID_features` and `ID_boxes` for each image."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError
from ...core.progress import Progress
from ..storage.record import digest_of
from .imported import Damaged, Item, Raw, check_array, remembered

_BROKEN = (OSError, KeyError, ValueError, RuntimeError, TypeError, OverflowError)


@dataclass(frozen=True)
class DetectionsFile:
    path: Path

    def scan(self) -> Iterator[Item]:
        with self._guarded(), h5py.File(self.path, "r", locking=False) as file:
            for key in file:
                if isinstance(key, str) and key.endswith("_features"):
                    yield Item(key.removesuffix("_features"), f"{self.path}, array {key}")

    def items(self, cache: Path, progress: Progress) -> list[Item]:
        def scan() -> list[Item]:
            items = list(self.scan())
            with (
                self.reading() as read,
                progress.task(f"scan {self.path.name}", len(items), "images") as advance,
            ):
                for place, item in enumerate(items):
                    try:
                        features, boxes, _ = read(item)
                        arrays = {"features": features} | ({} if boxes is None else {"boxes": boxes})
                        items[place] = item._replace(digest=digest_of(arrays=arrays))
                    except Damaged as fault:
                        items[place] = item._replace(fault=str(fault))
                    advance(1)
            return items

        return remembered(self.path, cache, scan)

    @contextmanager
    def reading(self) -> Iterator[Callable[[Item], Raw]]:
        with self._guarded():
            file = h5py.File(self.path, "r", locking=False)
        with file:
            yield partial(_read, file)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except _BROKEN as error:
            _pass_on_failure_of_system(error)
            raise InputError(f"{self.path} is damaged or cut short. Download or copy it again.") from error


def _read(file: h5py.File, item: Item) -> Raw:
    try:
        boxes = f"{item.name}_boxes"
        return Raw(_array(file[f"{item.name}_features"]), _array(file[boxes]) if boxes in file else None)
    except _BROKEN as error:
        _pass_on_failure_of_system(error)
        raise Damaged("it cannot be read") from error


def _array(node: object) -> NDArray[Any]:
    if not isinstance(node, h5py.Dataset):
        raise Damaged("it is a group, not an array")
    check_array(node.shape, node.dtype)
    return np.asarray(node[()])


def _pass_on_failure_of_system(error: Exception) -> None:
    if isinstance(error, OSError) and error.errno:
        raise error
