"""How a line of `capt caption`'s text or CSV is cut into cells, and how a cell is quoted."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

# Unlike `str.isprintable`, this spares the narrow space in a Mac's screenshot's name, and Persian's joiners.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+@-]")
# Where the decimal sign is a comma, a spreadsheet begins a cell after each semicolon.
_BEFORE_FORMULA = re.compile(r'[;,](?=[\s"\\]*[=+@])')
_IN_QUOTES = r'"(?:[^"]|"")*+"'
_IN_JSON = r'"(?:[^"\\\t\n]|\\.)*+"'


def as_cell(text: str, for_spreadsheet: bool) -> str:
    """What would break the line, or steer a terminal, is quoted as JSON."""
    if for_spreadsheet and _FORMULA.match(text):  # Quotes alone would not stop it from being run.
        return f'"\\u{ord(text[0]):04x}{json.dumps(text[1:])[1:]}'
    return json.dumps(text) if text.startswith('"') or _UNSAFE.search(text) else text


def unescaped(cell: str) -> str:
    """A cell of CSV, once it is out of CSV's own quotes. Only what holds an escape was quoted as JSON."""
    if cell.startswith('"') and "\\" in cell:
        with suppress(ValueError):
            return str(json.loads(cell))
    return cell


@dataclass(frozen=True)
class TabCells:
    for_spreadsheet: bool
    delimiter = "\t"

    def split(self, line: str) -> list[str]:
        """Each is quoted as JSON by capt, quoted by a spreadsheet, or bare."""
        return re.findall(rf"\t({_IN_JSON}(?=\t|\Z)|{_IN_QUOTES}(?=\t|\Z)|[^\t]*)", f"\t{line}")

    def quoted(self, text: str) -> str:
        return as_cell(text, self.for_spreadsheet)

    def value(self, cell: str) -> str:
        """A spreadsheet may have put its own quotes around capt's, or have taken capt's off."""
        if cell.startswith("\\u00"):
            cell = f'"{cell}"'
        if len(cell) < 2 or cell[0] != '"' or cell[-1] != '"':
            return cell
        for quoted in (cell, cell[1:-1].replace('""', '"')):
            with suppress(ValueError, RecursionError):
                if isinstance(value := json.loads(quoted), str):
                    return value
        return quoted


@dataclass(frozen=True)
class CsvCells:
    delimiter: str = ","

    def split(self, line: str) -> list[str]:
        mark = self.delimiter
        return re.findall(rf"{mark}({_IN_QUOTES}(?={mark}|\Z)|[^{mark}]*)", mark + line)

    def quoted(self, text: str) -> str:
        """Any reader of CSV gets the text as it is, unless it would steer a terminal or a spreadsheet."""
        if _FORMULA.match(text) or _UNSAFE.search(text) or unescaped(text) != text:
            text = as_cell(text, for_spreadsheet=True)
        elif _BEFORE_FORMULA.search(text):
            text = json.dumps(text)
        text = _BEFORE_FORMULA.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
        return '"' + text.replace('"', '""') + '"' if re.search('[",;]', text) else text

    def value(self, cell: str) -> str:
        return unescaped(cell[1:-1].replace('""', '"') if re.fullmatch(_IN_QUOTES, cell) else cell)
