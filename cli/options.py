"""The flags that commands share. A flag that names a setting takes its help and its type from there."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

from ..core.errors import InputError
from ..core.shard import Shard
from ..stages.settings.configuration import parse_override, setting_fields
from ..stages.settings.flags import MODEL_DIR, Flag
from ..stages.workspace import Workspace
from .advice import advise_on
from .terminal import PROGRESS

Out = Annotated[
    Path | None, typer.Option("--out", metavar="FILE", help="Write here, not in the run directory.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Redo the stage, even if it is fresh or replaces a checkpoint.")
]
ShardOption = Annotated[
    Shard | None,
    typer.Option(
        "--shard", metavar="I/N", parser=Shard.parse, help="Do only share I of N, counted from 0. Run all N."
    ),
]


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
        named = bool(
            self.run_dir or self.config or "name" in told or not Path(workspace.recipe.source).is_absolute()
        )
        config = self.config or (
            None if Path(workspace.recipe.source).is_absolute() else workspace.recipe.source
        )
        advise_on(workspace.run_dir, named, config, told, self.once)
        return workspace


def with_settings(*flags: Flag) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command `-c`, `--run-dir`, `--set`, `--unset` and these flags, as a `Call` in first place."""
    by_parameter = {flag.key.replace(".", "__"): flag for flag in flags}

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def wrapper(
            *,
            config: Annotated[
                str | None,
                typer.Option(
                    "--config", "-c", metavar="FILE_OR_RECIPE", help="A pipeline file, or a built-in recipe."
                ),
            ] = None,
            run_dir: Annotated[
                Path | None,
                typer.Option(metavar="DIR", help="Where the artifacts are. Default: runs/<name>."),
            ] = None,
            sets: Annotated[
                list[str] | None,
                typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. Repeatable."),
            ] = None,
            unset: Annotated[
                list[str] | None,
                typer.Option(metavar="KEY", help="Forget an override that the run remembers."),
            ] = None,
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
            if (
                call.overrides.get(MODEL_DIR.key)
                and call.overrides.setdefault("triples.parser", "stanza") != "stanza"
            ):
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
    switch = field.annotation is bool
    repeatable = get_origin(field.annotation) is list and flag.metavar in ("FILE", "PATH")
    kind: Any = bool | None if switch else list[str] | None if repeatable else str | None
    option = typer.Option(
        f"{flag.name}/--no-{flag.name[2:]}" if switch else flag.name,
        metavar=" " if switch else flag.metavar,
        help=f"{field.description} ({flag.key})",
        show_default=False,
        rich_help_panel="Inputs made elsewhere" if flag.key.startswith("files.") else "Settings",
    )
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )
