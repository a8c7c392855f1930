"""What training and decoding share: loading a captioner, feeding it images, and having it caption them."""

import math
from collections.abc import Callable, Generator, Sequence, Sized
from dataclasses import dataclass

from ...artifacts.checkpoints import CaptionerMetadata, Checkpoint, DetectorMetadata
from ...artifacts.dataset import Entry
from ...artifacts.features import Features
from ...artifacts.graphs import Graphs
from ...core.charts.chart import ChartType
from ...core.errors import CaptError, InputError, listing
from ...core.hardware import Hardware
from ...core.metrics import Scores, cider_d, fact_scores
from ...core.models.captioner import Captioner
from ...core.models.charts.model import ChartBatch, ChartModel
from ...core.models.configs import ChartConfig, PhotoConfig
from ...core.models.detector.graph import Graph
from ...core.models.detector.graph_builder import GraphBuilder
from ...core.models.detector.model import CrossFittedDetector
from ...core.models.layers.layout import to_device
from ...core.models.photographs.graph_encoder import PhotoBatch
from ...core.models.photographs.model import PhotoCaptioner
from ...core.models.search import BeamSearch
from ...core.models.weights import load_weights
from ...core.prefetch import batched, prefetched
from ...core.text.tokenizer import Codec
from ...core.training.process_group import ProcessGroup
from ...core.training.rewards import Reward
from ...core.vision.regions import Regions
from ..engine.context import StageContext
from ..engine.selection import charts_of, trainable
from ..settings import GraphSettings
from ..settings.recorded import setting_differences

_FOLLOWED = ("Labels_F1", "Claims_true")


def build_captioner(shape: PhotoConfig | ChartConfig) -> Captioner:
    return ChartModel(shape) if isinstance(shape, ChartConfig) else PhotoCaptioner(shape)


def batch_of(
    codec: Codec,
    images: Sequence[Regions],
    graphs: Sequence[Graph] | None,
    types: Sequence[ChartType] | None = None,
) -> PhotoBatch | ChartBatch:
    """What a model with this codec reads. Labels that it does not know are left out."""
    if codec.tokenisation != "whole labels":
        return PhotoBatch.of(images, graphs)
    labels = [[id for id in map(codec.label_id, image.labels) if id is not None] for image in images]
    return ChartBatch.of(images, labels, types)


def load_captioner(
    context: StageContext, file: Checkpoint[CaptionerMetadata], hardware: Hardware
) -> Captioner:
    graphs = context.workspace.graphs().source if file.card.shape.graph else {}
    if changed := setting_differences(file.card.graph_source, graphs):
        context.progress.warn(
            f"{file.path} was trained on graphs that were built differently: {listing(changed)}."
        )
    return restored(file, hardware)


def restored(file: Checkpoint[CaptionerMetadata], hardware: Hardware) -> Captioner:
    model = build_captioner(file.card.shape).eval()
    load_weights(model, file.weights())
    return model.to(hardware.device)


def graph_builder(
    file: Checkpoint[DetectorMetadata], settings: GraphSettings, hardware: Hardware
) -> GraphBuilder:
    detector = CrossFittedDetector(file.card.shape, len(file.card.folds)).eval()
    load_weights(detector, file.weights())
    return GraphBuilder(
        detector=detector.to(hardware.device),
        classes=file.card.classes,
        nouns=file.card.nouns,
        hardware=hardware,
        **settings.model_dump(exclude={"control"}),
    )


def shared_codec(files: Sequence[Checkpoint[CaptionerMetadata]]) -> Codec:
    for other in files[1:]:
        if other.card.codec != files[0].card.codec:
            raise InputError(
                f"{files[0].path} and {other.path} differ in vocabulary or length, so they cannot be an "
                "ensemble. Train both on one dataset, with the same model.min_count and model.max_length."
            )
    return files[0].card.codec


def check_captions(captions: Sequence[Sized], files: Sequence[Checkpoint[CaptionerMetadata]]) -> None:
    if not all(captions):
        raise CaptError(
            f"{listing(file.path for file in files)} gives NaN in place of probabilities. "
            "Train it again at a lower learning rate."
        )


@dataclass(frozen=True)
class BatchLoader:
    """Batches of some images, streamed from the artifacts."""

    entries: list[Entry]
    features: Features
    graphs: Graphs | None
    codec: Codec
    types: list[ChartType] | None

    @classmethod
    def of(
        cls, context: StageContext, entries: list[Entry], codec: Codec, *shapes: PhotoConfig | ChartConfig
    ) -> "BatchLoader":
        """With all that models of these shapes read."""
        graphs = context.workspace.graphs() if any(shape.graph for shape in shapes) else None
        blind = any(isinstance(shape, ChartConfig) and shape.blind for shape in shapes)
        types = (
            [chart.type for chart in charts_of(context.workspace, entries, "A blind model")]
            if blind
            else None
        )
        return cls(entries, context.workspace.features(), graphs, codec, types)

    def __call__(self, indices: Sequence[int]) -> PhotoBatch | ChartBatch:
        ids = [self.entries[index].name for index in indices]
        graphs = None if self.graphs is None else [self.graphs[id] for id in ids]
        types = None if self.types is None else [self.types[index] for index in indices]
        return batch_of(self.codec, [self.features[id] for id in ids], graphs, types)


def _greedy_captions(
    context: StageContext, group: ProcessGroup, model: Captioner, feed: BatchLoader, hardware: Hardware
) -> list[str]:
    search = BeamSearch(1, feed.codec.max_length)

    def work(batches: Sequence[Sequence[int]]) -> Generator[list[str], None, None]:
        with context.progress.task("caption", sum(map(len, batches)), "images") as advance:
            for batch in prefetched(feed, batches, context.settings.workers):
                yield [
                    feed.codec.decode(best.words) for best in search(model, to_device(batch, hardware.device))
                ]
                advance(batch.size)

    with hardware.autocast():
        batches = group.shared_out(
            work, batched(range(len(feed.entries)), context.settings.decode.batch_size)
        )
    return [caption for batch in batches for caption in batch]


def validator(
    context: StageContext,
    group: ProcessGroup,
    model: Captioner,
    codec: Codec,
    hardware: Hardware,
    reward: Reward | None = None,
) -> Callable[[], dict[str, float]]:
    """By the `reward` or the CIDEr-D of greedy captions: a loss under teacher forcing flatters a model."""
    feed = BatchLoader.of(context, trainable(context.workspace, "val"), codec, model.shape)
    if "val" in context.settings.model.train_on:
        context.progress.warn(
            "The val split is trained on, so its CIDEr flatters the model and favours the last epoch. "
            "Choose the number of epochs in a run without it."
        )

    references = [entry.captions for entry in feed.entries]

    def validate() -> dict[str, float]:
        captions = _greedy_captions(context, group, model, feed, hardware)
        # Only weights that have overflowed give an empty caption.
        if not all(captions):
            return {"CIDEr": math.nan}
        measures = {"CIDEr": cider_d(captions, references)}
        if reward:
            rewards = reward.score(range(len(captions)), list(map(codec.encode, captions)))
            measures = {"reward": float(rewards.mean())} | measures
        if any(charts := [entry.chart for entry in feed.entries]):
            facts = Scores(fact_scores(captions, charts)).metrics
            measures |= {name: facts[name] for name in _FOLLOWED if math.isfinite(facts[name])}
        return measures

    return validate
