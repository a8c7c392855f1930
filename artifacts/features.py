"""`features.h5`: each image's regions, in parts."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.vision.regions import Regions
from .parts import PartReader
from .record import Arrays, Format

FEATURES = Format("capt.features", 1, "extract-features")


class LeftOut(NamedTuple):
    """An image without features. It is tried again when its key changes."""

    key: str
    file: str
    reason: str


def regions_as_arrays(regions: Regions) -> Arrays:
    return regions._asdict() | {"classes": np.frombuffer(json.dumps(regions.classes).encode(), np.uint8)}


class Features(PartReader):
    def __init__(self, path: Path) -> None:
        super().__init__(path, FEATURES)
        self.left_out = {id: LeftOut(*fields) for id, fields in self.about["left_out"].items()}

    def __getitem__(self, id: str) -> Regions:
        fields: dict[str, Any] = self.arrays(id)
        return Regions(**fields | {"classes": json.loads(fields["classes"].tobytes())})
