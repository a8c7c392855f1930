"""The entry point, and the one place where an error becomes a message and an exit code."""

import io
import os
import sys
import traceback
import warnings
from collections.abc import Callable
from importlib import metadata
from typing import Annotated

import typer

from ..core.errors import CaptError, StoppedEarly, first_line
from ..core.signals import STOPPED, on_signals
from . import data_commands, doctor, fetch, models, pipeline, report, scoring, stage_commands, sweep
from .terminal import PROGRESS, result, tell

app = typer.Typer(
    name="capt",
    epilog="Start with `capt run`. Add --debug to any command for the traceback of an error.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "The pipeline": [pipeline.run, pipeline.status, pipeline.init, pipeline.inspect],
    "Data": [data_commands.prepare, data_commands.synthesize],
    "Stages": [
        data_commands.extract_features,
        stage_commands.parse_triples,
        stage_commands.train_mil_detector,
        stage_commands.build_graphs,
        stage_commands.train_xe,
        stage_commands.train_scst,
        stage_commands.decode,
        scoring.score,
    ],
    "Trained models": [*models.COMMANDS, *report.COMMANDS],
    "Tools": [scoring.compare, *sweep.COMMANDS, fetch.fetch, *doctor.COMMANDS],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)


def _print_version(asked: bool) -> None:
    if asked:
        result(f"capt {metadata.version('capt')}")
        raise typer.Exit


@app.callback()
def _capt(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Train, run and score captioning models that reason about relations."""


class _Interrupted(BaseException):
    """A signal outside the loops that save their place. No `except Exception` on the way can swallow it."""


def _interrupt(number: int) -> None:
    raise _Interrupted


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A batch job's locale may be plain ASCII.
    try:
        with warnings.catch_warnings(), on_signals(_interrupt):
            warnings.showwarning = lambda message, *_, **__: PROGRESS.warn(str(message))
            app([argument for argument in arguments if argument != "--debug"], prog_name="capt")
    except SystemExit as exit:
        return int(exit.code or 0)
    except _Interrupted:
        tell(STOPPED)
        return StoppedEarly.exit_code
    except BrokenPipeError:  # as in `capt status | head -1`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if "--debug" in arguments:
            traceback.print_exc()
        tell(_message(error))
        return error.exit_code if isinstance(error, CaptError) else 1
    return 0


def _message(error: Exception) -> str:
    if isinstance(error, StoppedEarly):
        return str(error)
    if isinstance(error, CaptError):
        return f"error: {error}"
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"error: {place}{error.strerror}. Mend that and rerun; finished work is kept."
    return (
        f"error: capt did not expect this {type(error).__name__}: {first_line(error)}. --debug shows where."
    )
