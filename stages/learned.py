"""Which pictures a model has learned from, so that none of them is taken for a test of it.

A model keeps a *print* of each: 64 bits of the digest of its file. A resized or re-encoded copy has another.
"""

import base64
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..artifacts.checkpoints import CaptionerCard, ModelFile
from ..artifacts.dataset import Entry, read_dataset
from ..artifacts.hashes import hash_files
from ..artifacts.image_folder import folded, without_suffix
from ..artifacts.imported import IMPORTED
from ..artifacts.record import digest_of
from ..core.errors import InputError
from .inheritance import imported
from .origins import image_digests
from .splitting import drawn_split
from .workspace import Workspace

Captioner = ModelFile[CaptionerCard]

_PRINT_BYTES = 8


def prints_of(workspace: Workspace, entries: Sequence[Entry], *earlier: Captioner) -> str:
    """What a model records that is trained on these pictures, starting from the `earlier` one."""
    digests = [digest for each in _digests(workspace, entries).values() for digest in each]
    if workspace.features().source["features.boxes"] == IMPORTED:
        digests += [_of_name(entry) for entry in entries]  # Splits are drawn before features are imported.
    return _packed({*map(_print, digests)}.union(*(_unpacked(with_prints(m).card.learned) for m in earlier)))


def learned_in_dataset(
    workspace: Workspace, models: Iterable[Captioner], entries: Sequence[Entry]
) -> set[str] | None:
    """The ids of those that any of the models has learned from. None if that cannot be told."""
    digests = _digests(workspace, entries)
    found = [_learned(workspace, model, workspace.dataset().entries, digests) for model in models]
    known = {id for ids in found for id in ids or ()}
    return None if None in found and not known else known


def learned_before_extraction(
    workspace: Workspace, models: Iterable[Captioner], root: Path, entries: Sequence[Entry]
) -> set[str]:
    """The same for a dataset that has no features yet."""
    found: set[str] = set()
    for model in models:
        contents = image_digests(workspace, root, entries)
        digests = {
            e.name: [contents[e.file] or (_of_name(e) if imported(model.card) else "")] for e in entries
        }
        found |= _learned(workspace, model, entries, digests) or set()
    return found


def _learned(
    workspace: Workspace, model: Captioner, dataset: Sequence[Entry], digests: Mapping[str, list[str]]
) -> set[str] | None:
    if (packed := with_prints(model).card.learned) is not None:
        prints = _unpacked(packed)
        return {id for id, own in digests.items() if not prints.isdisjoint(map(_print, own))}
    # Version 1 drew splits by id, so the very table that it was trained on still tells.
    data = workspace.settings.data
    by_id = [replace(e, split=drawn_split(folded(without_suffix(e.name)), data)) for e in dataset]
    trained = _trained_on(model, dataset) or _trained_on(model, by_id)
    return {entry.name for entry in trained} & digests.keys() if trained else None


def with_prints(model: Captioner) -> Captioner:
    """A model of version 1 has none. They are taken from its run, while that has the dataset it learned."""
    if model.card.learned is None:
        with suppress(InputError):
            folder = model.path.resolve().parent
            dataset = read_dataset(folder / "dataset.json")
            files = {entry.file: dataset.root / entry.file for entry in _trained_on(model, dataset.entries)}
            digests = hash_files(files, folder / "features.parts" / "images.json").values()
            if files and all(digests):
                return replace(
                    model, card=replace(model.card, learned=_packed(map(_print, map(str, digests))))
                )
    return model


def _trained_on(model: Captioner, entries: Sequence[Entry]) -> list[Entry]:
    """None of them, unless their splits are the very ones that the model's record describes."""
    inputs, trained = model.record.inputs, []
    for split in model.record.settings.get("model.train_on") or [
        s for s in ("train", "test") if f"dataset.{s}" in inputs
    ]:
        own = [entry for entry in entries if entry.split == split]
        if digest_of({entry.name: entry.captions for entry in own}) != inputs.get(f"dataset.{split}"):
            return []
        trained += own
    return trained


def _digests(workspace: Workspace, entries: Sequence[Entry]) -> dict[str, list[str]]:
    """Of each picture's file, and of what its features were made from, which outlasts the file."""
    contents, rows = image_digests(workspace, workspace.dataset().root, entries), workspace.features().rows
    return {
        e.name: [each for each in (contents[e.file], e.name in rows and rows[e.name].key) if each]
        for e in entries
    }


def _of_name(entry: Entry) -> str:
    return digest_of(folded(without_suffix(entry.file.rpartition("/")[2])))


def _print(digest: str) -> bytes:
    return bytes.fromhex(digest)[:_PRINT_BYTES]


def _packed(prints: Iterable[bytes]) -> str:
    return base64.b64encode(b"".join(sorted(set(prints)))).decode()


def _unpacked(packed: str | None) -> set[bytes]:
    data = base64.b64decode(packed or "")
    return {data[start : start + _PRINT_BYTES] for start in range(0, len(data), _PRINT_BYTES)}
