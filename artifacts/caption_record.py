"""`FILE.record.json`: what made the rows of `caption --out FILE`, and which picture each was made from."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple

from .storage.files import read_document, write_json
from .storage.guard import check_output
from .storage.record import Format, Provenance, Record

RECORD = Format("capt.caption-rows", 2, "caption", (".json",))

WHOLE = "whole"
"""For `Seen.row`: capt found the row in the file, so it does not know which words are a person's."""


class Seen(NamedTuple):
    """A row's picture. Both paths start from the file's folder, so that a project may be moved."""

    start: str
    """The working directory, from which the row's name leads to the picture."""
    place: str
    content: str | None
    """The picture's digest. None where there was none to read."""
    row: str | None = None
    """The digest of the row as capt wrote it. None until it is known to have been written to its end."""


@dataclass(frozen=True)
class Pictures:
    pictures: dict[str, Seen] | None = None
    """By the name in the row. Version 1 has none."""
    owed: tuple[str, ...] = ()
    """Pictures that have changed, and have not yet got a row in place of the old one."""


def record_path(rows: Path) -> Path:
    return rows.with_name(f"{rows.name}.record.json")


def read_record(rows: Path) -> tuple[Provenance, Pictures] | None:
    """None if there is none. Somebody else's file of that name is refused."""
    check_output(path := record_path(rows), RECORD)
    if not path.exists() or not path.stat().st_size:
        return None
    pictures, record = read_document(path, RECORD, Pictures)
    return record.provenance, pictures


def write_record(rows: Path, provenance: Provenance, pictures: Pictures) -> None:
    write_json(record_path(rows), asdict(Record.of(RECORD, provenance, "")) | vars(pictures), RECORD)
