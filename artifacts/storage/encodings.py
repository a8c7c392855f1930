"""From a text file's bytes to its text. No encoding is ever guessed."""

import codecs
from pathlib import Path

from ...core.errors import InputError

_MARKS = {  # UTF-32's little-endian mark begins with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_OTHER_FILES = {
    b"\x1f\x8b": "is compressed with gzip. Unpack it first",
    b"PK\x03\x04": "is a zip archive or a workbook, not a text file. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "is an old or a password-protected Excel file. Save it as .xlsx or CSV",
    b"PAR1\x15": "is a Parquet file, and a text file is needed here. Save it as CSV or JSON Lines",
}
_AS_UTF8 = "Save the file as UTF-8"


def decode_text(raw: bytes, path: Path) -> str:
    """For capt's own files and for TOML, which `--encoding` has no say in."""
    return _decoded(raw, path, _marked(raw) or "utf-8", _AS_UTF8)


def decode_users_text(raw: bytes, path: Path, encoding: str | None) -> str:
    """`encoding` is that of the files that are not Unicode, since one command may read both kinds."""
    if marked := _marked(raw):
        return _decoded(raw, path, marked, _AS_UTF8)
    way_out = f"{_AS_UTF8}, or name its encoding with --encoding, such as cp1252, cp1254, gbk or utf-16-le"
    return _decoded(raw, path, encoding if encoding and not _is_utf8(raw) else "utf-8", way_out)


def _marked(raw: bytes) -> str | None:
    return next((name for mark, name in _MARKS.items() if raw.startswith(mark)), None)


def _is_utf8(raw: bytes) -> bool:
    """UTF-16 and ISO-2022 can be valid UTF-8, but have control codes that no text has."""
    return raw.decode(errors="ignore").encode() == raw and b"\0" not in raw and b"\x1b$" not in raw


def _decoded(raw: bytes, path: Path, encoding: str, way_out: str) -> str:
    def refusal(before: str, cause: str) -> InputError:
        line = (before.count("\n") or before.count("\r")) + 1
        return InputError(f"{path}, line {line}, is not {encoding.upper()} text{cause}. {way_out}.")

    for start, problem in _OTHER_FILES.items():
        if raw.startswith(start):
            raise InputError(f"{path} {problem}.")
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        raise refusal(raw[: error.start].decode(encoding, "replace"), "") from None
    if "\0" in text:
        raise refusal(text[: text.index("\0")], ", since it has a NUL character")
    # Files that were joined keep a mark at each seam, and DOS ended a file with Ctrl-Z.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")
