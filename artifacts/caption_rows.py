"""What `capt caption` says of each input: a line of text or JSON, in a file that can be continued."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from ..core.charts.chart import Arrangement, ChartType, Relation
from .files import check_locks, read_bytes, write_text
from .record import Format

ROWS = Format("capt.caption-rows", 1, "caption", (".json",))

Status = Literal["ok", "partial", "no_chart", "error"]

# Unlike `str.isprintable`, this spares the narrow space in a Mac's screenshot's name, and Persian's joiners.
_UNSAFE = re.compile(r'^"|[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
_FORMULA = re.compile(r"\s*[=+@-]")


@dataclass(frozen=True)
class Candidate:
    caption: str
    log_probability: float


@dataclass(frozen=True)
class Node:
    name: str
    box: list[float]
    """Left, top, right and bottom, as shares of the upright image."""


@dataclass(frozen=True)
class Edge:
    subject: int
    """An index into the graph's objects."""
    predicate: str
    object: int
    probability: float


@dataclass(frozen=True)
class SceneGraph:
    objects: list[Node]
    edges: list[Edge]


@dataclass(frozen=True)
class Assertion:
    relation: Relation
    subject: str
    object: str | None
    series: str | None
    confidence: float
    value: float | None = None
    """The subject's, as the caption states it."""
    share: float | None = None
    """Or a slice's measured share of the pie, from 0 to 1."""
    exact: bool | None = None
    """Whether that number was printed on the chart. One that was measured is called "about"."""


@dataclass(frozen=True)
class Cell:
    """A bar, a slice or a point of a line."""

    label: str | None
    label_confidence: float | None
    label_printed: bool | None
    series: str | None
    value: float | None
    """In the units of the axis, or for a slice in percent."""
    error: float | None
    """One standard deviation of that."""
    printed: float | None
    """The number that stands beside it."""
    size: float
    """From -1 to 1, relative to the largest. It needs no axis."""
    size_error: float


@dataclass(frozen=True)
class Table:
    confidence: float
    """That it is a chart of this type."""
    complete: float
    """The confidence that no mark was missed."""
    arrangement: Arrangement
    title: str | None
    value_name: str | None
    category_name: str | None
    marks: list[Cell]


@dataclass(frozen=True)
class Row:
    image: str
    status: Status
    caption: str | None = None
    reason: str | None = None
    log_probability: float | None = None
    words: list[str] = field(default_factory=list)
    tags: list[str] | None = None
    """For each word "object", "predicate" or "none". None from a model with no tag head."""
    graph: SceneGraph | None = None
    alternatives: list[Candidate] = field(default_factory=list)
    """The rest of the n best, or of the samples."""


@dataclass(frozen=True)
class ChartRow(Row):
    chart_type: ChartType | None = None
    labels: list[str] = field(default_factory=list)
    """Those that a model's caption names. With no model, all that are printed."""
    claims: list[Assertion] = field(default_factory=list)
    labels_read: list[str] = field(default_factory=list)
    """Those that OCR found for a model."""
    table: Table | None = None
    """What was read, with no model."""


def as_json(row: Row) -> str:
    return json.dumps(asdict(row))


def as_text(row: Row, for_spreadsheet: bool = False) -> str:
    """The input, its status, and its captions or else the reason, with tabs between them."""
    said = [row.caption or row.reason or "", *(other.caption for other in row.alternatives)]
    return "\t".join(_cell(text, for_spreadsheet) for text in [row.image, row.status, *said])


def as_sentence(row: Row) -> str:
    """The caption alone, or else the reason."""
    return _cell(row.caption or f"{row.reason}.".capitalize(), for_spreadsheet=False)


def _cell(text: str, for_spreadsheet: bool) -> str:
    """What would break the line, or steer a terminal, is quoted as JSON."""
    if for_spreadsheet and _FORMULA.match(text):  # Quotes alone would not stop it from being run.
        return f'"\\u{ord(text[0]):04x}{json.dumps(text[1:])[1:]}'
    return json.dumps(text) if _UNSAFE.search(text) else text


def _head(line: bytes, is_json: bool) -> tuple[Any, Any]:
    """A line's input and status."""
    if is_json:
        fields = json.loads(line)
        return fields["image"], fields["status"]
    image, status, _ = line.decode().split("\t", 2)
    return json.loads(image) if image.startswith('"') else image, status


def keep_finished(path: Path, is_json: bool) -> tuple[Counter[str], list[str]]:
    """Drops the rows that are to be done again: errors, changed images, and one that was cut short.

    → how many rows each input has left, and the images that have changed
    """
    written, done, kept, changed = path.stat().st_mtime_ns, Counter[str](), [], []
    lines = read_bytes(path).split(b"\n")
    for line in lines[:-1]:
        with suppress(ValueError, KeyError, TypeError):
            image, status = _head(line, is_json)
            if status not in get_args(Status) or status == "error":
                continue
            if _changed_since(Path(image), written):
                changed.append(image)
            else:
                kept.append(f"{line.decode()}\n")
                done[image] += 1
    if lines[-1] or len(kept) < len(lines) - 1:
        write_text(path, "".join(kept))
    return done, changed


def _changed_since(image: Path, time: int) -> bool:
    try:
        return image.stat().st_mtime_ns > time
    except OSError:
        return False  # Its row is all that is left of it.


@contextmanager
def appending(path: Path, is_json: bool) -> Iterator[Callable[[Row], None]]:
    """Each row reaches the system as it is added, so a kill loses none."""
    with path.open("a", encoding="utf-8", newline="\n", buffering=1) as file:

        def add(row: Row) -> None:
            line = as_json(row) if is_json else as_text(row, for_spreadsheet=path.suffix.lower() == ".tsv")
            check_locks()
            file.write(f"{line}\n")

        yield add
