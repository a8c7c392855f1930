"""A command that a message suggests gets the flags that make it work on the run at hand."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import CaptError

_SUGGESTION = re.compile(r"`capt (?!inspect|init|sweep|caption)([a-z-]+)((?: [^`\n]*)?)`")
_SELECTING = ("run", "status", "submit", "decode", "score", "report")

_flags_for: Callable[[str], list[str]] | None = None


def advise_on(
    run_dir: Path, named: bool, config: str | None, overrides: Mapping[str, Any], once: Mapping[str, Any]
) -> None:
    """The rest is what this command was told. The run may not come to remember it."""
    from ..artifacts.run_file import read_run_file

    def flags_for(command: str) -> list[str]:
        run = None
        with suppress(CaptError, OSError):
            run = read_run_file(run_dir)
        flags = ["--run-dir", str(run_dir)] * named
        if config and not (run and run.recipe in (config, str(Path(config).absolute()))):
            flags += ["-c", config]
        for key, value in overrides.items():
            if not run or run.overrides.get(key) != value:
                flags += ["--set", assignment(key, value)]
        for name in ("split", "ids") if command in _SELECTING else ():
            flags += [f"--{name}", once[f"decode.{name}"]] if f"decode.{name}" in once else []
        return flags

    global _flags_for
    _flags_for = flags_for


def forget_run() -> None:
    global _flags_for
    _flags_for = None


def assignment(key: str, value: object) -> str:
    """As `--set` takes it."""
    return f"{key}={'' if value is None else value if isinstance(value, str) else json.dumps(value)}"


def runnable(message: str) -> str:
    def completed(found: re.Match[str]) -> str:
        flags = _flags_for(found[1]) if _flags_for and "--run-dir" not in found[2] else []
        return f"`{shlex.join(['capt', found[1], *flags])}{found[2]}`"

    return _SUGGESTION.sub(completed, message)
