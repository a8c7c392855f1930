"""How a stage writes `dataset.json`: as a stream, and never over a person's edits."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..artifacts.dataset import SPLITS, Entry, read_dataset, write_entries
from ..core.errors import InputError
from .job import Job


def save_entries(job: Job, root: Path, entries: Iterable[Entry]) -> list[str]:
    edited = job.out.exists()
    with suppress(InputError):
        edited = job.workspace.load(job.out, read_dataset).edited
    if edited:
        job.progress.warn(f"{job.out} was changed by hand, so it is kept beside the new one.")
    counts: Counter[str] = Counter()

    def counted() -> Iterator[Entry]:
        for entry in entries:
            counts.update({entry.split: 1, "images": 1, "captions": len(entry.captions)})
            yield entry

    write_entries(job.out, root, counted(), job.origin, keep_previous=edited)
    splits = ", ".join(f"{counts[split]:,} {split}" for split in SPLITS)
    return [f"{counts['images']:,} images ({splits}) with {counts['captions']:,} captions"]
