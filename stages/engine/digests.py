"""The digests of users' files, which a run remembers so that it need not read them again."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...artifacts.dataset import Entry
from ...artifacts.storage.hashes import hash_files
from ...artifacts.storage.parts import parts_folder
from ...artifacts.storage.record import digest_of_items
from ..workspace import Workspace


def file_digests(workspace: Workspace, files: Mapping[str, Path | None]) -> dict[str, str | None]:
    """By the settings that name the files. Where a file is does not count."""
    named = {key: path for key, path in files.items() if path}
    digests = hash_files({str(path): path for path in named.values()}, workspace.run_dir / ".hashes.json")
    return {key: digests[str(path)] for key, path in named.items()}


def image_digests(workspace: Workspace, root: Path, entries: Sequence[Entry]) -> dict[str, str | None]:
    """By file. None where it is missing."""
    shared, own = parts_folder(workspace.path("features")) / "images.json", workspace.run_dir / ".images.json"
    files = {entry.file: root / entry.file for entry in entries}
    # Given features may be read-only, and other runs have other images.
    if workspace.given("features") or not shared.parent.is_dir():
        return hash_files(files, own, hint=shared)
    return hash_files(files, shared, hint=own)


def list_of(images: Iterable[object]) -> dict[str, str | None]:
    """For shards, which must agree on the list that they divide."""
    return {"the list of images": digest_of_items(images)}
