"""The entry point, and the one place where an error becomes a message and an exit code."""

import ast
import atexit
import gc
import io
import os
import signal
import sys
import traceback
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

from ..core.allocator import keep_freed_memory
from ..core.collector import collector_paused
from ..core.cores import fitting_threads
from ..core.errors import CaptError, InputError, StoppedEarly, first_line, listing
from ..core.light import advice_on, lacking_package
from ..core.signals import STOPPED, on_signals
from ..stages import pipeline
from .advice import forget_run
from .terminal import PROGRESS, abandon, result, tell

_PANELS = {
    "The pipeline": ["run", "status", "init", "inspect"],
    "On a cluster": ["submit", "job"],
    "Stages": list(pipeline.NAMES),
    "Trained models": ["caption", "export", "report"],
    "Tools": ["compare", "correlate", "sweep", "fetch", "doctor"],
}
_MODULES = {
    **dict.fromkeys(["run", "status", "init", "inspect"], "pipeline"),
    **dict.fromkeys(["synthesize", "parse-triples"], "data"),
    **dict.fromkeys(["score", "compare", "correlate"], "scoring"),
    **dict.fromkeys(["fetch", "doctor"], "machine"),
    "export": "models",
}
"""Where in `commands/` a command is, if not under its own name. Any other stage's is generated."""


def _end_quickly() -> None:
    """A last search for cycles is a good part of a short command. torch's extensions complain without it."""
    if "torch" not in sys.modules:
        gc.freeze()


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of a flag that is given twice, the parser would keep the last value and say nothing."""
        single = [each for each in self.params if isinstance(each, TyperOption) and not each.multiple]
        for option in single:
            option.multiple = True
        given = self.make_parser(ctx).parse_args(list(args))[0]
        for option in single:
            option.multiple = False
            if len(values := dict.fromkeys(given.get(option.name or "") or ())) > 1:
                flag = option.opts[0]
                raise InputError(f"{flag} takes one value, and is given {listing(values)}. Keep one.")
        return super().parse_args(ctx, args)


@collector_paused()
def _application(asked: list[str]) -> typer.Typer:
    """With only the command that is asked for, since loading them all slows every start."""
    app = typer.Typer(
        name="capt",
        epilog="Start with `capt run`. Add --debug to any command for the traceback of an error.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_capt)
    commands = [(panel, name) for panel, names in _PANELS.items() for name in names]
    chosen = next((word for word in asked if not word.startswith("-")), None)
    for panel, name in [each for each in commands if [each[1]] == asked[:1]] or commands:
        command = _command(name) if name == chosen else lambda: None
        app.command(name, cls=_Command, help=_help(name), rich_help_panel=panel)(command)
    return app


def _command(name: str) -> Any:
    if name in pipeline.NAMES and name not in _MODULES:
        from .stages import command_of

        return command_of(pipeline.stages()[name])
    module = import_module(f".commands.{_MODULES.get(name, name)}", __package__)
    return getattr(module, name.replace("-", "_"))


def _help(name: str) -> str | None:
    """The docstring of the command or of the stage's class. It is read from the source, and not imported."""
    word = name.replace("-", "_")
    if name in pipeline.NAMES:
        source, word = Path(pipeline.__file__).with_name(word) / "__init__.py", word.replace("_", "")
    else:
        source = Path(__file__).with_name("commands") / f"{_MODULES.get(name, name)}.py"
    return _docstrings(source).get(word)


@cache
def _docstrings(source: Path) -> dict[str, str | None]:
    body = ast.parse(source.read_bytes()).body
    defined = [each for each in body if isinstance(each, ast.FunctionDef | ast.ClassDef)]
    return {each.name.lower(): ast.get_docstring(each) for each in defined}


def _print_version(asked: bool) -> None:
    if asked:
        from importlib import metadata  # slow to import

        result(f"capt {metadata.version('capt')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Show the version.")


def _capt(version: Annotated[bool, _VERSION] = False) -> None:
    """Train, run and score captioning models that reason about relations."""


class _Interrupted(BaseException):
    """A signal outside the loops that save their place. No `except Exception` on the way can swallow it."""


@dataclass
class _Interrupter:
    """A launcher passes on the signal that Slurm has sent already, and that must not cut the ending short."""

    ending: bool = False

    def __call__(self, number: int) -> None:
        was_ending, self.ending = self.ending, True
        if not was_ending or number == signal.SIGINT:
            raise _Interrupted


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    keep_freed_memory()
    atexit.register(_end_quickly)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A batch job's locale may be plain ASCII.
    forget_run()
    interrupter, code = _Interrupter(), StoppedEarly.exit_code
    with warnings.catch_warnings(), on_signals(interrupter), suppress(_Interrupted):
        warnings.showwarning = lambda message, *_, **__: PROGRESS.warn(str(message))
        code = _run(arguments, interrupter)
        _record(code)
    return code


def _record(code: int) -> None:
    """For a batch script, since torchrun turns every exit code into 1.

    The first process to end badly has the word: the others may be stopped only because it has failed.
    """
    if code and (name := os.environ.get("CAPT_EXIT_FILE")):
        try:
            with suppress(FileExistsError), Path(name).open("x") as file:
                file.write(f"{code}\n")
        except OSError as error:
            PROGRESS.warn(f"CAPT_EXIT_FILE, {name}, could not be written ({error.strerror}).")


def _run(arguments: list[str], interrupter: _Interrupter) -> int:
    try:
        try:
            asked = [argument for argument in arguments if argument != "--debug"]
            with fitting_threads():
                application = _application(asked)
            application(asked, prog_name="capt")
        finally:
            interrupter.ending = True
    except SystemExit as exit:
        return int(exit.code or 0)
    except _Interrupted:
        tell(STOPPED)
        return StoppedEarly.exit_code
    except BrokenPipeError:  # as in `capt status | head -1`
        abandon(sys.stdout)
    except Exception as error:
        if "--debug" in arguments:
            traceback.print_exc()
        tell(_message(error))
        return error.exit_code if isinstance(error, CaptError) else 1
    return 0


def _message(error: Exception) -> str:
    if isinstance(error, StoppedEarly):
        return str(error)
    if package := lacking_package(error):
        return f"error: {advice_on(package)}"
    if isinstance(error, CaptError):
        return f"error: {error}"
    if isinstance(error, OSError) and error.strerror:
        place = f"{error.filename}: " if error.filename else ""
        return f"error: {place}{error.strerror}. Mend that and rerun; finished work is kept."
    kind = type(error).__name__
    return f"error: capt did not expect this {kind}: {first_line(error)}. --debug shows where."
