"""Which pictures a model has learned from, so that none of them is taken for a test of it.

A model keeps a *print* of each: 64 bits of the digest of its file. A resized or re-encoded copy has another.
"""

import base64
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...artifacts.checkpoints import CaptionerMetadata
from ...artifacts.dataset import Entry, captions_digest, read_dataset
from ...artifacts.feature_formats.imported import IMPORTED
from ...artifacts.image_folder import folded, without_suffix
from ...artifacts.storage.files import read_json, write_json
from ...artifacts.storage.hashes import hash_files
from ...artifacts.storage.record import digest_of, validated
from ...core.errors import InputError
from ..engine.digests import image_digests
from ..families.saved import SavedModel, open_model
from ..workspace import Workspace
from .inheritance import imported

_PRINT_BYTES = 8
_KEPT = ".learned.json"


def with_learned(
    card: CaptionerMetadata, workspace: Workspace, entries: Sequence[Entry], start: SavedModel | None
) -> CaptionerMetadata:
    """The card of a model that was trained on these pictures, from that start."""
    digests = [digest for each in _digests(workspace, entries).values() for digest in each]
    if workspace.features().source["features.boxes"] == IMPORTED:
        digests += [_of_name(entry) for entry in entries]  # Splits are drawn before features are imported.
    earlier = with_prints(start).card if start else replace(card, learned="", learned_more=False)
    prints = {*map(_print, digests)} | _unpacked(earlier.learned)
    return replace(
        card, learned=_packed(prints), learned_more=earlier.learned is None or earlier.learned_more
    )


def learned_in_dataset(
    workspace: Workspace, models: Iterable[SavedModel], entries: Sequence[Entry]
) -> set[str] | None:
    """The ids of those that any of the models has learned from. None if that cannot be told."""
    digests = _digests(workspace, entries)
    found = [_learned(workspace, model, workspace.dataset().entries, digests) for model in models]
    known = {id for ids in found for id in ids or ()}
    return None if None in found and not known else known


def learned_before_extraction(
    workspace: Workspace, models: Sequence[SavedModel], root: Path, entries: Sequence[Entry]
) -> set[str]:
    """The same for a dataset that has no features yet."""
    found: set[str] = set()
    contents = image_digests(workspace, root, entries) if models else {}
    for model in models:
        digests = {
            e.name: [contents[e.file] or (_of_name(e) if imported(model.card) else "")] for e in entries
        }
        found |= _learned(workspace, model, entries, digests) or set()
    return found


def _learned(
    workspace: Workspace, model: SavedModel, dataset: Sequence[Entry], digests: Mapping[str, list[str]]
) -> set[str] | None:
    if (card := with_prints(model).card).learned is not None:
        prints = _unpacked(card.learned)
        found = {id for id, own in digests.items() if not prints.isdisjoint(map(_print, own))}
        return None if card.learned_more and not found else found
    # Version 1 drew splits by id, so the very table that it was trained on still tells.
    data = workspace.settings.data
    by_id = [replace(e, split=data.drawn_split(folded(without_suffix(e.name)))) for e in dataset]
    trained = _trained_on(model, dataset) or _trained_on(model, by_id)
    return {entry.name for entry in trained} & digests.keys() if trained else None


def with_prints(model: SavedModel) -> SavedModel:
    """A model of version 1 has none. They are taken from its run, and kept there before its data changes."""
    if model.card.learned is not None:
        return model
    folder = model.path.resolve().parent
    packed = _kept_prints(folder).get(model.record.digest) or _prints_in_run(model, folder)
    tuned = (folder / "init.h5").exists() and model.path.name != "init.h5"
    return replace(model, card=replace(model.card, learned=packed, learned_more=tuned)) if packed else model


def keep_prints(run_dir: Path) -> None:
    """Call it before the run's dataset is replaced."""
    for path in (run_dir / "xe.h5", run_dir / "scst.h5"):
        with suppress(InputError):
            model = open_model(path)
            if model.card.learned is None and (packed := with_prints(model).card.learned):
                write_json(run_dir / _KEPT, _kept_prints(run_dir) | {model.record.digest: packed})


def _kept_prints(run_dir: Path) -> dict[str, str]:
    with suppress(InputError):
        return validated(dict[str, str], read_json(run_dir / _KEPT), run_dir / _KEPT)
    return {}


def _prints_in_run(model: SavedModel, run_dir: Path) -> str | None:
    with suppress(InputError):
        dataset = read_dataset(run_dir / "dataset.json")
        files = {entry.file: dataset.root / entry.file for entry in _trained_on(model, dataset.entries)}
        digests = hash_files(files, run_dir / "features.parts" / "images.json").values()
        if any(digests):
            return _packed(_print(digest) for digest in digests if digest)
    return None


def _trained_on(model: SavedModel, entries: Sequence[Entry]) -> list[Entry]:
    """None of them, unless their splits are the very ones that the model's record describes."""
    inputs, trained = model.record.inputs, []
    for split in model.record.settings.get("model.train_on") or [
        s for s in ("train", "test") if f"dataset.{s}" in inputs
    ]:
        own = [entry for entry in entries if entry.split == split]
        if captions_digest(own) != inputs.get(f"dataset.{split}"):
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
