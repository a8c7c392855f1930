"""What all the formats of other people's features have in common."""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from ...core.errors import CaptError
from ...core.progress import Progress
from ...core.vision.regions import NO_CLASS, Regions
from ..limits import FEATURE_VALUES, REGIONS
from ..storage.files import read_json, write_json
from ..storage.hashes import stamp_of
from ..storage.record import digest_of, validated

IMPORTED = "imported"
"""What `features.boxes` is in the record of imported features."""


class Damaged(Exception):
    """What is wrong with one image's row."""


class Item(NamedTuple):
    """One image's row, unread."""

    name: str
    place: str
    """For a message: its line or its file."""
    digest: str = ""
    offset: int = 0
    fault: str = ""


class Raw(NamedTuple):
    features: NDArray[Any]
    boxes: NDArray[Any] | None = None
    size: tuple[float, float] | None = None
    """The image's width and height."""


class Store(Protocol):
    @property
    def path(self) -> Path: ...

    def scan(self) -> Iterator[Item]:
        """Reads no further than it is asked to. The items may lack their digests."""

    def items(self, cache: Path, progress: Progress) -> list[Item]:
        """With digests, which the folder `cache` remembers."""

    def reading(self) -> AbstractContextManager[Callable[[Item], Raw]]: ...


def remembered(path: Path, cache: Path, scan: Callable[[], list[Item]]) -> list[Item]:
    """A file is scanned again only when it may have changed."""
    stamp, file = stamp_of(path.stat()), cache / f"import.{digest_of(str(path))[:12]}.json"
    with suppress(CaptError):
        known, items = validated(tuple[str, list[Item]], read_json(file), file)
        if known == stamp:
            return items
    items = scan()
    if cache.is_dir():
        with suppress(CaptError):
            write_json(file, [stamp, items])
    return items


def check_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    """Before it is read, since a few bytes of header can ask for any amount of memory."""
    if dtype.kind not in "fiu":
        kind = "Python objects, which only pickle could load" if dtype.hasobject else f"{dtype}, not numbers"
        raise Damaged(f"it holds {kind}")
    if not 0 <= (size := math.prod(shape)) <= FEATURE_VALUES:
        raise Damaged(f"it has {size:,} values, and the limit for one image is {FEATURE_VALUES:,}")


def as_regions(raw: Raw) -> tuple[Regions, str]:
    """Regions without classes or a map, and what had to be guessed about their boxes, if anything."""
    features, cells = _flat(raw.features)
    if not features.size or len(features) > REGIONS:
        count, width = features.shape
        raise Damaged(f"it has {count:,} regions of width {width:,}, and 1 to {REGIONS:,} are needed")
    with np.errstate(over="ignore", invalid="ignore"):
        half = features.astype(np.float16, order="C")
    if not np.isfinite(half).all():
        raise Damaged("its features are NaN, or too large for float16")
    if raw.boxes is not None:
        boxes, guess = _shares(raw.boxes, len(features), raw.size)
    elif cells is not None:
        boxes, guess = cells, ""
    else:
        boxes = np.tile([0, 0, 1, 1], (len(features), 1))
        guess = "have no boxes, so the relationship detector will see no geometry"
    no_map = np.zeros((0, 0, half.shape[1]), np.float16)
    confidences = np.ones(len(half), np.float32)
    return Regions(half, boxes.astype(np.float32), [NO_CLASS] * len(half), confidences, no_map), guess


def _flat(features: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any] | None]:
    """(regions, width), and the cells' boxes if the features are a grid or one vector."""
    if features.ndim > 2 and len(features) == 1:  # a batch of one
        features = features[0]
    if features.ndim == 2:
        return features, None
    if features.ndim not in (1, 3):
        raise Damaged(f"its features have the shape {features.shape}, and regions by width is needed")
    grid = features if features.ndim == 3 else features[None, None]
    if grid.shape[0] > grid.shape[1] == grid.shape[2]:  # channels first, as torch has them
        grid = grid.transpose(1, 2, 0)
    down, across, width = grid.shape
    row, column = np.divmod(np.arange(min(down * across, REGIONS)), max(across, 1))
    cells = np.stack([column, row, column + 1, row + 1], 1) / ([max(across, 1), max(down, 1)] * 2)
    return grid.reshape(down * across, width), cells


def _shares(boxes: NDArray[Any], count: int, size: tuple[float, float] | None) -> tuple[NDArray[Any], str]:
    if boxes.shape not in ((count, 4), (1, count, 4)):
        raise Damaged(f"it has {count} regions, and boxes of the shape {boxes.shape}")
    if not np.isfinite(boxes).all() or (size and not 0 < min(size) <= max(size) < math.inf):
        raise Damaged("its boxes or its image's size are not finite, positive numbers")
    boxes = boxes.reshape(count, 4).astype(np.float64)
    if (boxes[:, 2:] < boxes[:, :2]).any():
        raise Damaged("a box ends before it begins, and left, top, right and bottom are needed")
    if boxes.max() < 2:
        return boxes.clip(0, 1), ""
    # A detector clips its boxes to the image, and among dozens some reach each edge.
    width, height = size or boxes[:, 2:].max(0).clip(1)
    guess = "" if size else "have boxes in pixels and no size, so the farthest box is taken for the edge"
    return (boxes / [width, height, width, height]).clip(0, 1), guess
