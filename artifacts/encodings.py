"""From a text file's bytes to its text, however an editor or a spreadsheet saved it."""

import codecs
import re
from pathlib import Path

from ..core.errors import InputError

_MARKS = {  # UTF-32's little-endian mark begins with UTF-16's.
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_OTHER_FILES = {
    b"\x1f\x8b": "is compressed with gzip. Unpack it first",
    b"PK\x03\x04": "is a zip archive or a workbook, not a text file. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "is an old or a password-protected Excel file. Save it as .xlsx or CSV",
    b"PAR1\x15": "is a Parquet file, which capt does not read. Save it as CSV or JSON Lines",
}
# Single pairs such as `ß“` are valid UTF-8 by chance, and these are not.
_SURELY_UTF8 = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|\xe2\x80|\xf0\x9f|(?:[\xc6-\xef][\x80-\xbf]{1,2}){2}")
# What Cyrillic, Greek, East Asian, Central European and Mac text looks like when read as Windows-1252.
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|[\xc0-\xff]{4}|[\x80-\xff]{6}"
    rb"|[a-z][\x83\x88\x8a\x8c\x8e\x9f]|[a-z][\x86\x87\x89\xa3\xa5\xb1\xb3\xb9\xbe\xbf][a-z]"
)


def decode_text(raw: bytes, path: Path) -> str:
    """UTF-8, UTF-16, UTF-32 or Windows-1252. Other legacy encodings cannot be told apart, so are refused."""
    for start, problem in _OTHER_FILES.items():
        if raw.startswith(start):
            raise InputError(f"{path} {problem}.")
    declared = next((name for mark, name in _MARKS.items() if raw.startswith(mark)), None) or _wide(raw)
    try:
        text = raw.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        if b"\0" in raw and not declared:
            raise _not_text(path) from None
        if declared or _SURELY_UTF8.search(raw):
            raise InputError(
                f"{path}, line {_line(raw, error.start)}, is not valid text. Save the file as UTF-8."
            ) from None
        if foreign := _NOT_WESTERN.search(raw):
            raise InputError(
                f"{path}, line {_line(raw, foreign.start())}, is neither UTF-8 nor Windows-1252, and the "
                "file does not say which encoding it has. Save it as UTF-8."
            ) from None
        text = raw.decode("cp1252")
    if "\0" in text:
        raise _not_text(path)
    # Files that were joined keep a mark at each seam, and DOS ended a file with Ctrl-Z.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")


def _wide(raw: bytes) -> str | None:
    """UTF-16 without a mark, by the zero beside each ASCII character."""
    even, odd = raw[0:64:2], raw[1:64:2]
    if len(odd) >= 4 and not any(odd[:4]) and all(even):
        return "utf-16-le"
    return "utf-16-be" if len(odd) >= 4 and not any(even[:4]) and all(odd) else None


def _line(raw: bytes, offset: int) -> int:
    return raw.count(b"\n", 0, offset) + 1


def _not_text(path: Path) -> InputError:
    return InputError(f"{path} is not a text file. If it should be one, save it as UTF-8.")
