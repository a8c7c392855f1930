"""The stages and what each reads. Nothing here imports torch, so that planning is instant."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from ...artifacts.captions import CAPTIONS, read_captions_record
from ...artifacts.checkpoints import CAPTIONER, DETECTOR
from ...artifacts.dataset import DATASET
from ...artifacts.features import FEATURES
from ...artifacts.graphs import GRAPHS
from ...artifacts.scores import SCORES, read_scores
from ...artifacts.storage.record import Provenance, Record
from ...artifacts.triples import TRIPLES, read_triples_record
from ...core.errors import InputError
from ..settings.recorded import setting_differences
from ..workspace import Workspace
from . import model_origins, origins

GRAPHS_AT_ONCE = 16


@dataclass(frozen=True)
class Sharing:
    """How the shards of a stage divide its images."""

    agreed: Callable[[Workspace], Provenance]
    block: Callable[[Workspace], int] = lambda workspace: 1
    """The size of a batch, where an image's neighbours in one can change the last bits of its result."""


@dataclass(frozen=True)
class Stage:
    name: str
    output: str
    own_provenance: Callable[[Workspace], Provenance]
    """Its settings, and the digests of the user's files that it reads."""
    facets: Callable[[Workspace], list[str]] = lambda workspace: []
    """What it reads of other stages' artifacts."""
    kind: Literal["cheap", "extraction", "training"] = "cheap"
    memory_setting: str = ""
    """What to lower when it runs out of memory."""
    sharing: Sharing | None = None
    """None unless it takes `--shard`."""

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")


def _learned_from(workspace: Workspace, *artifacts: str) -> list[str]:
    splits = dict.fromkeys([*workspace.settings.model.train_on, "val"])
    return [f"{artifact}.{split}" for artifact in artifacts for split in splits]


def _xe_facets(workspace: Workspace) -> list[str]:
    model = workspace.settings.model
    return [
        *_learned_from(workspace, "dataset", "features"),
        *(_learned_from(workspace, "graphs") if model.graph else []),
        *(["triples"] if model.tags != "none" else []),
    ]


def _scst_facets(workspace: Workspace) -> list[str]:
    graph = workspace.settings.model.graph
    with suppress(InputError):
        graph = workspace.captioner("xe").card.shape.graph
    settings = workspace.settings
    reads_charts = settings.scst.claims or settings.scst.labels
    return [
        "xe",
        *_learned_from(workspace, "dataset", "features"),
        *(_learned_from(workspace, "graphs") if graph else []),
        *(_learned_from(workspace, "charts") if reads_charts else []),
    ]


def _decoding_needs_graphs(workspace: Workspace) -> bool:
    with suppress(InputError):
        return any(model.card.shape.graph for model in workspace.captioners())
    return workspace.settings.model.graph


def _decode_facets(workspace: Workspace) -> list[str]:
    artifacts = ["features", "graphs"] if _decoding_needs_graphs(workspace) else ["features"]
    return ["model", *(f"{artifact}.{workspace.selection}" for artifact in artifacts)]


def _score_facets(workspace: Workspace) -> list[str]:
    # The training captions tell which of the decoded ones are copies.
    references = (f"dataset.{images}" for images in sorted({workspace.selection, "train"}))
    return ["captions", *references, f"charts.{workspace.selection}"]


STAGES = {
    stage.name: stage
    for stage in [
        Stage("prepare", "dataset", origins.prepare_provenance),
        Stage(
            "synthesize", "dataset", origins.synthesize_provenance, sharing=Sharing(origins.synthesize_shares)
        ),
        Stage(
            "extract-features",
            "features",
            origins.features_provenance,
            kind="extraction",
            memory_setting="features.batch_size",
            sharing=Sharing(origins.features_shares, lambda w: w.settings.features.batch_size),
        ),
        Stage(
            "parse-triples",
            "triples",
            origins.triples_provenance,
            lambda w: _learned_from(w, "dataset"),
            sharing=Sharing(origins.triples_shares),
        ),
        Stage(
            "train-mil-detector",
            "mil",
            model_origins.mil_provenance,
            lambda workspace: [*_learned_from(workspace, "features"), "triples"],
            kind="training",
            memory_setting="mil.micro_batch_size (unset, it is mil.batch_size)",
        ),
        Stage(
            "build-graphs",
            "graphs",
            model_origins.graphs_provenance,
            lambda _: ["mil"],
            sharing=Sharing(origins.graphs_shares, lambda _: GRAPHS_AT_ONCE),
        ),
        Stage(
            "train-xe",
            "xe",
            model_origins.xe_provenance,
            _xe_facets,
            "training",
            "xe.micro_batch_size (unset, it is xe.batch_size) or decode.batch_size",
        ),
        Stage(
            "train-scst",
            "scst",
            model_origins.scst_provenance,
            _scst_facets,
            "training",
            "scst.micro_batch_size (unset, it is scst.batch_size) or decode.batch_size",
        ),
        Stage(
            "decode",
            "captions",
            model_origins.decode_provenance,
            _decode_facets,
            memory_setting="decode.batch_size",
            sharing=Sharing(origins.decode_shares, lambda w: w.settings.decode.batch_size),
        ),
        Stage("score", "scores", model_origins.score_provenance, _score_facets),
    ]
}


