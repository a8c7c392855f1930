"""The work of `synthesize`."""

import heapq
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...artifacts.dataset import SPLITS, Entry, Split, as_fields
from ...artifacts.pictures import PICTURE, is_whole, read_label_boxes, write_picture
from ...artifacts.storage.files import atomic
from ...artifacts.storage.record import digest_of, validated
from ...artifacts.storage.shards import RowStream
from ...core.charts.chart import digest_text
from ...core.charts.facts import defect, true_facts
from ...core.cores import usable_cores
from ...core.errors import InputError, listing
from ...core.prefetch import prefetched
from ...core.processes import in_processes
from ...core.vision.scenes import make_scene
from ..engine.context import StageContext
from ..engine.edits import save_entries
from ..engine.sharding import Batches, Share
from ..settings import SynthesizeSettings

_LAST_DIGITS: dict[Split, range] = {"train": range(8), "val": range(8, 9), "test": range(9, 10)}
"""An image's number tells its split, so one split can grow and leave the others as they were."""
_WORTH_A_PROCESS = 20
_FOR_CHARTS = {"style", "captions", "references", "swapped", "images"}


class _Slot(NamedTuple):
    number: int
    split: Split
    place: int
    """Within its split."""


def run_shard(context: StageContext, share: Share) -> Batches:
    """A row's name is its image's number."""
    settings, root = context.settings.synthesize, _root(context)
    if settings.kind is None:
        raise InputError('There is nothing to draw. Set synthesize.kind = "scenes" or "charts".')

    damaged = {name for name, row in share.saved() if not is_whole(root / row["file"])}

    def slots() -> Iterator[_Slot]:
        done = share.done - damaged
        return (slot for slot in share.of(_slots(settings)) if str(slot.number) not in done)

    count = sum(1 for _ in slots())
    with ExitStack() as stack:
        if settings.kind == "scenes":
            if ignored := settings.model_dump(include=_FOR_CHARTS, exclude_defaults=True):
                keys = listing(f"synthesize.{key}" for key in ignored)
                context.progress.warn(f"Only charts use {keys}. Scenes are drawn as usual.")
            entries = prefetched(partial(_scene, settings.seed, root), slots(), context.settings.workers)
        else:
            processes = min(usable_cores(), 1 + count // _WORTH_A_PROCESS)
            draw = partial(_chart, settings, root, context.afresh)
            entries = stack.enter_context(in_processes(draw, slots(), processes))
        advance = stack.enter_context(context.progress.task("draw", count, "images"))
        for slot, entry in zip(slots(), entries, strict=True):
            advance(1)
            yield {} if str(slot.number) in damaged else {str(slot.number): as_fields(entry)}


def join(context: StageContext, shares: Sequence[RowStream]) -> list[str]:
    root = _root(context)

    def entries() -> Iterator[Entry]:
        for _, fields in heapq.merge(*shares, key=lambda row: int(row[0])):
            entry = validated(Entry, fields, context.out)
            if not (root / entry.file).is_file():
                raise InputError(f"{root / entry.file} was drawn and is gone. Run `capt synthesize` again.")
            yield entry

    return save_entries(context, root, entries())


def _root(context: StageContext) -> Path:
    settings = context.settings.synthesize
    return settings.images if settings.kind == "charts" and settings.images else context.out.parent / "images"


def _slots(settings: SynthesizeSettings) -> Iterator[_Slot]:
    val = len(range(8, settings.count, 10)) if settings.val is None else settings.val
    test = len(range(9, settings.count, 10)) if settings.test is None else settings.test
    if val + test > settings.count:
        raise InputError(
            f"synthesize.count is {settings.count:,}, too few for {val:,} validation and {test:,} test "
            "images. Raise it, or lower synthesize.val and synthesize.test."
        )

    def of(split: Split, size: int) -> Iterator[_Slot]:
        digits = _LAST_DIGITS[split]
        for place in range(size):
            yield _Slot(10 * (place // len(digits)) + digits[place % len(digits)], split, place)

    return heapq.merge(*map(of, SPLITS, (settings.count - val - test, val, test)))


def _scene(seed: int, root: Path, slot: _Slot) -> Entry:
    scene, file = make_scene(seed, slot.number), f"scene-{slot.number:06}.png"
    with atomic(root / file, PICTURE) as temporary:
        scene.draw().save(temporary, "PNG")
    boxes = [shape.box for shape in scene.shapes]
    return Entry(slot.number, file, slot.split, scene.captions, boxes, scene.relations)


def _chart(settings: SynthesizeSettings, root: Path, afresh: bool, slot: _Slot) -> Entry:
    from ...core.charts.synthesis.figcap import DRAWING_VERSION, figure_of  # Scenes need no matplotlib.

    swapped = settings.swapped and slot.split == "test" and settings.style == "figcap"
    figure = figure_of(settings.style, settings.seed, slot.number, slot.place, swapped)
    chart, suffix = figure.chart, "-swapped" if swapped else ""
    stem = "chart" if settings.style == "figcap" else settings.style
    file = f"{stem}-{settings.seed}-{slot.number:06}{suffix}.png"
    # With the data in the key, a numpy whose random numbers differ cannot pair old pictures with new data.
    key = digest_of([DRAWING_VERSION, file, digest_text(chart)])
    boxes = None if afresh else read_label_boxes(root / file, key)
    if boxes is None:
        picture = figure.draw()
        boxes = [(*picture.box_of(label), label) for label in chart.labels if label in picture.labels]
        write_picture(root / file, picture.image, key, boxes)
    return Entry(
        id=f"{slot.number}{suffix}" if swapped else slot.number,
        file=file,
        split=slot.split,
        captions=figure.captions(settings.captions, settings.references),
        boxes=boxes,
        labels=[box[4] for box in boxes],
        chart=chart,
        facts=[] if defect(chart) else true_facts(chart),
    )
