"""`build-graphs`: regions → relationship graphs. It opens no dataset, so it cannot see a caption."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from ..artifacts.graphs import GRAPHS
from ..artifacts.shards import RowStream
from ..core.errors import counted
from ..core.hardware import choose_hardware
from ..core.prefetch import batched, prefetched
from ..core.vision.regions import Regions
from .captioning import graph_builder
from .catalog import GRAPHS_AT_ONCE
from .job import Job
from .part_shares import part_writer
from .sharding import Batches, Share
from .stage import divided_stage


@dataclass(frozen=True)
class _Built:
    """A shard's one row. Its graphs are in the parts."""

    new: int
    parts: list[str]
    names: list[str]


def _build_share(job: Job, share: Share) -> Batches:
    features, hardware = (
        job.workspace.features(),
        choose_hardware(job.settings.device, job.settings.precision),
    )
    builder = graph_builder(job.workspace.detector(), job.settings.graphs, hardware)
    writer = part_writer(job, GRAPHS)
    mine = list(share.of(features.rows))
    batches = writer.lacking(batched(mine, GRAPHS_AT_ONCE), lambda id: features.rows[id].digest)
    new = sum(map(len, batches))

    def load(ids: Sequence[str]) -> dict[str, Regions]:
        return {features.rows[id].digest: features[id] for id in ids}

    with writer, job.progress.task("graphs", new, "images") as advance:
        for batch in prefetched(load, batches, job.settings.workers):
            for key, graph in zip(batch, builder(list(batch.values())), strict=True):
                writer.add(key, graph._asdict())
            writer.end_batch()
            advance(len(batch))
            yield {}
    parts = writer.parts_with(features.rows[id].digest for id in mine)
    yield {share.shard.name: asdict(_Built(new, parts, list(builder.names)))}


@divided_stage("build-graphs", _build_share)
def build_graphs(job: Job, shares: Sequence[RowStream]) -> list[str]:
    built = [_Built(**row) for rows in shares for row in dict(rows).values()]
    keys = {id: row.digest for id, row in job.workspace.features().rows.items()}
    about = {"names": built[0].names, "predicates": job.workspace.detector().card.predicates}
    part_writer(job, GRAPHS, [part for share in built for part in share.parts]).finish(keys, about)
    return [f"{counted(sum(share.new for share in built), 'graph')} built, for {counted(len(keys), 'image')}"]
