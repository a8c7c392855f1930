"""A per-image artifact: a small index over closed, immutable parts in a folder beside it.

Each image has a *key*, the digest of what its arrays were made from. Parts of one *lineage* were made in
the same way, so any row of theirs with the right key is used again: that is how a stopped job goes on,
and how new images cost only themselves.
"""

import math
import os
import time
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...core.errors import InputError, listing
from . import hdf5
from .files import discard
from .record import REVISION, Arrays, Format, Provenance, Record, digest_of

T = TypeVar("T")

_ANY_PART = "{0}-{0}.h5".format("[0-9a-f]" * 12)
_PART_BYTES = 32 << 20  # A part is held in memory until it is closed.
_PART_SECONDS = 120  # the most work that a kill can lose


class PartRow(NamedTuple):
    key: str
    digest: str
    part: str
    position: int


class _Column(NamedTuple):
    """One ragged array of a part: where its bytes start, and which of its lines each image owns."""

    start: int
    dtype: np.dtype[Any]
    line_shape: tuple[int, ...]
    offsets: NDArray[np.int64]


class _GrowingColumn:
    """One ragged array of the open part. It keeps bytes, and so none of the tensors that they came from."""

    def __init__(self, first: NDArray[Any]) -> None:
        self._dtype, self._line_shape = first.dtype, first.shape[1:]
        self.data, self._offsets = bytearray(), [0]

    def add(self, array: NDArray[Any]) -> None:
        if (array.dtype, array.shape[1:]) != (self._dtype, self._line_shape):
            raise ValueError(f"{array.dtype}{array.shape} cannot follow {self._dtype}{self._line_shape}")
        self.data += array.tobytes()
        self._offsets.append(self._offsets[-1] + len(array))

    def arrays(self) -> Arrays:
        values = np.frombuffer(self.data, self._dtype).reshape(self._offsets[-1], *self._line_shape)
        return {"values": values, "offsets": np.array(self._offsets)}


def parts_folder(index: Path) -> Path:
    return index.resolve().with_suffix(".parts")


def begun(index: Path, provenance: Provenance) -> list[Path]:
    """The parts that were made from `provenance`, whether or not an index lists them yet."""
    return sorted(parts_folder(index).glob(f"{_lineage(provenance)}-*.h5"))


def has_parts(index: Path) -> bool:
    return any(parts_folder(index).glob(_ANY_PART))


def _lineage(provenance: Provenance) -> str:
    return digest_of(asdict(provenance))[:12]


def part_format(format: Format) -> Format:
    return format._replace(name=f"{format.name}.part", recognise=lambda *_: True)  # Its name is its digest.


class PartWriter:
    def __init__(
        self, index: Path, format: Format, provenance: Provenance, redo: Container[str] = ()
    ) -> None:
        """The parts named in `redo` are not used again."""
        self._index, self._format, self._provenance = index, format, provenance
        self._folder = parts_folder(index)
        self._rows: dict[str, PartRow] = {}
        self._revisions: dict[str, int] = {}
        self._waiting: dict[str, str] = {}  # key → digest
        self._columns: dict[str, _GrowingColumn] = {}
        self._flushed_at = time.monotonic()
        for part in [part for part in begun(index, provenance) if part.name not in redo]:
            with suppress(InputError):  # A damaged part's images are simply made again.
                record, digests = hdf5.read_head(part, part_format(format))
                self._adopt(part, digests)
                self._revisions[part.name] = record.revision

    def __contains__(self, key: str) -> bool:
        return key in self._rows or key in self._waiting

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        """However the work ends, what is done is kept."""
        self.flush()

    def lacking(self, batches: Iterable[Sequence[T]], key_of: Callable[[T], str]) -> list[list[T]]:
        """The batches without what is saved already, and with each key only once.

        They are not packed anew, since an image's neighbours can change the last bits of its result.
        """
        seen: set[str] = set()
        kept = []
        for batch in batches:
            own = {key: item for item in batch if (key := key_of(item)) not in self and key not in seen}
            seen.update(own)
            kept += [list(own.values())] if own else []
        return kept

    def add(self, key: str, arrays: Arrays) -> None:
        self._columns = self._columns or {name: _GrowingColumn(array) for name, array in arrays.items()}
        for name, array in arrays.items():
            self._columns[name].add(array)
        self._waiting[key] = digest_of(arrays=arrays)

    def end_batch(self) -> None:
        """Parts end with a batch, so that a job which goes on after a kill forms the same batches."""
        size = sum(len(column.data) for column in self._columns.values())
        if size > _PART_BYTES or time.monotonic() - self._flushed_at > _PART_SECONDS:
            self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        digests, digest = self._waiting, digest_of(list(self._waiting.items()))
        arrays = {
            f"{name}/{kind}": array
            for name, column in self._columns.items()
            for kind, array in column.arrays().items()
        }
        part = self._folder / f"{_lineage(self._provenance)}-{digest[:12]}.h5"
        hdf5.write(part, part_format(self._format), self._provenance, digests, arrays, digest=digest)
        self._adopt(part, digests)
        self._revisions[part.name] = REVISION
        self._waiting, self._columns, self._flushed_at = {}, {}, time.monotonic()

    def parts_with(self, keys: Iterable[str]) -> list[str]:
        return sorted({self._rows[key].part for key in keys if key in self._rows})

    def finish(self, keys: Mapping[str, str], about: Mapping[str, object]) -> Record:
        """Writes the index, given each image's key by its id, and removes the parts that it replaces.

        So nobody else may be adding parts.
        """
        self.flush()
        if lost := [id for id, key in keys.items() if key not in self._rows]:
            raise InputError(
                f"{self._folder} has lost the part with {listing(lost, 3)} since it was written. "
                f"Run `capt {self._format.made_by}` again, which makes only what is missing."
            )
        rows = [self._rows[key] for key in keys.values()]
        parts = {name: number for number, name in enumerate(sorted({row.part for row in rows}))}
        layout = {
            "folder": self._folder.name,
            "parts": {name: (self._folder / name).stat().st_size for name in parts},
            "ids": list(keys),
        }
        arrays = {
            "keys": np.array([row.key for row in rows], "S"),
            "digests": np.array([row.digest for row in rows], "S"),
            "places": np.array([(parts[row.part], row.position) for row in rows], np.int32),
        }
        digest = _digest_of_rows(zip(keys, rows, strict=True))
        oldest = min((self._revisions.get(name, REVISION) for name in parts), default=REVISION)
        about = {**about, **layout}
        record = hdf5.write(
            self._index, self._format, self._provenance, about, arrays, digest=digest, revision=oldest
        )
        usable = {row.part for row in self._rows.values()}
        for file in [*self._folder.glob(_ANY_PART), *self._folder.glob(".*.h5.*.partial")]:
            if file.name not in usable:
                discard(file)
        return record

    def _adopt(self, part: Path, digests: Mapping[str, str]) -> None:
        name = part.name  # one string for all its rows
        for position, (key, digest) in enumerate(digests.items()):
            self._rows[key] = PartRow(key, digest, name, position)


