"""Reading files with clear errors, and writing them so that none is ever seen half done."""

import fcntl
import glob
import json
import os
import re
import socket
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..core.errors import Busy, CaptError, InputError, first_line
from .encodings import decode_text
from .limits import FILE_BYTES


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
        check_size(os.fstat(file.fileno()).st_size, path)
        return file.read()


def check_size(size: int, path: Path) -> None:
    if size > FILE_BYTES:
        raise InputError(
            f"{path} holds {size / 2**30:,.1f} GiB, and capt reads up to {FILE_BYTES / 2**30:g} GiB. "
            "Check that it is the right file, or leave out what is not needed."
        )


def read_text(path: Path) -> str:
    return decode_text(read_bytes(path), path)


def read_lines(path: Path) -> list[str]:
    return split_lines(read_text(path))


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and U+2028 inside their line."""
    lines = text.replace("\r\r\n", "\n").replace("\r\n", "\n").split("\n" if "\n" in text else "\r")
    return lines[:-1] if not lines[-1] else lines


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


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
    """Whether a whole object on the first line is followed by another."""
    return re.match(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", text) is not None


def parse_json_lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Each value with the number of its line."""
    for number, line in enumerate(split_lines(text), 1):
        try:
            if line.strip():
                yield number, json.loads(line)
        except (ValueError, RecursionError):
            raise InputError(f"{path}, line {number}, is not one whole JSON object. Mend it.") from None


@contextmanager
def atomic(path: Path, keep_previous: bool = False) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` once the block has ended well."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("rb") as file:
                os.fsync(file.fileno())
            if keep_previous and path.is_file():
                path.replace(previous(path))
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise _unwritable(path, error) from error


def check_output(path: Path | None, *others: Path | None) -> None:
    if path and path.resolve() in [other.resolve() for other in others if other]:
        raise InputError(f"{path} would be written over, and this command needs it. Give another name.")


def previous(path: Path) -> Path:
    """Where a replaced file is kept: `xe.h5` becomes `xe.previous.h5`."""
    return path.with_suffix(f".previous{path.suffix}")


def write_text(path: Path, text: str, keep_previous: bool = False) -> None:
    with atomic(path, keep_previous) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, value: object, indent: int | None = None) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=indent) + "\n")


@contextmanager
def sole_writer(path: Path, who: str) -> Iterator[None]:
    """Refuses a second writer of `path`. The system frees the lock when its holder dies."""
    lock = path.with_name(f".{path.name}.lock")
    with _acquire(lock, path) as file:
        try:
            file.truncate(0)
            file.write(f"{who} (process {os.getpid()} on {socket.gethostname()})".encode())
            for leftover in path.parent.glob(f".{glob.escape(path.stem)}.*.partial"):
                leftover.unlink(missing_ok=True)
            yield
        finally:
            lock.unlink(missing_ok=True)


def _acquire(lock: Path, path: Path) -> IO[bytes]:
    while True:
        try:
            lock.parent.mkdir(parents=True, exist_ok=True)
            file = lock.open("a+b", buffering=0)
        except OSError as error:
            raise _unwritable(path, error) from error
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with file:
                file.seek(0)
                holder = file.read().decode(errors="replace") or "another process"
            raise Busy(f"{path} is being written by {holder}. Wait for it, or end it.") from None
        except OSError:
            warnings.warn(f"{lock.parent} has no file locks: start only one writer of {path}.", stacklevel=1)
        if os.fstat(file.fileno()).st_nlink:
            return file
        file.close()  # The last holder removed this file between our open and our lock.


def _unwritable(path: Path, error: OSError) -> CaptError:
    cause = os.strerror(error.errno) if error.errno else first_line(error)
    return CaptError(f"{path} could not be written ({cause}). Earlier files are intact: mend that and rerun.")
