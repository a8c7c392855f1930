"""How a stage writes `dataset.json`: as a stream, and never over a person's edits."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...artifacts.dataset import SPLITS, Entry, write_entries
from .context import StageContext
from .edits import keep_edits


def save_entries(context: StageContext, root: Path, entries: Iterable[Entry]) -> list[str]:
    keep_edits("dataset", context.out, context.progress)
    counts: Counter[str] = Counter()

    def counted() -> Iterator[Entry]:
        for entry in entries:
            counts.update({entry.split: 1, "images": 1, "captions": len(entry.captions)})
            yield entry

    write_entries(context.out, root, counted(), context.provenance)
    splits = ", ".join(f"{counts[split]:,} {split}" for split in SPLITS)
    return [f"{counts['images']:,} images ({splits}) with {counts['captions']:,} captions"]
