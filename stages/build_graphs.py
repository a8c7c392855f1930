"""`build-graphs`: regions → relationship graphs. It opens no dataset, so it cannot see a caption."""

from collections.abc import Sequence

from ..artifacts.graphs import GRAPHS
from ..artifacts.parts import PartWriter
from ..core.errors import counted
from ..core.hardware import choose_hardware
from ..core.prefetch import batched, prefetched
from ..core.vision.regions import Regions
from .captioning import graph_builder
from .job import Job
from .stage import stage

_IMAGES_AT_ONCE = 16


@stage("build-graphs")
def build_graphs(job: Job) -> list[str]:
    features, file = job.workspace.features(), job.workspace.detector()
    hardware = choose_hardware(job.settings.device, job.settings.precision)
    builder = graph_builder(file, job.settings.graphs, hardware)
    writer = PartWriter(job.out, GRAPHS, job.origin, job.workspace.graphs().part_sizes if job.afresh else ())
    keys = {id: row.digest for id, row in features.rows.items()}
    wanted = list({key: id for id, key in keys.items() if key not in writer}.values())

    def load(ids: Sequence[str]) -> dict[str, Regions]:
        return {keys[id]: features[id] for id in ids}

    with job.progress.task("graphs", len(wanted), "images") as advance:
        for batch in prefetched(load, batched(wanted, _IMAGES_AT_ONCE), job.settings.workers):
            for key, graph in zip(batch, builder(list(batch.values())), strict=True):
                writer.add(key, graph._asdict())
            advance(len(batch))
    writer.finish(keys, {"names": list(builder.names), "predicates": file.card.predicates})
    return [f"{counted(len(wanted), 'graph')} built, for {counted(len(keys), 'image')}"]
