"""TOML, as recipes, sweep files and `--set` have it, within limits that its parser lacks."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ...core.errors import InputError, first_line
from ..limits import TOML_BYTES, TOML_DEPTH
from .encodings import decode_text
from .files import opened

_KEY = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
# The parser's time and memory grow with the square of a dotted key's length.
_LONG_KEY = re.compile(rf"(?:\.[ \t]*+(?:{_KEY})[ \t]*+){{{TOML_DEPTH}}}")


def read_toml_text(path: Path) -> str:
    with opened(path) as file:
        raw = file.read(TOML_BYTES + 1)
    if len(raw) > TOML_BYTES:
        raise InputError(f"{path} holds over {TOML_BYTES >> 20} MiB. Check that it is the file of settings.")
    return decode_text(raw, path)


def parse_toml(text: str, source: object) -> dict[str, Any]:
    """`source` is what messages call it."""
    too_deep = InputError(f"{source} is nested more than {TOML_DEPTH} deep, which no setting is. Mend it.")
    if _LONG_KEY.search(text):
        raise too_deep
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise too_deep from None
    except ValueError as error:
        raise InputError(f"{source} is not valid TOML: {first_line(error)[:200]}. Mend it.") from None
    if _is_deeper(document, TOML_DEPTH):
        raise too_deep
    return document


def _is_deeper(value: object, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return any(not levels or _is_deeper(each, levels - 1) for each in inner)
