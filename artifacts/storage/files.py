"""Reading files with clear errors, and writing them so that none is ever seen half done."""

import errno
import json
import os
import re
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any, TypeVar

from ...core.errors import Busy, CaptError, InputError, first_line
from ..limits import FILE_BYTES
from .encodings import decode_text, decode_users_text
from .guard import check_output, previous, spare
from .lease import Lease, partial_name, pauses, remove
from .record import Format, Provenance, Record, digest_of, validated

T = TypeVar("T")

_held: ContextVar[tuple[Lease, ...]] = ContextVar("leases", default=())


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        file = path.open("rb")
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, and a file is needed here.") from None
    except PermissionError:
        raise InputError(f"{path} may not be read by this user. Check its permissions.") from None
    with file:
        yield file


def read_bytes(path: Path) -> bytes:
    with opened(path) as file:
        check_size(size := os.fstat(file.fileno()).st_size, path)
        if size:
            return file.read()
        pieces: list[bytes] = []  # A pipe does not tell its size, and may never end.
        while piece := file.read(1 << 16):
            pieces.append(piece)
            check_size(size := size + len(piece), path)
        return b"".join(pieces)


def check_sizes(paths: Iterable[Path | None]) -> None:
    """For files that will be read whole, before any time is spent on their digests."""
    for path in paths:
        with suppress(OSError, ValueError):  # Its reader will say what else is wrong.
            if path:
                check_size(path.stat().st_size, path)


def check_size(size: int, path: Path) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{path} holds {size / 2**30:,.1f} GiB, and capt reads up to {FILE_BYTES / 2**30:g} GiB. "
            "Check that it is the right file, or leave out what is not needed."
        )


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path), path)


def read_users_text(path: Path, encoding: str | None) -> str:
    return decode_users_text(read_bytes(path), path, encoding)


def read_lines(path: Path) -> list[str]:
    return split_lines(read_text(path))


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and U+2028 inside their line."""
    lines = text.replace("\r\r\n", "\n").replace("\r\n", "\n").split("\n" if "\n" in text else "\r")
    return lines[:-1] if not lines[-1] else lines


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def read_document(path: Path, format: Format, schema: type[T]) -> tuple[T, Record]:
    """A JSON artifact: its payload, and its record."""
    record = Record.read(document := read_json(path), format, path)
    return validated(schema, document, path), record


def parse_json(text: str, path: Path, hook: Callable[[list[tuple[str, Any]]], Any] | None = None) -> Any:
    """`hook` makes each object from its pairs."""
    try:
        return json.loads(text, object_pairs_hook=hook)
    except json.JSONDecodeError as error:
        if text.lstrip().startswith("<"):
            raise InputError(f"{path} is a web page, not JSON. Download it again.") from None
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}, is damaged or cut short ({error.msg}). "
            "Mend it, or make the file again."
        ) from None
    except RecursionError:
        raise InputError(
            f"{path} is nested too deeply to be read as JSON. Check that it is the right file."
        ) from None
    except ValueError as error:
        raise InputError(f"{path} cannot be read as JSON ({first_line(error)}). Mend it.") from None


def is_json_lines(text: str) -> bool:
    """Whether a whole object on the first line is followed by another. `#` remarks do not count."""
    gap = r"(?:\s++|#[^\r\n]*+)*+"
    return re.match(rf"{gap}\{{[^\r\n]*\}}[ \t]*[\r\n]{gap}\{{", text) is not None


def parse_json_lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each value with the number of its line."""
    for number, line in enumerate(split_lines(text), 1):
        try:
            if line.strip() and not line.lstrip().startswith("#"):
                yield number, json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(f"{path}, line {number}, is not one whole JSON object. Mend it.") from None


