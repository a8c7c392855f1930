"""The work of `build-graphs`."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from ...artifacts.features import Features
from ...artifacts.graphs import GRAPHS
from ...artifacts.storage.shards import RowStream
from ...core.errors import InputError, counted
from ...core.hardware import choose_hardware
from ...core.prefetch import batched, prefetched
from ...core.vision.regions import Regions
from ..engine.context import StageContext
from ..engine.sharding import Batches, Share, part_writer
from ..trained.captioning import graph_builder
from . import GRAPHS_AT_ONCE

_Batch = dict[str, Regions]
"""By the digests of their features."""


@dataclass(frozen=True)
class _Built:
    """A shard's one row. Its graphs are in the parts."""

    new: int
    parts: list[str]
    names: list[str]


def _lenders(features: Features) -> dict[str, str]:
    """From an image's digest to the id of the next image in the order of digests, which is a random one."""
    ids = {row.digest: id for id, row in features.rows.items()}
    if len(ids) < 2:
        raise InputError(f"graphs.control needs two different images, and {features.path} has only one.")
    order = sorted(ids)
    return {digest: ids[following] for digest, following in zip(order, [*order[1:], order[0]], strict=True)}


def run_shard(context: StageContext, share: Share) -> Batches:
    features, hardware = (
        context.workspace.features(),
        choose_hardware(context.settings.device, context.settings.precision),
    )
    detector = context.workspace.detector()
    builder = graph_builder(detector, context.settings.graphs, hardware)
    fold_of = {digest: fold for fold, digests in enumerate(detector.card.folds) for digest in digests}
    lender_of = _lenders(features) if context.settings.graphs.control else {}
    writer = part_writer(context, GRAPHS)
    mine = list(share.of(features.rows))
    batches = writer.lacking(batched(mine, GRAPHS_AT_ONCE), lambda id: features.rows[id].digest)
    new = sum(map(len, batches))

    def read(ids: Iterable[str]) -> _Batch:
        return {features.rows[id].digest: features[id] for id in ids}

    def load(ids: Sequence[str]) -> tuple[_Batch, _Batch]:
        own = read(ids)
        return own, read(lender_of[key] for key in own) if lender_of else {}

    def with_folds(batch: _Batch) -> tuple[list[Regions], list[int | None]]:
        return list(batch.values()), [fold_of.get(key) for key in batch]

    with writer, context.progress.task("graphs", new, "images") as advance:
        for batch, lenders in prefetched(load, batches, context.settings.workers):
            own = with_folds(batch)
            graphs = builder.control(*own, *with_folds(lenders)) if lenders else builder(*own)
            for key, graph in zip(batch, graphs, strict=True):
                writer.add(key, graph._asdict())
            writer.end_batch()
            advance(len(batch))
            yield {}
    parts = writer.parts_with(features.rows[id].digest for id in mine)
    yield {share.shard.name: asdict(_Built(new, parts, list(builder.names)))}


def join(context: StageContext, shares: Sequence[RowStream]) -> list[str]:
    built = [_Built(**row) for rows in shares for row in dict(rows).values()]
    keys = {id: row.digest for id, row in context.workspace.features().rows.items()}
    about = {"names": built[0].names, "predicates": context.workspace.detector().card.predicates}
    part_writer(context, GRAPHS, [part for share in built for part in share.parts]).finish(keys, about)
    return [f"{counted(sum(share.new for share in built), 'graph')} built, for {counted(len(keys), 'image')}"]
