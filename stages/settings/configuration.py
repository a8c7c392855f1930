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
from typing import Annotated, Any

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from ...artifacts.storage.toml import parse_toml, read_toml_text
from ...core.errors import InputError, listing
from .. import pipeline
from ..families import DEFAULT_FAMILY, installed_families, load_family
from ..rewards import REWARDS, added_rewards
from . import ScstSettings, Section, Settings, setting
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
    values = {**recipe.defaults, **recipe.values(), **overrides}
    try:
        family = load_family(str(values.get("model.family", DEFAULT_FAMILY)))
    except InputError as error:
        raise InputError(
            f"The setting model.family{provenance('model.family')} cannot be used: {error}"
        ) from None
    for key, value in values.items():
        check_known(key, provenance(key))
        *sections, name = key.split(".")
        table = nested
        for section in sections:
            table = table.setdefault(section, {})
        table[name] = value
    within: tuple[str, ...] = ()
    try:
        # Other families' keys have no effect, but a value that is wrong is still refused.
        for name in nested.get("model", {}).keys() - family.Settings.model_fields.keys():
            within, info = ("model", name), setting_fields()[f"model.{name}"]
            kind: Any = Annotated[info.annotation, info]
            nested["model"][name] = TypeAdapter(kind).validate_python(nested["model"][name])
        for name, own in {"model": family.Settings, **_stage_sections()}.items():
            within = (name,)
            nested[name] = own.model_validate(nested.get(name, {}))
        within = ()
        return Settings.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        first["loc"] = (*within, *first["loc"])
        depth = 3 if ".".join(map(str, first["loc"][:3])) in (*_keys_by_stage(), *setting_fields()) else 2
        key = ".".join(map(str, first["loc"][:depth]))
        cause = first["msg"].removeprefix("Value error, ").replace("Input", "it", 1)
        if first["type"] == "value_error" and key not in setting_fields():
            raise InputError(f"The [{key}] settings{provenance(key)} disagree: {cause}.") from None
        raise InputError(
            f"The setting {key}{provenance(key)} cannot be {first['input']!r}: {cause}."
        ) from None


def check_known(key: str, place: str = "") -> None:
    if key not in setting_fields() and key not in _keys_by_stage():
        if key.startswith("scst.rewards") and key.rpartition(".")[2] not in REWARDS.builtins:
            raise InputError(
                f"There is no setting {key[:200]}{place}. Write scst.rewards.NAME for a reward that an "
                f"installed package adds: {listing(added_rewards()) or 'there is none'}."
            )
        known = [*setting_fields(), *(_keys_by_stage() if key.startswith("slurm.") else ())]
        same_name = [name for name in known if name.rpartition(".")[2] == key.rpartition(".")[2]]
        in_section = [name for name in known if name.startswith(f"{key}.")]
        near = difflib.get_close_matches(key[:200], same_name or in_section or known, n=1, cutoff=0)
        raise InputError(f"There is no setting {key[:200]}{place}. Did you mean {near[0]}?")


def as_values(settings: Settings) -> dict[str, Any]:
    """With the defaults of other families' keys, and of rewards that were given no weight."""
    values = dict(_flatten(settings.model_dump(mode="json")))
    return values | {key: info.default for key, info in setting_fields().items() if key not in values}


def explained(recipe: Recipe) -> str:
    """The recipe as a file to edit: every setting with its meaning, and the defaults commented out."""
    chosen = recipe.values()
    header = recipe.text.partition("\n\n")[0] if recipe.text.startswith("#") else "#"
    lines = [header, "#", "# A setting that is commented out shows its default. Relative paths start from"]
    lines[-1] += " the working directory."
    section = ""
    for key, info in setting_fields(chosen.get("model.family", DEFAULT_FAMILY)).items():
        prefix, _, name = key.rpartition(".")
        if prefix != section:
            section = prefix
            lines += ["", "", *_comment(_about(section)), f"[{section}]"]
        value = chosen.get(key, info.default)
        assignment = _assignment(name, "..." if value is None else value)
        lines += ["", *_comment(info.description), assignment if key in chosen else f"# {assignment}"]
    for table, keys in groupby(filter(chosen.__contains__, _keys_by_stage()), lambda k: k.rpartition(".")[0]):
        lines += ["", f"[{table}]", *(_assignment(key.rpartition(".")[2], chosen[key]) for key in keys)]
    return "\n".join(lines) + "\n"


def _assignment(name: str, value: object) -> str:
    return f"{name} = {json.dumps(value, ensure_ascii=False, default=str)}"


def _comment(text: str | None) -> list[str]:
    return [f"# {line}" for line in textwrap.wrap(" ".join((text or "").split()), 104)]


def _about(section: str) -> str | None:
    if section == "scst.rewards":
        return ScstSettings.model_fields["rewards"].description
    return (_stage_sections().get(section) or Settings.model_fields[section].annotation).__doc__


def _stage_sections() -> dict[str, type[Section]]:
    return {stage.output.name: stage.Settings for stage in pipeline.stages().values() if stage.Settings}


@cache
def setting_fields(family: str = DEFAULT_FAMILY) -> dict[str, FieldInfo]:
    """By their dotted keys. Where families share a key, its default and its meaning are this family's."""
    fields: dict[str, FieldInfo] = {}
    for name, info in Settings.model_fields.items():
        kind = info.annotation
        if name == "model":
            for other in installed_families().values():
                own = _fields(name, other.Settings)
                fields |= {key: own[key] for key in own if other.name == family or key not in fields}
        elif isinstance(kind, type) and issubclass(kind, Section):
            fields |= _fields(name, kind)
        else:
            fields[name] = info
        if fields.pop("scst.rewards", None):
            weight = setting(0.0, "The weight of this reward.")
            fields |= {f"scst.rewards.{reward}": weight for reward in added_rewards()}
    for name, section in _stage_sections().items():
        fields |= _fields(name, section)
    return fields


def _fields(name: str, section: type[Section]) -> dict[str, FieldInfo]:
    return {f"{name}.{key}": info for key, info in section.model_fields.items()}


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
