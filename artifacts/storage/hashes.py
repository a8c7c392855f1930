"""A file is its content, which is hashed again only when the file system says it may differ."""

import errno
import hashlib
import os
import stat
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from ...core.errors import CaptError
from ...core.prefetch import batched
from .files import in_turn, read_json, write_json
from .record import DIGEST_LENGTH, validated

_Known = dict[str, tuple[str, str]]  # name → stamp, digest
_AT_ONCE = 256  # A pool holds a kilobyte or two for each file that it has been handed.


def hash_files(files: Mapping[str, Path], cache: Path, hint: Path | None = None) -> dict[str, str | None]:
    """The digest of each named file, or None where there is no such file.

    `hint` is another run's cache, which is read and never written.
    """
    known = (_read(hint) if hint else {}) | _read(cache)
    stamps = {name: _stamp(path) for name, path in files.items()}
    changed = {name: stamp for name, stamp in stamps.items() if stamp and known.get(name, ())[:1] != (stamp,)}
    hashed: _Known = {}
    with ThreadPoolExecutor() as pool:
        for names in batched(list(changed), _AT_ONCE):
            digests = pool.map(_hash, [files[name] for name in names])
            hashed |= {name: (changed[name], digest) for name, digest in zip(names, digests, strict=True)}
    if hashed and cache.parent.is_dir():
        with suppress(CaptError), in_turn(cache):
            write_json(cache, _read(cache) | hashed)  # Read again, since other shards add theirs meanwhile.
    known |= hashed
    return {name: known[name][1] if stamp else None for name, stamp in stamps.items()}


def _read(cache: Path) -> _Known:
    with suppress(CaptError, OSError):  # It only saves time: it may be absent, damaged or just replaced.
        return validated(_Known, read_json(cache), cache)
    return {}


def _stamp(path: Path) -> str | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
            return None
        raise
    return stamp_of(status) if stat.S_ISREG(status.st_mode) else None


def stamp_of(status: os.stat_result) -> str:
    """Size and modification time alone miss `mv` and `cp -p` among files that were unpacked together."""
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:DIGEST_LENGTH]
