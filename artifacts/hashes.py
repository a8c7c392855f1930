"""A file is its content, which is hashed again only when its size or time has changed."""

import errno
import hashlib
import stat
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ..core.errors import CaptError
from .files import read_json, write_json
from .record import DIGEST_LENGTH, validated

_Known = dict[str, tuple[int, int, str]]  # name → size, time, digest


def hash_files(files: Mapping[str, Path], cache: Path) -> dict[str, str | None]:
    """The digest of each named file, or None where there is no such file."""
    known: _Known = {}
    with suppress(CaptError):  # The cache only saves time: it may be absent, damaged or read-only.
        known = validated(_Known, read_json(cache), cache)
    stamps = {name: _stamp(path) for name, path in files.items()}
    changed = {name: stamp for name, stamp in stamps.items() if stamp and known.get(name, ())[:2] != stamp}
    if changed:
        with ThreadPoolExecutor() as pool:
            digests = pool.map(_hash, [files[name] for name in changed])
            known |= {name: (*changed[name], digest) for name, digest in zip(changed, digests, strict=True)}
        if cache.parent.is_dir():
            with suppress(CaptError):
                write_json(cache, known)
    return {name: known[name][2] if stamp else None for name, stamp in stamps.items()}


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
            return None
        raise
    return (status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]
