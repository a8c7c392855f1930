"""One file in several run directories.

Hard links are safe because capt never writes into an artifact: it renames a new file over the old name,
which leaves every other name of the old file as it was.
"""

import os
import shutil
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ...core.errors import InputError
from . import hdf5
from .files import atomic
from .parts import begun, part_format, parts_folder
from .record import Format, Provenance


def link(source: Path, target: Path, keep_previous: bool = False) -> None:
    if target.exists() and target.samefile(source):
        return
    with atomic(target, keep_previous=keep_previous) as temporary:
        try:
            os.link(source.resolve(), temporary)
        except OSError as error:
            # A symbolic link would change or break when the other run goes on.
            shutil.copy2(source, temporary)
            warnings.warn(f"Shared files are copied: a hard link failed ({error.strerror}).", stacklevel=1)


def copy(source: Path, target: Path, keep_previous: bool = False) -> None:
    with atomic(target, keep_previous=keep_previous) as temporary:
        shutil.copyfile(source, temporary)


def link_all(names: Iterable[str], source: Path, target: Path) -> None:
    """The named files that one folder has, into another."""
    target.mkdir(parents=True, exist_ok=True)
    for name in names:
        try:
            os.link(source / name, target / name)  # With so many, a sync for each would take minutes.
        except OSError:
            if (source / name).is_file():
                link(source / name, target / name)


def link_parts(others: Sequence[Path], index: Path, format: Format, provenance: Provenance) -> list[Path]:
    """Gives an index the parts that others made from `provenance`, and tells which of them gave any."""
    held: dict[str, str] = {}
    seen: set[str] = set()
    givers: dict[Path, None] = {}
    for owner in [index, *others]:
        for part in [part for part in begun(owner, provenance) if part.name not in seen]:
            with suppress(InputError):
                digests: dict[str, str] = hdf5.read_head(part, part_format(format))[1]
                seen.add(part.name)
                # An image that was extracted twice can differ in its last bits, which would retrain a model.
                agrees = all(held.get(key, digest) == digest for key, digest in digests.items())
                if owner == index:
                    held |= digests
                elif agrees and digests.keys() - held.keys():
                    link(part, parts_folder(index) / part.name)
                    held |= digests
                    givers[owner] = None
    return list(givers)
