"""What a folder of tables remembers of each picture.

A picture has a *stem*, after which its CSV files are named. Its record and its thumbnail lie under that stem
in a hidden folder, so that a later command, or another shard, can write the pages for all the pictures.
"""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...core.errors import InputError
from ..image_folder import folded
from ..storage.files import read_document, write_json
from ..storage.record import Format, NewerFormat, Provenance, Record, digest_of
from .data_table import DataTable

EXHIBIT = Format("capt.table-exhibit", 1, "caption", (".json",))
STORE = ".capt-tables"


class CsvFile(NamedTuple):
    name: str
    digest: str
    """Of what capt wrote."""


@dataclass(frozen=True)
class Exhibit:
    image: str
    """As the command named it."""
    caption: str | None
    reason: str | None
    description: str | None = None
    tables: list[DataTable | None] = field(default_factory=list)
    """For each panel, unless it has no numbers."""
    files: dict[int, CsvFile] = field(default_factory=dict)
    """By the index of the panel."""
    place: str = ""
    """The picture's path from the folder."""
    content: str | None = None
    """The picture's digest."""
    size: tuple[int, int] | None = None
    """Of the thumbnail, if there is one."""


def exhibit_path(folder: Path, stem: str) -> Path:
    """Two stems that Windows or macOS would take for one have one path."""
    return folder / STORE / f"{digest_of(folded(stem))}.json"


def thumbnail_path(exhibit: Path) -> Path:
    return exhibit.with_suffix(".webp")


def read_exhibit(path: Path) -> Exhibit | None:
    """None if there is none, or it is damaged. Its CSV files then count as somebody else's."""
    try:
        return read_document(path, EXHIBIT, Exhibit)[0]
    except NewerFormat:
        raise
    except InputError:
        return None


def write_exhibit(path: Path, exhibit: Exhibit) -> None:
    write_json(path, asdict(Record.of(EXHIBIT, Provenance(), "")) | asdict(exhibit))
