"""The images of a split that a stage can work on."""

from collections.abc import Callable

from ...artifacts.dataset import Entry
from ...artifacts.storage.record import digest_of
from ...core.charts.chart import Chart
from ...core.errors import InputError, listing
from ..workspace import Workspace


def listed(workspace: Workspace, selection: str) -> list[Entry]:
    return _some(workspace, selection, workspace.entries(selection), "images")


def captioned(workspace: Workspace, selection: str) -> list[Entry]:
    """Here and in `trainable`, "train" stands for all the splits in `model.train_on`."""
    return _captioned(workspace, selection, workspace.entries)


def with_features(workspace: Workspace, selection: str) -> list[Entry]:
    entries, features = listed(workspace, selection), workspace.features()
    readable = [entry for entry in entries if entry.name in features]
    return _some(workspace, selection, readable, "readable images")


def trainable(workspace: Workspace, selection: str) -> list[Entry]:
    """In the order of their ids, so that the order of a file does not shape a model."""
    entries = _captioned(workspace, selection, lambda split: with_features(workspace, split))
    return sorted(entries, key=lambda entry: entry.name)


def validated_on(workspace: Workspace, most: int | None) -> list[Entry]:
    """Drawn by their ids, so that new images displace few of them."""
    entries = trainable(workspace, "val")
    drawn = set(sorted((entry.name for entry in entries), key=digest_of)[:most])
    return [entry for entry in entries if entry.name in drawn]


def _captioned(workspace: Workspace, selection: str, images: Callable[[str], list[Entry]]) -> list[Entry]:
    splits = workspace.settings.model.train_on if selection == "train" else [selection]
    return [
        entry
        for split in splits
        for entry in _some(workspace, split, [e for e in images(split) if e.captions], "captioned images")
    ]


def charts_of(workspace: Workspace, entries: list[Entry], user: str) -> list[Chart]:
    if lacking := [entry.id for entry in entries if entry.chart is None]:
        raise InputError(
            f"{user} needs each chart's source data, which {workspace.path('dataset')} lacks for "
            f"{listing(lacking, 3)}. `capt synthesize charts` writes it."
        )
    return [entry.chart for entry in entries if entry.chart]


def _some(workspace: Workspace, selection: str, entries: list[Entry], what: str) -> list[Entry]:
    if entries:
        return entries
    if selection == "ids":
        raise InputError(f"{workspace.settings.decode.ids} names no {what}. Give an id or file name a line.")
    if selection == "all":
        raise InputError(f"{workspace.path('dataset')} has no {what}. Add some.")
    raise InputError(
        f"The {selection} split of {workspace.path('dataset')} has no {what}. "
        f"Add some, or list them with `capt prepare --{selection} FILE`."
    )
