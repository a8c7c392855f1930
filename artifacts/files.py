"""Reading files with clear errors, and writing them so that none is ever seen half done."""

import codecs
import fcntl
import glob
import json
import os
import socket
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from ..core.errors import CaptError, InputError, first_line


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, and a file is needed here.") from None
    except PermissionError:
        raise InputError(f"{path} may not be read by this user. Check its permissions.") from None


def read_text(path: Path) -> str:
    """A text file as editors and spreadsheets save it: UTF-8, UTF-16 with a BOM, or Windows-1252."""
    raw = read_bytes(path)
    wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        # A file with some real UTF-8 in it is damaged, and reading it as Windows-1252 would garble it.
        if wide or not raw.decode("utf-8", "ignore").isascii():
            line = raw.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}, line {line}, is not valid text. Save the file as UTF-8.") from None
        text = raw.decode("cp1252", "replace")
    if "\0" in text:
        raise InputError(f"{path} is not a text file. If it should be one, save it as UTF-8.")
    return text


def read_lines(path: Path) -> list[str]:
    return split_lines(read_text(path))


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves form feeds and U+2028 inside their line."""
    lines = text.replace("\r\n", "\n").split("\n" if "\n" in text else "\r")
    return lines[:-1] if not lines[-1] else lines


def read_json(path: Path) -> Any:
    return parse_json(read_text(path), path)


def parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if text.lstrip().startswith("<"):
            raise InputError(f"{path} is a web page, not JSON. Download it again.") from None
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}, is damaged or cut short ({error.msg}). "
            "Mend it, or make the file again."
        ) from None
    except (RecursionError, ValueError) as error:
        raise InputError(f"{path} cannot be read as JSON ({first_line(error)}).") from None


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
            raise CaptError(f"{path} is being written by {holder}. Wait for it, or end it.") from None
        except OSError:
            warnings.warn(f"{lock.parent} has no file locks: start only one writer of {path}.", stacklevel=1)
        if os.fstat(file.fileno()).st_nlink:
            return file
        file.close()  # The last holder removed this file between our open and our lock.


def _unwritable(path: Path, error: OSError) -> CaptError:
    cause = os.strerror(error.errno) if error.errno else first_line(error)
    return CaptError(f"{path} could not be written ({cause}). Earlier files are intact: mend that and rerun.")
