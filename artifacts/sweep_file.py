"""A sweep file: named rows of settings, a grid to cross them with, and the seeds, in TOML."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from ..core.errors import InputError
from .storage.record import validated
from .storage.toml import parse_toml, read_toml_text


@dataclass(frozen=True)
class SweepFile:
    """Settings are under dotted keys, such as `xe.epochs`."""

    recipe: str | None = None
    seeds: list[int] | None = None
    baseline: str | None = None
    columns: list[str] = field(default_factory=list)
    set: dict[str, Any] = field(default_factory=dict)
    """Common to all rows."""
    rows: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By name. Beside its settings, a row may have `seeds` of its own."""
    grid: dict[str, list[Any]] = field(default_factory=dict)


def read_sweep_file(path: Path) -> SweepFile:
    document = parse_toml(read_toml_text(path), path)
    known = [each.name for each in fields(SweepFile)]
    for key in document:
        if key not in known:
            near = difflib.get_close_matches(key, known, n=1)
            hint = f"Did you mean {near[0]}?" if near else "Settings go under [set], and a recipe after -c."
            raise InputError(f"{path} has {key}, and a sweep file has only {', '.join(known)}. {hint}")
    if isinstance(rows := document.get("rows"), dict):
        document["rows"] = {name: _dotted(row) for name, row in rows.items()}
    tables = {key: _dotted(document[key]) for key in ("set", "grid") if key in document}
    return validated(SweepFile, document | tables, path)


def _dotted(table: Any) -> Any:
    if not isinstance(table, Mapping):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        nested = isinstance(value, Mapping)
        flat |= {f"{key}.{name}": inner for name, inner in _dotted(value).items()} if nested else {key: value}
    return flat
