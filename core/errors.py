"""The failures that capt explains. Each message is a sentence: the file, the cause and the way out."""

from collections.abc import Iterable


class CaptError(Exception):
    """A failure that needs no traceback."""

    exit_code = 1


class InputError(CaptError):
    """The usage, a setting or an input file is wrong."""

    exit_code = 2


class Busy(CaptError):
    """Another process is writing the same output."""


class StoppedEarly(CaptError):
    """A signal or the time limit ended the work, which is saved: the same command continues it."""

    exit_code = 75


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items for a message, and how many more there are."""
    names = [str(item) for item in items]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit inside a sentence of ours."""
    lines = str(error).strip().splitlines()
    return lines[0].rstrip(". ") if lines else type(error).__name__