def _digest_of_rows(rows: Iterable[tuple[str, PartRow]]) -> str:
    return digest_of({id: row.digest for id, row in rows})


class PartReader:
    """Reads one image at a time. It holds no file open, so threads and processes may share it."""

    def __init__(self, index: Path, format: Format) -> None:
        self.path, self._format = index, format
        self.record, self.about, arrays = hdf5.read_unchecked(index, format)
        try:
            self._folder = index.resolve().with_name(self.about["folder"])
            self.part_sizes: dict[str, int] = self.about["parts"]
            names = list(self.part_sizes)
            columns = [arrays[name].tolist() for name in ("keys", "digests", "places")]
            table = zip(self.about["ids"], *columns, strict=True)
            self.rows: dict[str, PartRow] = {
                id: PartRow(key.decode(), digest.decode(), names[part], position)
                for id, key, digest, (part, position) in table
            }
        except (KeyError, IndexError, ValueError):
            raise hdf5.damaged(index, format) from None
        if self.digest(self.rows) != self.record.digest:
            raise hdf5.damaged(index, format)
        self._columns: dict[str, dict[str, _Column]] = {}
        self._verified: set[str] = set()

    def __contains__(self, id: str) -> bool:
        return id in self.rows

    @property
    def source(self) -> dict[str, Any]:
        """How the arrays were made. A model fits any that have the source that it was trained on."""
        return self.record.settings | self.record.inputs

    def digest(self, ids: Iterable[str]) -> str:
        """The digest of these images alone, so that a reader does not depend on the others."""
        return _digest_of_rows((id, self.rows[id]) for id in ids if id in self.rows)

    def check_parts(self) -> None:
        sizes = {}
        for name in self.part_sizes:
            with suppress(FileNotFoundError, NotADirectoryError):
                sizes[name] = (self._folder / name).stat().st_size
        if lost := [name for name, size in self.part_sizes.items() if sizes.get(name) != size]:
            raise InputError(
                f"{self.path} keeps its data in {self._folder}, where {listing(lost, 2)} is missing or cut "
                f"short. Copy that folder too, or run `capt {self._format.made_by}`."
            )

    def arrays(self, id: str) -> dict[str, NDArray[Any]]:
        try:
            return self._arrays(id)
        except (InputError, FileNotFoundError):
            if hdf5.read_head(self.path, self._format)[0] != self.record:
                raise hdf5.replaced(self.path) from None
            self.check_parts()
            raise

    def _arrays(self, id: str) -> dict[str, NDArray[Any]]:
        row = self.rows[id]
        part = self._folder / row.part
        if row.part not in self._columns:
            self._columns[row.part] = self._locate_columns(part)
        with part.open("rb", buffering=0) as file:
            try:
                arrays = {
                    name: _read_slice(file.fileno(), column, row.position)
                    for name, column in self._columns[row.part].items()
                }
            except EOFError:
                raise hdf5.damaged(part, self._format) from None
        if id not in self._verified:
            if digest_of(arrays=arrays) != row.digest:
                raise hdf5.damaged(part, self._format)
            self._verified.add(id)
        return arrays

    def _locate_columns(self, part: Path) -> dict[str, _Column]:
        # The arrays are contiguous, so HDF5 is asked once where they lie. Plain reads are then many times
        # faster than h5py's, and do not take its global lock.
        with hdf5.opened(part, self._format) as file:
            columns = {key: (file[key]["values"], file[key]["offsets"]) for key in file if key != "about"}
            return {
                name: _Column(values.id.get_offset() or 0, values.dtype, values.shape[1:], offsets[()])
                for name, (values, offsets) in columns.items()
            }


def _read_slice(descriptor: int, column: _Column, position: int) -> NDArray[Any]:
    first, last = column.offsets[position : position + 2].tolist()
    array = np.empty((last - first, *column.line_shape), column.dtype)
    if array.size:
        line_bytes = math.prod(column.line_shape) * column.dtype.itemsize
        if os.preadv(descriptor, [array.data], column.start + first * line_bytes) < array.nbytes:
            raise EOFError
    return array
