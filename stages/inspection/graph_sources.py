"""What a `graphs.h5` was made from, found from its run directory and checked by digest.

The graphs name their detector and each image's features, the detector its triples, and those their captions.
"""

from dataclasses import dataclass
from pathlib import Path

from ...artifacts.checkpoints import Checkpoint, DetectorMetadata
from ...artifacts.features import Features
from ...artifacts.graphs import Graphs
from ...artifacts.run_file import read_run_file
from ...artifacts.triples import Triples, read_triples, read_triples_record
from ...core.errors import InputError, counted, listing
from ...core.progress import SILENT
from ..engine.stage import Input, describe
from ..settings.configuration import NO_RECIPE
from ..workspace import Workspace


@dataclass(frozen=True)
class Sources:
    detector: Checkpoint[DetectorMetadata]
    triples: Triples
    features: Features


def run_of(graphs: Path) -> Workspace:
    """The run that the file is in, or that it links to. A plain folder has its files by their usual names."""
    for folder in (graphs.parent, graphs.resolve().parent):
        if read_run_file(folder):
            return Workspace.open(run_dir=folder, progress=SILENT)
    return Workspace.open(NO_RECIPE, graphs.parent, progress=SILENT)


def sources_of(graphs: Graphs, run: Workspace) -> Sources:
    """Or an InputError that names the first one that is absent or has changed."""
    detector = run.detector()
    if detector.record.digest != graphs.source.get("mil"):
        raise InputError(f"{detector.path} is not the detector that built these graphs.")

    path = run.path("triples")
    record = read_triples_record(path)
    if record.digest != detector.record.inputs.get("triples"):
        raise InputError(f"{path} does not hold the triples that {detector.path} learned from.")
    for key, digest in record.inputs.items():
        if key.startswith("dataset.") and digest != Input("dataset", key.removeprefix("dataset.")).digest(
            run
        ):
            raise InputError(
                f"In {run.path('dataset')}, {describe(key)} are not those that {path} was parsed from."
            )

    triples, features = read_triples(path), run.features()
    features.check_parts()
    built_from = {id: graphs.rows[id].key for id in triples.images if id in graphs}
    if wrong := [
        id for id, key in built_from.items() if id not in features or features.rows[id].digest != key
    ]:
        raise InputError(
            f"{features.path} no longer has the features that {counted(len(wrong), 'graph')} came from "
            f"({listing(wrong, 3)})."
        )
    return Sources(detector, triples, features)
