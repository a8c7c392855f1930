"""People may edit the JSON that a stage wrote. Their version is kept when the stage runs again."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...artifacts.captions import read_captions_record
from ...artifacts.dataset import SPLITS, Entry, read_dataset, write_entries
from ...artifacts.storage.files import keep_edited, read_json
from ...artifacts.triples import read_triples_record
from ...core.errors import InputError
from ...core.progress import Progress
from ..workspace import Workspace
from .context import StageContext


def keep_edits(workspace: Workspace, artifact: str, progress: Progress) -> None:
    """Call it just before the artifact is replaced. One that cannot be read may be a slip in an edit."""
    path = workspace.path(artifact)
    if not (path.is_file() and path.stat().st_size):
        return
    with suppress(InputError):
        if _is_as_written(workspace, artifact, path):
            return
    progress.warn(f"{path} is not as capt wrote it, so it is kept as {keep_edited(path)}.")


def _is_as_written(workspace: Workspace, artifact: str, path: Path) -> bool:
    if artifact == "dataset":
        return not workspace.load(path, read_dataset).edited
    if artifact == "triples":
        return bool(workspace.load(path, read_triples_record).digest == read_json(path).get("digest"))
    return bool(read_captions_record(path))  # which refuses captions that it does not describe


def save_entries(context: StageContext, root: Path, entries: Iterable[Entry]) -> list[str]:
    """Writes `dataset.json` as a stream."""
    keep_edits(context.workspace, "dataset", context.progress)
    counts: Counter[str] = Counter()

    def counted() -> Iterator[Entry]:
        for entry in entries:
            counts.update({entry.split: 1, "images": 1, "captions": len(entry.captions)})
            yield entry

    write_entries(context.out, root, counted(), context.provenance)
    splits = ", ".join(f"{counts[split]:,} {split}" for split in SPLITS)
    return [f"{counts['images']:,} images ({splits}) with {counts['captions']:,} captions"]
