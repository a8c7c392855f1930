"""bottom-up-attention's TSV: id, width, height, the number of boxes, and boxes and features in base64."""

import base64
import binascii
import codecs
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from ...core.errors import InputError
from ...core.progress import Progress
from ..limits import FEATURE_VALUES, NAME_CHARACTERS
from ..storage.files import opened
from ..storage.record import DIGEST_LENGTH
from .imported import Damaged, Item, Raw, remembered

_LINE_BYTES = 6 * FEATURE_VALUES  # Four bytes a value, and a third more in base64.


class _Fields(NamedTuple):
    size: tuple[float, float]
    regions: int
    boxes: bytes
    features: bytes


@dataclass(frozen=True)
class BottomUpFile:
    path: Path

    def scan(self) -> Iterator[Item]:
        with opened(self.path) as file:
            offset = 0
            for number in count(1):
                if not (line := file.readline(_LINE_BYTES)):
                    return
                if len(line) == _LINE_BYTES:
                    raise InputError(
                        f"{self.path}, line {number}, is longer than {_LINE_BYTES >> 20} MiB, which no "
                        "image's features are. Check that it is a bottom-up TSV file."
                    )
                if item := _item(line, f"{self.path}, line {number}", offset):
                    yield item
                offset += len(line)

    def items(self, cache: Path, progress: Progress) -> list[Item]:
        def scan() -> list[Item]:
            items: list[Item] = []
            with progress.task(f"scan {self.path.name}", self.path.stat().st_size >> 20, "MiB") as advance:
                for item in self.scan():
                    advance((item.offset >> 20) - (items[-1].offset >> 20 if items else 0))
                    items.append(item)
            return items

        return remembered(self.path, cache, scan)

    @contextmanager
    def reading(self) -> Iterator[Callable[[Item], Raw]]:
        with opened(self.path) as file:
            yield partial(_read, file)


def _item(line: bytes, place: str, offset: int) -> Item | None:
    first, _, rest = line.removeprefix(codecs.BOM_UTF8).rstrip().partition(b"\t")
    name = first[:NAME_CHARACTERS].decode(errors="replace").strip(' "')
    if not (name or rest) or (name.lower().replace(" ", "_") == "image_id" and len(rest) < 200):
        return None
    try:
        _fields(line)
    except Damaged as fault:
        return Item(name, place, fault=str(fault))
    return Item(name, place, hashlib.sha256(rest).hexdigest()[:DIGEST_LENGTH], offset)


def _fields(line: bytes) -> _Fields:
    """Checks all that can be checked without decoding. Columns after the sixth are ignored."""
    cells = [cell.strip(b'" \r\n') for cell in line.split(b"\t", 6)[:6]]
    if len(cells) < 6:
        raise Damaged(f"it has {len(cells)} of the 6 tab-separated fields")
    try:
        width, height, regions = float(cells[1]), float(cells[2]), int(float(cells[3]))
    except (ValueError, OverflowError):
        raise Damaged("its width, height or number of boxes is not a number") from None
    # Scripts that were moved to Python 3 write the bytes' repr.
    boxes, features = (cell[2:-1] if cell.startswith(b"b'") else cell for cell in cells[4:])
    if regions < 1 or _decoded_length(boxes) != 16 * regions:
        raise Damaged(f"its boxes are not the {regions:,} that it states")
    if len(features) % 4 or not features or _decoded_length(features) % (4 * regions):
        raise Damaged(f"its features are cut short, or are not those of {regions:,} regions")
    return _Fields((width, height), regions, boxes, features)


def _decoded_length(text: bytes) -> int:
    return len(text) // 4 * 3 - text[-2:].count(b"=")


def _read(file: IO[bytes], item: Item) -> Raw:
    file.seek(item.offset)
    fields = _fields(file.readline(_LINE_BYTES))
    try:
        boxes, features = (
            np.frombuffer(base64.b64decode(text, validate=True), "<f4").reshape(fields.regions, -1)
            for text in (fields.boxes, fields.features)
        )
    except (binascii.Error, ValueError):
        raise Damaged("it is not valid base64") from None
    return Raw(features, boxes, fields.size)
