"""What the files in a folder of tables are called, and which of them capt may replace."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path, PurePath

from ..storage.files import atomic
from ..storage.record import DIGEST_LENGTH, digest_of

_STEM_BYTES = 120
_LARGEST_BYTES = 1 << 28
"""No file of ours is larger."""
_UNPORTABLE = re.compile(r'[<>:"/\\|?*]|^[ .=+@-]+|[ .]+$')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)
_PAGE = re.compile(r"index(?:-\d+)?(?:\.capt(?:-\d+)?)?\.html")


def stems_for(picture: PurePath, place: str) -> list[str]:
    """Its own, a longer one for when that is taken, and one that no other `place` has."""
    telling = _portable(f"{picture.parent.name}-{picture.stem}-{picture.suffix[1:]}")
    return [own := _portable(picture.stem), telling, f"{own}-{digest_of(place)[:8]}"]


def _portable(stem: str) -> str:
    """A name that any system allows, and that neither hides nor passes for a flag or a formula."""
    stem = "".join(letter if letter.isprintable() else "_" for letter in unicodedata.normalize("NFC", stem))
    stem = _UNPORTABLE.sub("_", stem.encode()[:_STEM_BYTES].decode(errors="ignore"))
    return f"_{stem}" if not stem or _DEVICE.match(stem) else stem


def page_name(number: int) -> str:
    return "index.html" if number == 1 else f"index-{number}.html"


def is_page_name(name: str) -> bool:
    return _PAGE.fullmatch(name) is not None


def write_bytes(path: Path, data: bytes) -> None:
    if content_of(path) != data:
        with atomic(path) as temporary:
            temporary.write_bytes(data)


def digest_of_bytes(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:DIGEST_LENGTH]


def content_of(path: Path) -> bytes | None:
    """None unless it is a file that capt could have written."""
    with suppress(OSError):
        if path.is_file() and not path.is_symlink() and path.stat().st_size < _LARGEST_BYTES:
            return path.read_bytes()
    return None


def free_path(path: Path, is_ours: Callable[[bytes], bool]) -> Path:
    """That one, unless a file there is a person's work. Then `a.csv` becomes `a.capt.csv`, `a.capt-2.csv`."""
    return next(
        each
        for each in _alternatives(path)
        if not (each.exists() or each.is_symlink()) or is_ours(content_of(each) or b"")
    )


def _alternatives(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_suffix(f".capt{f'-{n}' * (n > 1)}{path.suffix}") for n in count(1))
