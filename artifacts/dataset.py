"""`dataset.json`: images with their splits, captions and boxes. People may edit it, or write their own."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from pydantic import StrictInt

from ..core.charts.chart import Chart, Claim
from ..core.errors import InputError, listing
from .run_file import remembered_paths
from .storage.files import atomic, parse_json, read_text
from .storage.record import DIGEST_LENGTH, Format, Provenance, Record, digest_of, digest_of_items, validated
from .storage.relocation import first_folder, relocated

DATASET = Format("capt.dataset", 1, "prepare", (".json",))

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
    written_in: str | None = None


@dataclass(frozen=True)
class Dataset:
    root: Path
    """The folder that the entries' files are in."""
    entries: list[Entry]
    record: Record

    @classmethod
    def of(cls, root: Path, entries: list[Entry], provenance: Provenance) -> "Dataset":
        return cls(root, entries, Record.of(DATASET, provenance, _digest(entries)))

    def split(self, split: Split) -> list[Entry]:
        return [entry for entry in self.entries if entry.split == split]

    @property
    def edited(self) -> bool:
        return _digest(self.entries) != self.record.digest


def read_dataset(path: Path) -> Dataset:
    return parse_dataset(parse_json(_text(path), path), path)


def read_images_only(path: Path) -> Dataset:
    """What is said of each image is most of a dataset's memory, and is dropped as it is read."""

    def lean(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in pairs if key not in ("captions", "relations", "chart", "facts")}

    return parse_dataset(parse_json(_text(path), path, lean), path)


def _text(path: Path) -> str:
    if not path.exists():
        raise InputError(f"{path} does not exist. Make it with `capt prepare` or `capt synthesize`.")
    return read_text(path)


def parse_dataset(document: object, path: Path) -> Dataset:
    record = Record.read(document, DATASET, path)
    payload = validated(_Payload, document, path)
    check_distinct([entry.name for entry in payload.images], path)
    for entry in payload.images:
        if not all(0 <= box[0] <= box[2] <= 1 and 0 <= box[1] <= box[3] <= 1 for box in entry.boxes):
            raise InputError(
                f"{path}, image {entry.name}: a box must be left, top, right and bottom, each from 0 to 1."
            )
    return Dataset(_root(payload, path.resolve()), payload.images, record)


def _root(payload: _Payload, path: Path) -> Path:
    if not (root := Path(payload.root)).is_absolute():
        return path.parent / root
    written_in = Path(payload.written_in) if payload.written_in else first_folder(path, [root])
    # Pictures that a copy of the project lacks must not be taken from the original. The run's other files,
    # if they are in both places, show that it is a copy.
    others = [] if written_in == path.parent else remembered_paths(path.parent)
    originals = [old for now, old in relocated(others, path.parent, written_in).items() if old != now]
    return relocated([root, *originals], written_in, path.parent)[root]


def check_distinct(ids: list[str], path: Path) -> None:
    if len(set(ids)) < len(ids):
        repeated = [id for id, count in Counter(ids).items() if count > 1]
        raise InputError(f"{path} lists an image more than once: {listing(repeated)}. Give each its own id.")


def write_dataset(path: Path, dataset: Dataset) -> None:
    write_entries(path, dataset.root, dataset.entries, dataset.record.provenance)


def write_entries(path: Path, root: Path, entries: Iterable[Entry], provenance: Provenance) -> None:
    """Writes one image a line, as they come, and holds none of them.

    A root beneath the file's own folder is relative, so that the two move together. Any other follows
    when the project around both is copied or moved.
    """
    folder = path.resolve().parent
    place = {"root": str(root.absolute()), "written_in": str(folder)}
    if root.resolve().is_relative_to(folder):
        place = {"root": str(root.resolve().relative_to(folder))}

    def head(digest: str) -> str:
        fields = asdict(Record.of(DATASET, provenance, digest)) | place
        return f'{json.dumps(fields)[:-1]}, "images": ['

    with (
        atomic(path, DATASET) as temporary,
        temporary.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):

        def written() -> Iterator[dict[str, object]]:
            for number, fields in enumerate(map(as_fields, entries)):
                line = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
                file.write(f"{',' if number else ''}\n{line}")
                yield fields

        file.write(head("0" * DIGEST_LENGTH))
        digest = digest_of_items(written())
        file.write("\n]}\n")
        file.seek(0)
        file.write(head(digest))


def as_fields(entry: Entry) -> dict[str, object]:
    optional = {
        "boxes": entry.boxes,
        "relations": entry.relations,
        "labels": entry.labels,
        "chart": entry.chart and _chart_fields(entry.chart),
        "facts": [fact[: 4 if fact.series else 3 if fact.object is not None else 2] for fact in entry.facts],
    }
    always = {"id": entry.id, "file": entry.file, "split": entry.split, "captions": entry.captions}
    return always | {name: value for name, value in optional.items() if value}


def _chart_fields(chart: Chart) -> dict[str, object]:
    fields = {name: value for name, value in vars(chart).items() if value or name == "x"}
    series = [{name: value for name, value in vars(s).items() if value or name != "x"} for s in chart.series]
    return fields | {"series": series}


def captions_digest(entries: Iterable[Entry]) -> str:
    """What a stage records of the captions that it has read."""
    return digest_of({entry.name: entry.captions for entry in entries})


def _digest(entries: list[Entry]) -> str:
    return digest_of_items(map(as_fields, entries))
