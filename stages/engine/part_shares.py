"""What extraction and graph building have in common: their shards add parts, and the last one the index."""

from collections.abc import Container, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from ...artifacts.features import LeftOut
from ...artifacts.storage.parts import PartReader, PartWriter
from ...artifacts.storage.record import Format
from ...core.errors import InputError
from .context import StageContext


@dataclass
class Extracted:
    """The one row of a shard of `extract-features`. Its features are in the parts."""

    keys: dict[str, str]
    """By id. It begins with those of the images that were extracted before."""
    left_out: dict[str, LeftOut] = field(default_factory=dict)
    new: int = 0
    parts: list[str] = field(default_factory=list)
    row_names: str = ""
    """What the rows of imported files are called, for the message if none is any image's."""


def part_writer(context: StageContext, format: Format, redone: Iterable[str] = ()) -> PartWriter:
    """A job that starts afresh uses no part of the present index.

    A part is named after its content, so the parts that are `redone` may have the names of old ones.
    """
    redo: Container[str] = ()
    if context.afresh:
        with suppress(InputError):
            redo = PartReader(context.out, format).part_sizes.keys() - set(redone)
    return PartWriter(context.out, format, context.provenance, redo)
