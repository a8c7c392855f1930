"""What every artifact says about itself: its format, what shaped it, what it read, and its digest."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from ...core.errors import InputError

T = TypeVar("T")
Arrays = Mapping[str, NDArray[Any]]

DIGEST_LENGTH = 32
REVISION = 2
"""Of what the stages compute. A stage's `revisions` say what each has changed."""


class Format(NamedTuple):
    name: str
    version: int
    made_by: str
    suffixes: tuple[str, ...] = (".h5", ".hdf5")
    """Those that are true of it."""
    recognise: Callable[[Path, bytes], bool] | None = None
    """For a file that has no record in it: whether it is of this format, by its path and first bytes."""


class NewerFormat(InputError):
    """Unlike a damaged file, this one must not be made again behind the user's back."""


@dataclass(frozen=True)
class Provenance:
    """The settings that shape an artifact, and the digests of what it reads. None is a vanished input."""

    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    format: str
    version: int
    settings: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, str | None] = field(default_factory=dict)
    digest: str = ""
    revision: int = 1

    @classmethod
    def of(cls, format: Format, provenance: Provenance, digest: str) -> "Record":
        return cls(format.name, format.version, provenance.settings, provenance.inputs, digest, REVISION)

    @classmethod
    def read(cls, fields: object, format: Format, path: Path) -> "Record":
        """The record among a file's top-level fields, if the file is of this format."""
        found = fields.get("format") if isinstance(fields, dict) else None
        if found != format.name:
            kind = f"a {found} file" if isinstance(found, str) else "not one of capt's files"
            raise InputError(
                f"{path} is {kind}, and a {format.name} file is needed: `capt {format.made_by}` makes one."
            )
        record = validated(cls, fields, path)
        if record.version > format.version:
            raise NewerFormat(
                f"{path} is version {record.version} of {format.name}, and this capt reads up to version "
                f"{format.version}. Upgrade capt."
            )
        return record

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.settings, self.inputs)


_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def canonical(value: object) -> bytes:
    """The one spelling of a JSON value that digests are taken of."""
    return _CANONICAL.encode(value).encode()


def digest_of(value: object = None, arrays: Arrays | None = None) -> str:
    """A fingerprint of a JSON value and of named arrays."""
    hasher = hashlib.sha256(canonical(value))
    for name, array in sorted((arrays or {}).items()):
        hasher.update(f"{name}{array.dtype.str}{array.shape}".encode())
        hasher.update(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
    return hasher.hexdigest()[:DIGEST_LENGTH]


def digest_of_items(items: Iterable[object]) -> str:
    """What `digest_of` gives for a list, one item at a time."""
    hasher = hashlib.sha256(b"[")
    for number, item in enumerate(items):
        hasher.update(b"," if number else b"")
        hasher.update(canonical(item))
    hasher.update(b"]")
    return hasher.hexdigest()[:DIGEST_LENGTH]


def validated(schema: type[T], value: object, path: Path) -> T:
    """`value` as `schema`, or an error that names the place in the file."""
    try:
        return cast(T, _adapter(cast(Any, schema)).validate_python(value))
    except ValidationError as error:
        first = error.errors()[0]
        steps = [step for step in first["loc"] if step not in ("int", "str")]  # the arms of an id's union
        place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps).lstrip(".")
        cause = first["msg"][0].lower() + first["msg"][1:]
        raise InputError(f"{path}, at {place or 'the top'}: {cause}. Mend the file.") from None


@cache
def _adapter(schema: Any) -> TypeAdapter[Any]:
    return TypeAdapter(schema)
