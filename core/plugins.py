"""Things that are chosen by name. capt's own and other packages' are found and loaded in the same way."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, Generic, TypeVar, cast

from .errors import InputError, first_line, listing

T = TypeVar("T")


@dataclass
class Registry(Generic[T]):
    group: str
    """Of entry points, such as `capt.families`."""
    builtins: Mapping[str, str]
    """From a name to `module:object`."""
    _found: dict[str, EntryPoint] | None = None

    def names(self) -> list[str]:
        """capt's own come first. Nothing is imported."""
        return list(self._entries())

    def load(self, name: str) -> T:
        if (entry := self._entries().get(name)) is None:
            raise InputError(
                f"{self.group} has no {name}. Choose from {listing(self.names(), 20)}, or install the "
                "package that adds it."
            )
        try:
            return cast(T, entry.load())
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"{name}, of {_source(entry)}, cannot be loaded: {first_line(error)}. Install what it needs."
            ) from error

    def _entries(self) -> dict[str, EntryPoint]:
        if self._found is None:
            found = {name: EntryPoint(name, value, self.group) for name, value in self.builtins.items()}
            for entry in _installed(tuple(sys.path)).select(group=self.group):
                if (first := found.setdefault(entry.name, entry)) is not entry:
                    raise InputError(
                        f"Both {_source(first)} and {_source(entry)} add {entry.name} to {self.group}. "
                        f"Uninstall {_source(entry)}, or give its entry point another name."
                    )
            self._found = found
        return self._found


@cache
def _installed(search_path: tuple[str, ...]) -> Any:
    """One scan serves all registries, until the path changes."""
    return entry_points()


def _source(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else "capt"
