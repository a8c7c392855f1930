"""`build-graphs`: regions → relationship graphs. It opens no dataset, so it cannot see a caption."""

from collections.abc import Sequence

from ..artifacts.graphs import GRAPHS
from ..artifacts.parts import PartWriter
from ..core.errors import counted
from ..core.hardware import choose_hardware
from ..core.models.graph_builder import GraphBuilder
from ..core.models.relationship_detector import RelationshipDetector
from ..core.models.weights import load_weights
from ..core.prefetch import batched, prefetched
from ..core.vision.regions import Regions
from .job import Job
from .stage import stage

_IMAGES_AT_ONCE = 16


@stage("build-graphs")
def build_graphs(job: Job) -> list[str]:
    features, file = job.workspace.features(), job.workspace.detector()
    hardware = choose_hardware(job.settings.device, job.settings.precision)
    detector = RelationshipDetector(file.card.shape).eval()
    load_weights(detector, file.weights())
    builder = GraphBuilder(
        detector=detector.to(hardware.device),
        classes=file.card.classes,
        nouns=file.card.nouns,
        hardware=hardware,
        **job.settings.graphs.model_dump(),
    )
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
