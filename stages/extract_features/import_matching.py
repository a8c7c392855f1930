"""Which row of the imported files is which image's. Planning uses it, so nothing here imports torch."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...artifacts.dataset import Entry
from ...artifacts.feature_formats.imported import Item, Store
from ...artifacts.feature_formats.imports import common_width, open_stores
from ...artifacts.image_folder import folded, tidy, without_suffix
from ...artifacts.names import places_by_path
from ...artifacts.storage.parts import parts_folder
from ...artifacts.storage.record import digest_of
from ...core.errors import InputError
from ...core.progress import QUIET, Progress
from ..workspace import Workspace


@dataclass
class RowMatches:
    rows: dict[str, tuple[Store, Item]] = field(default_factory=dict)
    """By the image's id, in the order of the files."""
    faults: list[str] = field(default_factory=list)
    repeats: list[str] = field(default_factory=list)
    """Rows that only say again what another has said."""
    strangers: list[str] = field(default_factory=list)
    """The names of rows that are no image's."""
    doubts: list[str] = field(default_factory=list)

    def key(self, entry: Entry) -> str | None:
        row = self.rows.get(entry.name)
        return digest_of([row[1].digest, entry.labels]) if row else None


def present_imports(workspace: Workspace) -> list[Path]:
    return [path for path in workspace.settings.features.imports if path.exists()]


def imported_width(workspace: Workspace) -> int | None:
    """That of the files, or else of what was imported from them before they were removed."""
    with suppress(InputError):
        if paths := present_imports(workspace):
            return common_width(open_stores(paths))
    with suppress(InputError):
        return workspace.features().source.get("features.width")
    return None


def match_rows(workspace: Workspace, stores: Sequence[Store], progress: Progress = QUIET) -> RowMatches:
    matches, dataset = RowMatches(), workspace.dataset()
    ways = {way: (spell, _index(dataset.entries, name_of, spell)) for way, (name_of, spell) in _WAYS.items()}
    for store in stores:
        items = store.items(parts_folder(workspace.path("features")), progress)
        matches.faults += [f"{item.place}, cannot be imported: {item.fault}" for item in items if item.fault]
        sound = [item for item in items if not item.fault]
        # The image with the id 5 may have the file 7.jpg, so all of a file's rows are matched in one way.
        found = {way: [ids.get(spell(item.name)) for item in sound] for way, (spell, ids) in ways.items()}
        if any("/" in tidy(item.name) for item in sound):  # Without its folder, a path may be another's.
            places = places_by_path([item.name for item in sound], dataset.entries, dataset.root)
            by_path = [None if place is None else dataset.entries[place].name for place in places]
            found = {"id": found["id"], "path": by_path}
        if (match := workspace.settings.features.match) != "auto":
            found = {way: ids for way, ids in found.items() if way.endswith("id") == (match == "id")}
        counts = {way: len(ids) - ids.count(None) for way, ids in found.items()}
        best = max(counts, key=counts.__getitem__)
        rivals = [way for way in found if counts[way] == counts[best] and found[way] != found[best]]
        if rivals and match == "auto":
            matches.doubts.append(
                f"The rows of {store.path} fit some images by {best}, and others by {rivals[0]}"
            )
        for item, id in zip(sound, found[best], strict=True):
            if id is None:
                matches.strangers.append(item.name)
            elif (first := matches.rows.setdefault(id, (store, item))[1]) is not item:
                if first.digest == item.digest:
                    matches.repeats.append(item.place)
                else:
                    matches.faults.append(f"{item.place}, gives image {id} other values than {first.place}")
    return matches


def _stem(name: str) -> str:
    return folded(without_suffix(tidy(name).rpartition("/")[2]))


def _number(name: str) -> str:
    """`000000391895.jpg` and `COCO_val2014_000000391895.jpg` are both image 391895."""
    found = re.fullmatch(r"(?:coco_(?:[a-z]+\d{4}_)?)?(\d+)(?:\.0)?", _stem(name))
    return found[1].lstrip("0") or "0" if found else ""


_WAYS: dict[str, tuple[Callable[[Entry], str], Callable[[str], str]]] = {
    "id": (lambda entry: entry.name, str),
    "file name": (lambda entry: entry.file, _stem),
    "the number in the file name": (lambda entry: entry.file, _number),
    "the number in the id": (lambda entry: entry.name, _number),
}


def _index(
    entries: Sequence[Entry], name_of: Callable[[Entry], str], spell: Callable[[str], str]
) -> dict[str, str]:
    """A spelling that two images share is neither's."""
    ids = defaultdict(list)
    for entry in entries:
        ids[spell(name_of(entry))].append(entry.name)
    return {spelling: names[0] for spelling, names in ids.items() if spelling and len(names) == 1}