@contextmanager
def atomic(path: Path, format: Format | None = None, keep_previous: bool = False) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` once the block has ended well.

    Inside `file_lock`, that happens only if the lock is still this process's. Only a file of the same
    `format` is replaced. Leave that out for hidden files, and in folders that hold nothing but ours.
    """
    with _writing(path):
        if format:
            check_output(path, format)
            check_output(previous(path) if keep_previous and path.is_file() else None, format)
        path.parent.mkdir(parents=True, exist_ok=True)
        with _temporary(path) as temporary:
            yield temporary
            _sync(temporary)
            if keep_previous and path.is_file() and path.stat().st_size:
                _keep(path, previous(path))
            _put(temporary, path)


def discard(path: Path) -> None:
    """Removes a file or a folder, if it is there, behind the same fence."""
    with _writing(path), suppress(FileNotFoundError), _temporary(path) as temporary:
        check_locks()
        try:
            path.rename(temporary)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            remove(path)
    check_locks()


@contextmanager
def _temporary(path: Path) -> Iterator[Path]:
    """On the desk of the lock that was taken last, unless that is on another file system."""
    desks = [lease.desk for lease in _held.get()[-1:]]
    on_desk = desks and desks[0].stat().st_dev == path.parent.stat().st_dev
    temporary = (desks[0] if on_desk else path.parent) / partial_name(path)
    try:
        yield temporary
    finally:
        with suppress(OSError):
            remove(temporary)


def _sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def keep_edited(path: Path) -> Path:
    """Keeps a person's work under a name that nothing will replace, and returns that."""
    with _writing(path):
        _keep(path, kept := spare(path))
    return kept


def _keep(path: Path, kept: Path) -> None:
    """By a second name, since to rename it would leave a moment with nothing under the first."""
    with _temporary(path) as twin:
        try:
            os.link(path, twin, follow_symlinks=False)
        except OSError:
            shutil.copy2(path, twin)
            _sync(twin)
        _put(twin, kept)


def _put(temporary: Path, path: Path) -> None:
    check_locks()
    try:
        temporary.replace(path)
    except OSError as error:
        if error.errno != errno.EXDEV or temporary.parent == path.parent:
            raise
        # Bind mounts and project quotas forbid renames within one file system.
        beside = path.with_name(temporary.name)
        try:
            shutil.copy2(temporary, beside)
            _sync(beside)
            _put(beside, path)
        finally:
            beside.unlink(missing_ok=True)


def write_text(path: Path, text: str, format: Format | None = None, keep_previous: bool = False) -> None:
    with atomic(path, format, keep_previous) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_unsynced(path: Path, content: bytes) -> None:
    """For many small files that can be made again, where waiting for the disk would take most of the time."""
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with _temporary(path) as temporary:
            temporary.write_bytes(content)
            temporary.replace(path)


def write_document(path: Path, format: Format, provenance: Provenance, payload: Mapping[str, object]) -> None:
    """A JSON artifact: its record, and then its payload."""
    record = Record.of(format, provenance, digest_of(payload))
    write_json(path, {**asdict(record), **payload}, format, indent=2)


def write_json(path: Path, value: object, format: Format | None = None, indent: int | None = None) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=indent) + "\n", format)


@contextmanager
def file_lock(path: Path, who: str) -> Iterator[None]:
    """Refuses a second writer of `path`, and fences all that `atomic` and `discard` do inside the block."""
    lease = Lease(path, who)
    try:
        with _writing(path):
            lease.take()
        _held.set((*_held.get(), lease))
        with lease.renewed():
            yield
        lease.check()
    finally:
        _held.set(tuple(other for other in _held.get() if other is not lease))  # They may end in any order.
        lease.release()


@contextmanager
def in_turn(path: Path, who: str = "capt") -> Iterator[None]:
    """`file_lock`, but it waits: for files that many jobs change. Not even an append is atomic on NFS."""
    with ExitStack() as stack:
        for pause in pauses():
            with suppress(Busy):
                stack.enter_context(file_lock(path, who))
                break
            time.sleep(pause)
        yield


def check_locks() -> None:
    """Raises if a lock around this code has been lost. Call it before a write that is no rename."""
    for lease in _held.get():
        lease.check()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        check_locks()  # If the desk has been cleared, that is the cause.
        cause = os.strerror(error.errno) if error.errno else first_line(error)
        raise CaptError(
            f"{path} could not be written ({cause}). Earlier files are intact: mend that and rerun."
        ) from error
