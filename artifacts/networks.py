"""Which pretrained weights made a `features.h5`: their answers to a fixed picture, kept with its parts."""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .storage.files import read_json, write_json
from .storage.parts import parts_folder
from .storage.record import validated

Probes = dict[str, list[float]]

_TOLERANCE = 0.02
"""Well above what another processor changes in float32, and about what bfloat16 does."""


@dataclass(frozen=True)
class _Networks:
    source: dict[str, Any]
    probes: Probes


def same_networks(one: Probes, other: Probes) -> bool:
    sizes = [{name: len(values) for name, values in probes.items()} for probes in (one, other)]
    return sizes[0] == sizes[1] and all(
        math.dist(values, other[name]) <= _TOLERANCE * math.hypot(*values) + 1e-4
        for name, values in one.items()
    )


def read_probes(features: Path, source: dict[str, Any]) -> Probes:
    """Empty unless these features were extracted with the settings in `source`."""
    with suppress(InputError):
        networks = validated(_Networks, read_json(_path(features)), features)
        if networks.source == source:
            return networks.probes
    return {}


def write_probes(features: Path, source: dict[str, Any], probes: Probes) -> None:
    write_json(_path(features), asdict(_Networks(source, probes)))


def _path(features: Path) -> Path:
    return parts_folder(features) / "networks.json"
