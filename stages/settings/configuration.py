"""Settings come from a recipe, and overrides of it under dotted keys such as `xe.epochs`."""

import difflib
import json
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from itertools import groupby
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from ...artifacts.storage.toml import parse_toml, read_toml_text
from ...core.errors import InputError
from .. import pipeline
from . import Section, Settings
from .slurm import Resources

_BUILT_IN = resources.files("capt.recipes")


@dataclass(frozen=True)
class Recipe:
    source: str
    """A built-in recipe's name, or a file's absolute path."""
    text: str
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Those of the release in which its run began, where they are no longer today's."""

    def values(self) -> dict[str, Any]:
        return dict(_flatten(parse_toml(self.text, self.source)))


NO_RECIPE = Recipe("the defaults", "")


def recipe_names() -> list[str]:
    return sorted(
        file.name.removesuffix(".toml") for file in _BUILT_IN.iterdir() if file.name.endswith(".toml")
    )


def find_recipe(name: str | Path) -> Recipe:
    path = Path(name)
    if str(name) in recipe_names() and not path.is_file():
        return Recipe(str(name), (_BUILT_IN / f"{name}.toml").read_text(encoding="utf-8"))
    if not path.exists():
        raise InputError(f"{name} is neither a file nor a built-in recipe ({', '.join(recipe_names())}).")
    return Recipe(str(path.absolute()), read_toml_text(path))


def parse_override(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`. A bare value takes the setting's type, so only lists need TOML's syntax."""
    key, equals, value = (piece.strip() for piece in text.partition("="))
    if not equals:
        raise InputError(f"--set {text} has no value. Write --set KEY=VALUE, as in --set xe.epochs=5.")
    if not value.startswith(("[", '"', "'")):
        return key, value or None
    return key, parse_toml(f"value = {value}", f"The quote or list of --set {key}")["value"]


def resolve(recipe: Recipe, overrides: Mapping[str, Any]) -> Settings:
    def provenance(key: str) -> str:
        return "" if any(given.startswith(key) for given in overrides) else f" in {recipe.source}"

    nested: dict[str, Any] = {}
    for key, value in {**recipe.defaults, **recipe.values(), **overrides}.items():
        check_known(key, provenance(key))
        *sections, name = key.split(".")
        table = nested
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
    within: tuple[str, ...] = ()
    try:
        for name, own in _stage_sections().items():
            within, nested[name] = (name,), nested.get(name, {})
            nested[name] = own.model_validate(nested[name])
        within = ()
        return Settings.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        first["loc"] = (*within, *first["loc"])
        depth = 3 if ".".join(map(str, first["loc"][:3])) in _keys_by_stage() else 2
        key = ".".join(map(str, first["loc"][:depth]))
        cause = first["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
        if first["type"] == "value_error" and key not in setting_fields():
            raise InputError(f"The [{key}] settings{provenance(key)} disagree: {cause}.") from None
        raise InputError(
            f"The setting {key}{provenance(key)} cannot be {first['input']!r}: {cause}."
        ) from None


def check_known(key: str, place: str = "") -> None:
    if key not in setting_fields() and key not in _keys_by_stage():
        known = [*setting_fields(), *(_keys_by_stage() if key.startswith("slurm.") else ())]
        same_name = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
        in_section = [name for name in known if name.startswith(f"{key}.")]
        near = difflib.get_close_matches(key[:200], same_name or in_section or known, n=1, cutoff=0)
        raise InputError(f"There is no setting {key[:200]}{place}. Did you mean {near[0]}?")


def as_values(settings: Settings) -> dict[str, Any]:
    return dict(_flatten(settings.model_dump(mode="json")))


def explained(recipe: Recipe) -> str:
    """The recipe as a file to edit: every setting with its meaning, and the defaults commented out."""
    chosen = recipe.values()
    header = recipe.text.partition("\n\n")[0] if recipe.text.startswith("#") else "#"
    lines = [header, "#", "# A setting that is commented out shows its default. Relative paths start from"]
    lines[-1] += " the working directory."
    section = ""
    for key, info in setting_fields().items():
        prefix, _, name = key.rpartition(".")
        if prefix != section:
            section = prefix
            lines += ["", "", *_comment(_section(section).__doc__), f"[{section}]"]
        value = chosen.get(key, info.default)
        assignment = _assignment(name, "..." if value is None else value)
        lines += ["", *_comment(info.description), assignment if key in chosen else f"# {assignment}"]
    for table, keys in groupby(filter(chosen.__contains__, _keys_by_stage()), lambda k: k.rpartition(".")[0]):
        lines += ["", f"[{table}]", *(_assignment(key.rpartition(".")[2], chosen[key]) for key in keys)]
    return "\n".join(lines) + "\n"


def _assignment(name: str, value: object) -> str:
    return f"{name} = {json.dumps(value, ensure_ascii=False)}"


def _comment(text: str | None) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(" ".join((text or "").split()), 104)]


def _section(name: str) -> Any:
    return _stage_sections().get(name) or Settings.model_fields[name].annotation


def _stage_sections() -> dict[str, type[Section]]:
    return {stage.output.name: stage.Settings for stage in pipeline.stages().values() if stage.Settings}


@cache
def setting_fields() -> dict[str, FieldInfo]:
    fields: dict[str, FieldInfo] = {}
    for name, info in Settings.model_fields.items():
        kind = info.annotation
        if isinstance(kind, type) and issubclass(kind, Section):
            fields |= {f"{name}.{key}": inner for key, inner in kind.model_fields.items()}
        else:
            fields[name] = info
    for name, section in _stage_sections().items():
        fields |= {f"{name}.{key}": inner for key, inner in section.model_fields.items()}
    return fields


@cache
def _keys_by_stage() -> tuple[str, ...]:
    """Each stage may have its own value of any setting in [slurm]."""
    return tuple(f"slurm.{stage}.{name}" for stage in pipeline.NAMES for name in Resources.model_fields)


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
