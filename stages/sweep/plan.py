"""The rows of a sweep and their cells. A cell is one row at one seed, in an ordinary run directory."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Any

from ...artifacts.run_file import read_run_file
from ...artifacts.storage.record import digest_of
from ...artifacts.sweep_file import SweepFile
from ...core.errors import InputError, listing
from ..settings import Settings
from ..settings.configuration import Recipe, as_values, parse_override, resolve
from ..workspace import Workspace, as_run_began
from .cell_workspace import CellWorkspace

_GRID_VALUE = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\[[^\]]*\]|[^,])*""")
_LONGEST_FOLDER = 100


@dataclass(frozen=True)
class SweepRow:
    name: str
    group: str
    """The name that it had before it was crossed with the grid."""
    overrides: dict[str, Any]
    """Its own settings, without those that all rows have."""
    point: list[Any]
    """Its value of each of the grid's keys."""
    seeds: list[int]

    @property
    def folder(self) -> str:
        plain = re.sub(r"[^\w.,=+]+", "-", self.name.replace(", ", ",")).strip("-.") or "row"
        short = plain.encode()[:_LONGEST_FOLDER].decode(errors="ignore")
        return plain if plain == short else f"{short}-{digest_of(self.name)[:8]}"


@dataclass(frozen=True)
class SweepCell:
    row: SweepRow
    seed: int

    @property
    def name(self) -> str:
        """Its run directory, within the sweep's."""
        return f"{self.row.folder}/seed-{self.seed}"


@dataclass(frozen=True)
class Sweep:
    directory: Path
    recipe: Recipe
    common: dict[str, Any]
    once: dict[str, Any]
    """Common too, but not remembered by the cells: the device, or the split to decode."""
    rows: list[SweepRow]
    baseline: str
    """A row's name, or a family's."""

    @classmethod
    def of(
        cls,
        file: SweepFile,
        directory: Path,
        once: Mapping[str, Any] | None = None,
        recipe: Recipe | None = None,
    ) -> "Sweep":
        """Checks the settings of every cell, and writes nothing. `recipe` stands for the one in `file`."""
        if read_run_file(directory):
            raise InputError(
                f"{directory} is a single run. Give the sweep a folder of its own with --run-dir."
            )
        own_data = {key: value for key, value in file.set.items() if key.startswith("data.")}
        recipe = recipe or Workspace.open(file.recipe, directory, own_data).recipe
        for begun in sorted(directory.glob("*/seed-*/run.json"))[:1]:  # All its cells must have one recipe.
            recipe = as_run_began(recipe, read_run_file(begun.parent))
        if (recipe.values() | file.set).get("score.per_image"):
            raise InputError("Every cell would write the one file that score.per_image names. Leave it out.")
        if file.seeds and "seed" in file.set:
            raise InputError("Both seed and seeds are given. Keep one: the seeds, to run several.")
        rows = list(_rows(file, recipe))
        _check_distinct(rows)
        baseline = file.baseline or rows[0].group or rows[0].name
        if not any(baseline in (row.name, row.group) for row in rows):
            raise InputError(f"The baseline {baseline} is not a row. Choose from: {_names(rows)}.")
        sweep = cls(directory, recipe, file.set, dict(once or {}), rows, baseline)
        for row in rows:
            sweep.settings(row)
        return sweep

    @property
    def table(self) -> Path:
        """Named as scores are: `table.json` for the test split, and `table-val.json` for validation."""
        scores = self.workspace(self.cells()[0]).path("scores")
        return self.directory / scores.name.replace("scores", "table", 1)

    def settings(self, row: SweepRow) -> Settings:
        return resolve(self.recipe, self.common | row.overrides | self.once)

    def cells(self, only: Sequence[str] = ()) -> list[SweepCell]:
        """Seed by seed, so that there is a whole table as early as can be."""
        seeds = dict.fromkeys(seed for row in self.rows for seed in row.seeds)
        cells = [SweepCell(row, seed) for seed in seeds for row in self.rows if seed in row.seeds]
        for pattern in only:
            if not any(_matches(cell, pattern) for cell in cells):
                raise InputError(
                    f"--only {pattern} matches no row or cell. The rows are: {_names(self.rows)}."
                )
        return [cell for cell in cells if not only or any(_matches(cell, pattern) for pattern in only)]

    def workspace(self, cell: SweepCell) -> Workspace:
        """With the sweep's settings and no others, whatever the cell's directory remembers."""
        run_dir = self.directory / cell.name
        overrides = self.common | cell.row.overrides | {"seed": cell.seed}
        remembered = read_run_file(run_dir)
        forget = remembered.overrides.keys() - overrides.keys() if remembered else ()
        return CellWorkspace.open(self.recipe, run_dir, overrides, once=self.once, forget=forget)


