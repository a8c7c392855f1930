"""`features.h5`: each image's regions, in parts."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.vision.regions import Regions
from .storage.parts import PartReader
from .storage.record import Arrays, Format

FEATURES = Format("capt.features", 1, "extract-features")

_TEXTS = ("classes", "labels")


class LeftOut(NamedTuple):
    """An image without features. It is tried again when its key changes."""

    key: str
    file: str
    reason: str


def regions_as_arrays(regions: Regions) -> Arrays:
    texts = {name: np.frombuffer(json.dumps(getattr(regions, name)).encode(), np.uint8) for name in _TEXTS}
    return regions._asdict() | texts


class Features(PartReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path, FEATURES)
        self.left_out = {id: LeftOut(*fields) for id, fields in self.about["left_out"].items()}
        self.splits_by_ocr: list[str] = self.about["splits_by_ocr"]

    def __getitem__(self, id: str) -> Regions:
        fields: dict[str, Any] = self.arrays(id)
        return Regions(**fields | {name: json.loads(fields[name].tobytes()) for name in _TEXTS})