FORMATS = {
    "dataset": DATASET,
    "features": FEATURES,
    "triples": TRIPLES,
    "mil": DETECTOR,
    "graphs": GRAPHS,
    "xe": CAPTIONER,
    "scst": CAPTIONER,
    "captions": CAPTIONS,
    "scores": SCORES,
}


def maker_of(artifact: str) -> Stage:
    return next(stage for stage in STAGES.values() if stage.output == artifact)


def pipeline(workspace: Workspace) -> list[Stage]:
    """The stages that these settings have a use for, in order."""
    # A given model may be tuned on request, and is otherwise used as it is.
    skipped = ["train-scst"] if workspace.settings.files.model else []
    return [s for s in STAGES.values() if s.name not in skipped and not unused_because(workspace, s)]


def unused_because(workspace: Workspace, stage: Stage) -> str | None:
    settings = workspace.settings
    trains = not settings.files.model
    graph = settings.model.graph if trains else _decoding_needs_graphs(workspace)
    synthetic = settings.synthesize.kind is not None and not settings.data.sources
    given_model = (not trains, "a trained model is given")
    no_graph = (not graph, "the model reads no graph")
    reasons = {
        "prepare": [(synthetic, "the images are generated. For your own, give --captions and --images")],
        "synthesize": [
            (bool(settings.data.sources), "the images are your own"),
            (not synthetic, "synthesize.kind is unset"),
        ],
        "parse-triples": [
            given_model,
            (settings.model.tags == "none" and not graph, "the model has no tags and reads no graph"),
            (settings.model.tags == "none" and bool(settings.files.mil), "the detector is given"),
        ],
        "train-mil-detector": [given_model, no_graph, (bool(settings.files.graphs), "the graphs are given")],
        "build-graphs": [no_graph],
        "train-xe": [given_model],
        "train-scst": [(not settings.scst.epochs, "scst.epochs is 0")],
    }
    return next((reason for holds, reason in reasons.get(stage.name, []) if holds), None)


def wanted_provenance(workspace: Workspace, stage: Stage) -> Provenance:
    """What the stage would record if it ran now."""
    own = stage.own_provenance(workspace)
    inputs = dict(own.inputs)
    for facet in stage.facets(workspace):
        inputs[facet] = None
        with suppress(InputError):
            inputs[facet] = origins.facet_digest(workspace, facet)
    if stage.output in ("features", "graphs"):
        # Parts are named after their origin, so one that means the same keeps the spelling that it has.
        with suppress(InputError):
            held = (
                workspace.features() if stage.output == "features" else workspace.graphs()
            ).record.settings
            return Provenance(own.settings if setting_differences(held, own.settings) else held, inputs)
    return Provenance(own.settings, inputs)


def shared_provenance(workspace: Workspace, stage: Stage) -> Provenance:
    """What all the shards of one set have in common."""
    provenance = wanted_provenance(workspace, stage)
    more = stage.sharing.agreed(workspace) if stage.sharing else Provenance()
    return Provenance(provenance.settings | more.settings, provenance.inputs | more.inputs)


def read_record(workspace: Workspace, artifact: str) -> Record:
    """The artifact's record, or an InputError if it is missing or damaged."""
    path = workspace.path(artifact)
    match artifact:
        case "dataset":
            return workspace.dataset().record
        case "features" | "graphs":
            reader = workspace.features() if artifact == "features" else workspace.graphs()
            reader.check_parts()
            return reader.record
        case "triples":
            return workspace.load(path, read_triples_record)
        case "mil":
            return workspace.detector().record
        case "xe" | "scst":
            return workspace.captioner(artifact).record
        case "captions":
            return read_captions_record(path)
    return read_scores(path)[1]
