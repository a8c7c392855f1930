"""Fixes that change what a stage computes from the same settings and inputs.

Every record holds the `REVISION` that made it. To add a fix, raise that number and list the fix here, with a
test of whether it touches the artifact at hand: all others stay fresh.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ...artifacts.image_folder import is_file
from ...artifacts.storage.files import read_json, write_json
from ...artifacts.storage.record import Record, digest_of
from ...core.errors import CaptError, InputError
from ...core.metrics.language import ScoringTokenizer
from ...core.progress import SILENT
from ..prepare.building import build_dataset
from ..trained.learned import learned_in_dataset
from ..workspace import Workspace


class Revision(NamedTuple):
    number: int
    stage: str
    change: str
    touches: Callable[[Workspace], bool]


def _read_otherwise(workspace: Workspace) -> bool:
    dataset = workspace.dataset()
    if dataset.edited:
        return False
    try:
        now = build_dataset(workspace, SILENT).entries
    except InputError:
        return True
    if {e.name: e.captions for e in now} != {e.name: e.captions for e in dataset.entries}:
        return True
    files = {entry.name: entry.file for entry in now}
    return any(files[e.name] != e.file and is_file(dataset.root / e.file) for e in dataset.entries)


def _has_learned(workspace: Workspace) -> bool:
    return bool(learned_in_dataset(workspace, workspace.captioners(), workspace.entries(workspace.selection)))


def _has_deep_pictures(workspace: Workspace) -> bool:
    from ...core.vision.depth import is_deep

    dataset = workspace.dataset()
    return not workspace.settings.features.imports and any(
        is_deep(dataset.root / e.file) for e in dataset.entries
    )


def _has_reduced_clauses(workspace: Workspace) -> bool:
    from ...core.text.reduced_clauses import reduced_clauses
    from ...core.text.words import tokens

    entries = [e for split in (*workspace.settings.model.train_on, "val") for e in workspace.entries(split)]
    return any(reduced_clauses(tokens(caption)) for entry in entries for caption in entry.captions)


def _is_tokenised_otherwise(workspace: Workspace) -> bool:
    references = [caption for entry in workspace.entries(workspace.selection) for caption in entry.captions]
    composes = ScoringTokenizer.suited_to(references, workspace.settings.score.characters).composes
    return composes and not all(map(str.isascii, references))


REVISIONS = [
    Revision(
        2, "prepare", "these files may have been misread, or matched with wrong images", _read_otherwise
    ),
    Revision(2, "extract-features", "scans of 10 to 14 bits are no longer dark", _has_deep_pictures),
    Revision(
        2, "parse-triples", "a verb after `while` or the like has the caption's subject", _has_reduced_clauses
    ),
    Revision(2, "score", "text that is not English is tokenised by its script", _is_tokenised_otherwise),
    Revision(2, "decode", "it tells which of these images the model was trained on", _has_learned),
]


def missed_revisions(workspace: Workspace, stage: str, record: Record) -> list[str]:
    """What has been fixed since the artifact was made, as far as it touches the artifact."""
    return [
        f"revision {revision.number} of {stage}: {revision.change}"
        for revision in REVISIONS
        if revision.stage == stage
        and revision.number > record.revision
        and _touches(workspace, revision, record)
    ]


def _touches(workspace: Workspace, revision: Revision, record: Record) -> bool:
    """The answer is kept with the run, since finding it may take as long as the stage."""
    path, known = workspace.run_dir / ".revisions.json", {}
    key = digest_of([revision.number, revision.stage, record.digest, record.inputs])
    with suppress(CaptError, OSError, TypeError, ValueError):
        known = dict(read_json(path))
    if key not in known:
        known[key] = revision.touches(workspace)
        with suppress(CaptError):
            if path.parent.is_dir():
                write_json(path, known)
    return bool(known[key])
