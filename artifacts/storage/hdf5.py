"""The shape of all our HDF5 files: a record in the attributes, a JSON text `about`, and named arrays."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from ...core.errors import CaptError, InputError
from .files import atomic
from .guard import HDF5_SIGNATURE
from .record import REVISION, Arrays, Format, Provenance, Record, digest_of

_ANY = Format("HDF5", 0, "run")


class Contents(NamedTuple):
    record: Record
    about: Any
    arrays: dict[str, NDArray[Any]]


def write(
    path: Path,
    format: Format,
    provenance: Provenance,
    about: object,
    arrays: Arrays,
    *,
    digest: str | None = None,
    keep_previous: bool = False,
    revision: int = REVISION,
) -> Record:
    """`arrays` hold numbers or bytes. Text, such as ids, belongs in `about`, which is stored as JSON."""
    record = replace(Record.of(format, provenance, digest or digest_of(about, arrays)), revision=revision)
    # HDF5 writes through a Python file so that a full disk is an ordinary OSError, and needs no locks.
    with atomic(path, format, keep_previous) as temporary, temporary.open("w+b") as raw:
        with h5py.File(raw, "w", rdcc_nbytes=0) as file:
            for name, value in asdict(record).items():
                file.attrs[name] = json.dumps(value) if isinstance(value, dict) else value
            file["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
            for name, array in arrays.items():
                file[name] = array
        raw.flush()
    return record


def read(path: Path, format: Format) -> Contents:
    """The whole file, checked against its digest."""
    contents = read_unchecked(path, format)
    if digest_of(contents.about, contents.arrays) != contents.record.digest:
        raise damaged(path, format)
    return contents


def read_unchecked(path: Path, format: Format) -> Contents:
    arrays = {}

    def collect(name: str, node: object) -> None:
        if isinstance(node, h5py.Dataset) and name != "about":
            arrays[name] = np.asarray(node[()])

    with opened(path, format) as file:
        record = _record(file, format, path)
        file.visititems(collect)
        return Contents(record, _about(file), arrays)


def read_head(path: Path, format: Format) -> tuple[Record, Any]:
    """The record and the `about`, without the arrays."""
    with opened(path, format) as file:
        return _record(file, format, path), _about(file)


def format_name(path: Path, expected: Format = _ANY) -> str | None:
    with opened(path, expected) as file:
        name = file.attrs.get("format")
    return name if isinstance(name, str) else None


@contextmanager
def opened(path: Path, format: Format) -> Iterator[h5py.File]:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Make it with `capt {format.made_by}`.")
    with path.open("rb") as raw:
        start = raw.read(256)
    if start.lstrip().startswith(b"<"):
        raise InputError(f"{path} is a web page, not an HDF5 file. Download it again.")
    if not HDF5_SIGNATURE.startswith(start[: len(HDF5_SIGNATURE)]):
        raise InputError(f"{path} is not an HDF5 file. Check the path, or run `capt {format.made_by}`.")
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, ValueError, RuntimeError, TypeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise  # The system failed, and the file may be sound.
        raise damaged(path, format) from error


def damaged(path: Path, format: Format) -> InputError:
    return InputError(
        f"{path} is damaged or cut short. Copy it again, or remove it and run `capt {format.made_by}`."
    )


def replaced(path: Path) -> CaptError:
    return CaptError(f"{path} was replaced while this command was reading it. Run the command again.")


def _record(file: h5py.File, format: Format, path: Path) -> Record:
    fields = dict(file.attrs)
    if fields.get("format") == format.name:
        fields |= {name: json.loads(fields[name]) for name in ("settings", "inputs")}
        fields |= {name: int(fields[name]) for name in ("version", "revision") if name in fields}
    return Record.read(fields, format, path)


def _about(file: h5py.File) -> Any:
    return json.loads(file["about"][()].tobytes())
