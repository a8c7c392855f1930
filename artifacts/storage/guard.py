"""The guard on every write: capt replaces only a file that it made, in the same format, and never an input.

A file is known by its first bytes, so that one of ours which was cut short can still be made again.
"""

import json
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

from ...core.errors import InputError
from .record import Format

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"

_HEAD_BYTES = 1 << 20
_HDF5_STUMP_BYTES = 4096
"""The text of the first attributes lies within this, and a shorter file is cut too short to hold data."""
_IN_HDF5 = re.compile(rb"[\x06-\x40]\0{7}(capt\.[a-z.-]+)")
_IN_JSON = re.compile(rb'\s*\{[^{\[]*"format"\s*:\s*"(capt\.[a-z.-]+)"')
_IN_PAGE = re.compile(rb'<meta name="capt-record" content="\{&#34;format&#34;: &#34;(capt\.[a-z.-]+)')
_TELLING_SUFFIXES = re.findall(
    r"\S+",
    ".h5 .hdf5 .json .jsonl .ndjson .csv .tsv .xls .xlsx .ods .parquet .arrow .html .htm .xml .md .tex .toml "
    ".yaml .yml .pdf .docx .png .jpg .jpeg .svg .zip .gz .tar .onnx .safetensors .pt .pth .ckpt .bin .gguf "
    ".keras .tflite .pb .pkl .pickle .npy .npz",
)
"""Those from which people and programs expect a format. Any other, or none, promises nothing."""
_WAY_OUT = "Move it, or write elsewhere."


def check_output(path: Path | None, format: Format, *inputs: Path | None) -> None:
    """Refuses unless a file of this format may be written there. No `--force` overrules it.

    `atomic` checks before it writes. A command also checks before its work, and names its `inputs`.
    """
    if path is None:
        return
    if path.resolve() in [each.resolve() for each in inputs if each]:
        raise InputError(f"{path} would be written over, and this command needs it. {_WAY_OUT}")
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of the file to write.")
    if path.exists():
        _check_ours(path, format)
    if (suffix := path.suffix.lower()) in _TELLING_SUFFIXES and suffix not in format.suffixes:
        raise InputError(f"{path} would be no {suffix} file. Give a name that ends in {format.suffixes[0]}.")


def _check_ours(path: Path, format: Format) -> None:
    if not path.is_file():
        raise InputError(f"{path} is not an ordinary file. {_WAY_OUT}")
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head or (head.startswith(HDF5_SIGNATURE) and len(head) < _HDF5_STUMP_BYTES):
        return
    found = _named_format(head)
    if found == format.name or (not found and format.recognise and format.recognise(path, head)):
        return
    what = f"is a {found} file" if found else "was not written by capt in this format"
    raise InputError(f"{path} {what}, and a {format.name} file would destroy it. {_WAY_OUT}")


def _named_format(head: bytes) -> str | None:
    """The format that the file's own record names."""
    if head.startswith(HDF5_SIGNATURE):
        found = _IN_HDF5.search(head, 0, 2 * _HDF5_STUMP_BYTES)
    elif head.startswith(b"<"):
        found = _IN_PAGE.search(head)
    else:
        with suppress(ValueError, RecursionError):
            text = head.decode("utf-8-sig").strip()
            document, end = json.JSONDecoder().raw_decode(text)
            # Several of our documents in one file are somebody's collection.
            name = document.get("format") if isinstance(document, dict) and end == len(text) else None
            return name if isinstance(name, str) and name.startswith("capt.") else None
        found = _IN_JSON.match(head)
    return found[1].decode() if found else None


def previous(path: Path) -> Path:
    """Where the last replaced checkpoint is kept: `xe.h5` becomes `xe.previous.h5`."""
    return path.with_suffix(f".previous{path.suffix}")


def spare(path: Path) -> Path:
    """A name that no file has, for keeping what a person edited: `a.previous.tsv`, `a.previous-2.tsv`, ..."""
    names = (path.with_suffix(f".previous{f'-{n}' * (n > 1)}{path.suffix}") for n in count(1))
    return next(name for name in names if not (name.exists() or name.is_symlink()))
