"""`dataset.json`: images with their splits, captions and boxes. People may edit it, or write their own."""

import json
from collections import Counter
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Literal, get_args

from pydantic import StrictInt

from ..core.charts.chart import Chart, Claim
from ..core.errors import InputError, listing
from .files import read_json, write_text
from .record import Format, Origin, Record, digest_of, validated

DATASET = Format("capt.dataset", 1, "prepare")

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)
ImageId = StrictInt | str

Box = tuple[float, float, float, float, str]
"""Left, top, right and bottom as shares of the image, and the class."""
Relation = tuple[int, str, int]
"""A known truth: the subject's box, the predicate and the object's box. Only used for measuring."""


@dataclass(slots=True)
class Entry:
    id: ImageId
    file: str
    split: Split
    captions: list[str] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """What a chart calls its bars, slices or lines."""
    chart: Chart | None = None
    """Its source data, against which captions are checked."""
    facts: list[Claim] = field(default_factory=list)

    @property
    def name(self) -> str:
        """The id as text, so that 42 matches "42"."""
        return str(self.id)


@dataclass(frozen=True)
class _Payload:
    images: list[Entry]
    root: str = "."


@dataclass(frozen=True)
class Dataset:
    root: Path
    """The folder that the entries' files are in."""
    entries: list[Entry]
    record: Record

    @classmethod
    def of(cls, root: Path, entries: list[Entry], origin: Origin) -> "Dataset":
        return cls(root, entries, Record.of(DATASET, origin, _digest(entries)))

    def split(self, split: Split) -> list[Entry]:
        return [entry for entry in self.entries if entry.split == split]

    @property
    def edited(self) -> bool:
        return _digest(self.entries) != self.record.digest


def read_dataset(path: Path) -> Dataset:
    if not path.exists():
        raise InputError(f"{path} does not exist. Make it with `capt prepare` or `capt synthesize`.")
    return parse_dataset(read_json(path), path)


def parse_dataset(document: object, path: Path) -> Dataset:
    record = Record.read(document, DATASET, path)
    payload = validated(_Payload, document, path)
    check_distinct([entry.name for entry in payload.images], path)
    for entry in payload.images:
        if not all(0 <= box[0] <= box[2] <= 1 and 0 <= box[1] <= box[3] <= 1 for box in entry.boxes):
            raise InputError(
                f"{path}, image {entry.name}: a box must be left, top, right and bottom, each from 0 to 1."
            )
    return Dataset(path.resolve().parent / payload.root, payload.images, record)


def check_distinct(ids: list[str], path: Path) -> None:
    if len(set(ids)) < len(ids):
        repeated = [id for id, count in Counter(ids).items() if count > 1]
        raise InputError(f"{path} lists an image more than once: {listing(repeated)}. Give each its own id.")


def write_dataset(path: Path, dataset: Dataset, keep_previous: bool = False) -> None:
    """One image a line. A root beneath the file's own folder is relative, so that the two move together."""
    root, folder = dataset.root.resolve(), path.resolve().parent
    head = asdict(dataset.record) | {
        "root": str(root.relative_to(folder) if root.is_relative_to(folder) else root)
    }
    lines = ",\n".join(json.dumps(_fields(entry), ensure_ascii=False) for entry in dataset.entries)
    write_text(path, f'{json.dumps(head)[:-1]}, "images": [\n{lines}\n]}}\n', keep_previous)


def _fields(entry: Entry) -> dict[str, object]:
    optional = {
        "boxes": entry.boxes,
        "relations": entry.relations,
        "labels": entry.labels,
        "chart": entry.chart and asdict(entry.chart),
        "facts": entry.facts,
    }
    always = {"id": entry.id, "file": entry.file, "split": entry.split, "captions": entry.captions}
    return always | {name: value for name, value in optional.items() if value}


def _digest(entries: list[Entry]) -> str:
    return digest_of([_fields(entry) for entry in entries])
