"""The flags that commands share. A flag that names a setting takes its help and its type from there."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from ..core.errors import InputError
from ..core.shard import Shard
from ..core.signals import time_limit
from ..stages.settings.configuration import parse_override, setting_fields
from ..stages.settings.flags import MODEL_DIR, Flag
from ..stages.workspace import Workspace
from .advice import advise_on
from .terminal import PROGRESS


def option(metavar: str, help: str, *names: str) -> Any:
    """A flag that takes a value. With no `names`, it is named after its parameter."""
    return typer.Option(*names, metavar=metavar, help=help)


def switch(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


Out = Annotated[Path | None, option("FILE", "Write here, not in the run directory.")]
Force = Annotated[bool, switch("--force", "Redo the stage, even if it is fresh or replaces a checkpoint.")]
ShardOption = Annotated[
    Shard | None,
    typer.Option(
        "--shard", metavar="I/N", parser=Shard.parse, help="Do only share I of N, counted from 0. Run all N."
    ),
]
Rewrite = Annotated[bool, switch("--force", "Write it even if it is up to date.")]
PlainJson = Annotated[bool, switch("--json", "Print JSON.")]

_Config = Annotated[
    str | None, option("FILE_OR_RECIPE", "A pipeline file, or a built-in recipe.", "--config", "-c")
]
_RunDir = Annotated[Path | None, option("DIR", "Where the artifacts are. Default: runs/<name>.")]
_Sets = Annotated[list[str] | None, option("KEY=VALUE", "Override a setting. Repeatable.", "--set")]
_Unset = Annotated[list[str] | None, option("KEY", "Forget an override that the run remembers.")]


def _start_clock(context: typer.Context, minutes: float | None) -> float | None:
    if minutes is not None and not minutes > 0:
        raise InputError(f"--max-minutes is {minutes:g}. Give a number above 0, or leave it out.")
    context.with_resource(time_limit(minutes))
    return minutes


MaxMinutes = Annotated[
    float | None,
    typer.Option(
        "--max-minutes",
        metavar="N",
        callback=_start_clock,
        help="After so many minutes, save and exit with 75. The same command goes on.",
    ),
]
"""It is no setting: no run remembers it, and no artifact depends on it. A command only has to take it."""


@dataclass(frozen=True)
class Call:
    """What the shared flags said."""

    config: str | None
    run_dir: Path | None
    overrides: dict[str, Any]
    once: dict[str, Any]
    forget: list[str]

    def workspace(self) -> Workspace:
        workspace = Workspace.open(
            self.config, self.run_dir, self.overrides, once=self.once, forget=self.forget, progress=PROGRESS
        )
        told = {key: workspace.overrides[key] for key in workspace.newly_set}
        # A command with no flags works on the run of the recipe at hand, which is the demo's without one.
        built_in = None if Path(workspace.recipe.source).is_absolute() else workspace.recipe.source
        config = self.config or built_in
        named = bool(self.run_dir or config or "name" in told)
        advise_on(workspace.run_dir, named, config, told, self.once)
        return workspace


def with_settings(*flags: Flag) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command `-c`, `--run-dir`, `--set`, `--unset` and these flags, as a `Call` in first place."""
    by_parameter = {flag.key.replace(".", "__"): flag for flag in flags}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def wrapper(
            *,
            config: _Config = None,
            run_dir: _RunDir = None,
            sets: _Sets = None,
            unset: _Unset = None,
            **values: Any,
        ) -> None:
            said = [(*parse_override(text), True) for text in sets or []]
            for name, flag in by_parameter.items():
                if (value := values.pop(name)) not in (None, []):
                    said.append((flag.key, value, flag.remembered))
            call = Call(config, run_dir, {}, {}, unset or [])
            for key, value, remembered in said:
                if str(earlier := (call.overrides | call.once).get(key, value)).lower() != str(value).lower():
                    raise InputError(f"{key} is given both as {earlier} and as {value}. Keep one.")
                (call.overrides if remembered else call.once)[key] = value
            model_dir = call.overrides.get(MODEL_DIR.key)
            if model_dir and call.overrides.setdefault("triples.parser", "stanza") != "stanza":
                raise InputError("--model-dir names stanza's models, and another parser is chosen. Keep one.")
            command(call, **values)

        own = list(inspect.signature(command).parameters.values())[1:]
        shared = list(inspect.signature(wrapper).parameters.values())[:-1]
        parameters = [*own, *shared, *(_parameter(name, flag) for name, flag in by_parameter.items())]
        vars(wrapper)["__signature__"] = inspect.Signature(parameters)
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        wrapper.__name__, wrapper.__doc__ = command.__name__, command.__doc__
        return wrapper

    return decorate


def _parameter(name: str, flag: Flag) -> inspect.Parameter:
    """Values stay text here. The settings convert and check them, with one kind of message for all."""
    field = setting_fields()[flag.key]
    is_switch = field.annotation is bool
    repeatable = get_origin(field.annotation) is list and flag.metavar in ("FILE", "PATH")
    kind: Any = bool | None if is_switch else list[str] | None if repeatable else str | None
    declared = typer.Option(
        f"{flag.name}/--no-{flag.name[2:]}" if is_switch else flag.name,
        metavar=" " if is_switch else flag.metavar,
        help=f"{field.description} ({flag.key})",
        show_default=False,
        rich_help_panel="Inputs made elsewhere" if flag.key.startswith("files.") else "Settings",
    )
    annotation = Annotated[kind, declared]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
