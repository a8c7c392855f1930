"""One of several jobs that divide a command's images between them, with no word to each other."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from .errors import InputError

T = TypeVar("T")

MOST_SHARDS = 10_000


@dataclass(frozen=True, order=True)
class Shard:
    index: int
    """From 0."""
    count: int

    def __post_init__(self) -> None:
        if not 1 <= self.count <= MOST_SHARDS:
            raise InputError(f"--shard {self} must have from 1 to {MOST_SHARDS:,} shards.")
        if not 0 <= self.index < self.count:
            raise InputError(
                f"There is no shard {self}. Shards count from 0: give 0/{self.count} to "
                f"{self.count - 1}/{self.count}."
            )

    @classmethod
    def parse(cls, text: str) -> "Shard":
        if not (found := re.fullmatch(r"\s*([0-9]{1,9})/([0-9]{1,9})\s*", text)):
            raise InputError(f"--shard {text} is not I/N. Write --shard 0/4 for the first of four.")
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    @property
    def name(self) -> str:
        """For files, which then sort in the shards' order."""
        return f"{self.index:0{len(str(self.count - 1))}}-of-{self.count}"

    def take(self, items: Iterable[T], block: int = 1) -> Iterator[T]:
        """Its share of a fixed list, which is dealt out `block` neighbours at a time."""
        return (item for place, item in enumerate(items) if place // block % self.count == self.index)

    def owns(self, name: str) -> bool:
        """Its share of a list that may grow or be reordered: no name's shard depends on the other names."""
        digest = hashlib.sha256(name.encode(errors="backslashreplace")).digest()
        return int.from_bytes(digest[:8]) % self.count == self.index


WHOLE = Shard(0, 1)