def parse_axis(text: str) -> tuple[str, list[Any]]:
    """`KEY=A,B`, where each value is as for `--set`, and so may be a list with commas of its own."""
    key, _, rest = (piece.strip() for piece in text.partition("="))
    if not rest:
        raise InputError(f"--grid {text} has no values. Write --grid KEY=A,B, as in --grid decode.beam=1,3.")
    values = [found[1] for found in re.finditer(f"({_GRID_VALUE.pattern}),", f"{rest},")]
    try:
        return key, [parse_override(f"{key}={value}")[1] for value in values]
    except InputError:
        raise InputError(
            f"--grid {text} has a quote or a list that is not valid TOML. Words in a list need quotes, and "
            """the shell must leave them: --grid 'model.attention=[],["labels"]'."""
        ) from None


def _rows(file: SweepFile, recipe: Recipe) -> Iterator[SweepRow]:
    if not (file.rows or file.grid or file.seeds):
        raise InputError("There is nothing to sweep. Give a sweep file, --grid KEY=A,B or --seeds 0,1,2.")
    for key, axis in file.grid.items():
        if not axis:
            raise InputError(f"The grid has no values for {key}. Give some, or leave it out.")
    for group, table in (file.rows or {"": {}}).items():
        own = {key: value for key, value in table.items() if key != "seeds"}
        # A row that has its own value for one of the grid's keys is not crossed with that key.
        axes = {key: axis for key, axis in file.grid.items() if key not in own}
        for combination in product(*axes.values()):
            overrides = own | dict(zip(axes, combination, strict=True))
            try:
                _check_may_vary(overrides)
                values = as_values(resolve(recipe, file.set | overrides))
                usual = [values["seed"]] if file.seeds is None else file.seeds
                seeds = _checked_seeds(table.get("seeds", usual))
            except InputError as error:
                raise InputError(f"In the row {group}: {error}" if group else str(error)) from None
            labels = [f"{key}={_label(overrides[key], values[key])}" for key in axes]
            name = ", ".join(filter(None, [group, *labels])) or Path(recipe.source).stem
            typed = {key: values[key] for key in overrides}
            yield SweepRow(name, group, typed, [values[key] for key in file.grid], seeds)


def _label(given: Any, value: Any) -> str:
    """A path is shown as it was given, so that a name does not depend on the working directory."""
    if isinstance(value, list):
        return f"[{','.join(map(str, given if isinstance(given, list) else [given]))}]" if value else "none"
    return "unset" if value is None else str(given) if isinstance(value, str) else json.dumps(value)


def _check_may_vary(overrides: Mapping[str, Any]) -> None:
    for key in overrides:
        if key == "seed":
            raise InputError("Seeds are averaged, and are not rows. Give them as `seeds`, or with --seeds.")
        if key.startswith("score."):
            raise InputError(f"All rows are scored alike, so {key} cannot vary. Give it in [set], or --set.")
        if key in ("name", "device", "precision", "static_shapes", "compile", "device_cache", "workers"):
            raise InputError(f"Rows that differ in {key} would share one model. Give it in [set], or --set.")


def _checked_seeds(seeds: Any) -> list[int]:
    whole = isinstance(seeds, list) and all(type(seed) is int and seed >= 0 for seed in seeds)
    if not whole or not seeds or len(set(seeds)) < len(seeds):
        raise InputError(f"The seeds cannot be {seeds}. Give a list of different whole numbers from 0 up.")
    return list(seeds)


def _check_distinct(rows: Sequence[SweepRow]) -> None:
    seen: dict[str, SweepRow] = {}
    for row in rows:
        other = seen.setdefault(row.folder.casefold(), row)  # as some file systems see names
        if other is not row:
            raise InputError(
                f'The rows "{other.name}" and "{row.name}" would share the folder {row.folder}. '
                "Rename one, or take the repeated value out of the grid."
            )


def _matches(cell: SweepCell, pattern: str) -> bool:
    names = [cell.row.name, cell.row.group, cell.row.folder, cell.name]
    return any(name == pattern or fnmatchcase(name, pattern) for name in names if name)


def _names(rows: Sequence[SweepRow]) -> str:
    return listing((f'"{row.name}"' for row in rows), 20)
