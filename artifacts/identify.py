"""Tells which of our formats a file is in."""

from pathlib import Path

from .captions import CAPTIONS, record_path
from .storage import hdf5
from .storage.files import read_json
from .storage.record import Format, Record


def format_of(path: Path) -> str | None:
    """None for a sound file that is not ours, and an InputError for one that cannot be read."""
    if path.suffix != ".json" and path.is_file():
        return hdf5.format_name(path)
    document = read_json(path)
    if isinstance(document, dict):
        name = document.get("format")
        return name if isinstance(name, str) else None
    return CAPTIONS.name if record_path(path).exists() else None


def read_record(path: Path, format: Format) -> Record:
    """Of a JSON or HDF5 file that has it at its top."""
    if path.suffix == ".h5":
        return hdf5.read_head(path, format)[0]
    return Record.read(read_json(path), format, path)
