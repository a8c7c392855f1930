"""When two records of settings mean the same.

A setting that a record lacks counts as its default, so a new setting's default must mean what was done
before it. A setting that the others leave idle does not count at all.
"""

import json
from collections.abc import Callable, Mapping
from typing import Any

from ..families import DEFAULT_FAMILY, installed_families
from .configuration import setting_fields

Values = Mapping[str, Any]
_Lookup = Callable[[str], Any]

_IDLE: list[tuple[str, Callable[[_Lookup], object], str]] = [
    (
        "xe.scheduled_sampling is 0",
        lambda value: not value("xe.scheduled_sampling"),
        "xe.scheduled_sampling_limit",
    ),
    (
        "self-critical training has no cross-entropy",
        lambda value: not (value("scst.xe_fade") or value("scst.xe_floor")),
        "scst.references",
    ),
    ("mil.decay is 1", lambda value: value("mil.decay") == 1, "mil.decay_every"),
    ("xe.decay is 1", lambda value: value("xe.decay") == 1, "xe.decay_every"),
    ("scst.decay is 1", lambda value: value("scst.decay") == 1, "scst.decay_every"),
]


def idle_settings(values: Values) -> dict[str, str]:
    """Those that can have no effect beside these values, each with the reason."""
    return _idle_in_family(values) | {
        key: reason
        for reason, holds, keys in _IDLE
        if holds(lambda key: _value(values, key))
        for key in keys.split()
    }


def _idle_in_family(values: Values) -> dict[str, str]:
    if (family := installed_families().get(_value(values, "model.family"))) is None:
        return {}
    own = {name: _value(values, f"model.{name}") for name in family.Settings.model_fields}
    settings = family.Settings.model_construct(**own)
    names = {key.removeprefix("model.") for key in (*setting_fields(), *values) if key.startswith("model.")}
    idle = dict.fromkeys(names - own.keys(), f"the model's family is {family.name}") | family.idle(settings)
    untagged = {} if "tags" in family.needs(settings) else {"xe.gamma": "the model has no tags"}
    return {f"model.{name}": reason for name, reason in idle.items()} | untagged


def setting_differences(before: Values, after: Values) -> list[str]:
    idle = idle_settings(before).keys() & idle_settings(after).keys()
    unequal = [k for k in {**before, **after} if k not in idle and _value(before, k) != _value(after, k)]
    in_both = [key for key in unequal if key in before and key in after]
    return [
        f"{key} was {_shown(_value(before, key))} and is {_shown(_value(after, key))}"
        for key in in_both or unequal
    ]


def _value(values: Values, key: str) -> Any:
    fields = setting_fields(values.get("model.family", DEFAULT_FAMILY))
    return values[key] if key in values else getattr(fields.get(key), "default", None)


def _shown(value: object) -> str:
    return "unset" if value is None else json.dumps(value)
