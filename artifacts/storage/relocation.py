"""Remembered paths follow a project that is copied or moved whole.

A file that remembers absolute paths also says which folder it was written in. When it is found in another,
a path that has come along is taken from there. One that has stayed behind, as shared data does, is kept.
"""

import json
import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

_HEAD_BYTES = 1 << 20


def relocated(paths: Collection[Path], written_in: Path, folder: Path) -> dict[Path, Path]:
    """Where each path is now, for a file that has gone from `written_in` to `folder`."""
    if written_in.resolve() == folder.resolve():
        return {path: path for path in paths}
    routes = {path: _route(path, written_in) for path in paths}
    for start in (folder.resolve(), _plain(folder)):
        now = {path: _plain(start / route) for path, route in routes.items()}
        # The project reaches as far up as any path that has come along. What it lacks there was removed.
        if along := [path for path in routes if now[path] != path and _exists(now[path])]:
            reach = max(_levels_up(routes[path]) for path in along)
            return {path: now[path] if _levels_up(routes[path]) <= reach else path for path in routes}
    return {path: path for path in paths}


def place_of(folder: Path) -> Path:
    """What to record as `written_in`. A project's runs may lie behind a link to another disk."""
    real, spelled, project = folder.resolve(), _plain(folder), Path.cwd()
    return spelled if spelled.is_relative_to(project) and not real.is_relative_to(project) else real


def first_folder(file: Path, paths: Iterable[Path]) -> Path:
    """Where a file of version 1, which does not say so, was written.

    It has moved if one of its paths has a counterpart around it, and either that path is gone or the file's
    original is still beside it.
    """
    folder = file.parent.resolve()
    for path in paths:
        for project in reversed([folder, *folder.parents][:-1]):
            for old in path.parents[:-1]:
                there, counterpart = old / folder.relative_to(project), project / path.relative_to(old)
                if there.resolve() == folder or not _exists(counterpart):
                    continue
                if not _exists(old) or _mentions(there / file.name, path):
                    return there
    return folder


def _route(path: Path, start: Path) -> Path:
    """The project may have been reached through a link, and may hold links itself."""
    routes = [Path(os.path.relpath(spelling, start)) for spelling in (path, path.resolve())]
    return min(routes, key=_levels_up)


def _levels_up(route: Path) -> int:
    return route.parts.count("..")


def _plain(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - false for what may not be looked at, where Path's raises


def _mentions(file: Path, path: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        return any(json.dumps(str(path), ensure_ascii=plain).encode() in head for plain in (True, False))
    return False
