"""The names of images, from the command line and from stdin."""

import os
import sys
from collections.abc import Iterator

from ...core.errors import InputError

_PICTURES = (b"\x89PNG", b"\xff\xd8\xff")


def input_groups(arguments: list[str], as_they_come: bool) -> Iterator[list[str]]:
    """In groups that need no waiting, so that a program may write one name and then read its row."""
    ready: list[str] = []
    for argument in arguments:
        for names in _listed() if argument == "-" else [[argument]]:
            ready += names
            if as_they_come and argument == "-":
                yield ready
                ready = []
    yield ready


def _listed() -> Iterator[list[str]]:
    """The names on stdin. Each ends with a line, or with a NUL as `find -print0` has it."""
    rest, separator = b"", b"\n"
    while True:
        chunk = sys.stdin.buffer.read1(1 << 16)  # type: ignore[union-attr]
        if not rest and chunk.startswith(_PICTURES):
            raise InputError(
                "stdin holds a picture, and should list names of files. Give the picture's name."
            )
        separator = b"\0" if b"\0" in chunk else separator
        *lines, rest = (rest + (chunk or separator)).split(separator)
        if separator == b"\n":
            lines = [line.removeprefix(b"\xef\xbb\xbf").removesuffix(b"\r") for line in lines]
        yield [os.fsdecode(line) for line in lines if line.strip()]
        if not chunk:
            return
