"""Results go to stdout and all else to stderr. Users' text is never read as markup or as a control code."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from ..core.progress import Advance, Progress
from .advice import runnable

if TYPE_CHECKING:
    from ..stages.engine.context import Outcome

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_LOG_EVERY_SECONDS = 30


def printable(text: object) -> str:
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def result(text: object = "") -> None:
    print(printable(text), flush=True)


def tell(text: object) -> None:
    """A log on a full disk, or a `tee` that a signal has ended, must cost neither work nor the exit code."""
    try:
        print(printable(runnable(str(text))), file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """What is left in a broken stream's buffer would fail again at the end, and Python exit with 120."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def table(rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Plain columns, which read as well in a log or through `awk` as on a screen."""
    cells = [[" ".join(printable(cell).splitlines()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        result(indent + "  ".join(padded).rstrip())


class TerminalProgress(Progress):
    """A bar on a terminal, and a plain line now and then in a log."""

    def note(self, message: str) -> None:
        tell(message)

    def warn(self, message: str) -> None:
        tell(f"warning: {message}")

    @contextmanager
    def task(self, title: str, total: int, unit: str, done: int = 0) -> Iterator[Advance]:
        with (_bar if sys.stderr.isatty() else _log)(title, total, unit, done) as advance:
            yield advance


@contextmanager
def _bar(title: str, total: int, unit: str, done: int) -> Iterator[Advance]:
    from rich import progress
    from rich.console import Console

    columns = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[rate]}"),
        progress.TimeRemainingColumn(),
    ]
    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4
    ) as bar:
        task = bar.add_task(title, total=total, completed=done, rate="")
        yield lambda amount: bar.update(task, advance=amount, rate=f"{bar.tasks[0].speed or 0:,.1f} {unit}/s")


@contextmanager
def _log(title: str, total: int, unit: str, done: int) -> Iterator[Advance]:
    started = logged = time.monotonic()
    finished = done

    def advance(amount: int) -> None:
        nonlocal finished, logged
        finished += amount
        if (now := time.monotonic()) - logged >= _LOG_EVERY_SECONDS and done < finished < total:
            logged, rate = now, (finished - done) / (now - started)
            left = timedelta(seconds=round((total - finished) / rate))
            tell(f"{title}: {finished:,} of {total:,} {unit}, {rate:,.1f} a second, {left} left")

    yield advance


PROGRESS = TerminalProgress()


def tell_outcome(outcome: "Outcome") -> None:
    if not outcome.ran:
        reasons = "; ".join(outcome.summary)
        said = {
            "fresh": f"{outcome.path} is up to date",
            "unverified": f"{outcome.path} is up to date, but unverified: {reasons}",
            "unused": f"nothing to do, since {reasons}",
        }
        tell(f"{outcome.stage}: {said.get(outcome.state, f'{outcome.path} is {outcome.state}: {reasons}')}")
        return
    for line in outcome.summary:
        tell(f"{outcome.stage}: {line}")
    if outcome.whole:
        tell(f"{outcome.stage}: wrote {outcome.path}")
