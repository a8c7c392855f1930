"""What training and decoding share: feeding a captioner from the artifacts, and validating it."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch.nn.functional import cross_entropy

from ...artifacts.checkpoints import Checkpoint, DetectorMetadata
from ...artifacts.dataset import Entry
from ...artifacts.features import Features
from ...artifacts.graphs import Graphs
from ...core.errors import InputError
from ...core.hardware import Hardware
from ...core.metrics import Scores, cider_d, fact_scores
from ...core.models.captioner import Images
from ...core.models.detector.graph_builder import GraphBuilder
from ...core.models.detector.model import CrossFittedDetector
from ...core.models.detector.retrieval import TripleIndex, without_index
from ...core.models.layers.layout import PackedCaptions, to_device
from ...core.models.weights import load_weights
from ...core.prefetch import batched, prefetched
from ...core.text.id_lists import IdLists
from ...core.text.tokenizer import Tokenizer
from ...core.training.captioning import LoadImages
from ...core.training.process_group import ProcessGroup
from ...core.training.rewards import Reward, Samples
from ..engine.context import StageContext
from ..engine.selection import charts_of
from ..families.base import ImageInputs, of_images
from ..settings import GraphSettings
from .device_cache import DeviceCache
from .predictor import Predictor

_FOLLOWED = ("Labels_F1", "Claims_true", "Claims_per_caption")


def graph_builder(
    file: Checkpoint[DetectorMetadata], settings: GraphSettings, hardware: Hardware
) -> GraphBuilder:
    detector = CrossFittedDetector(file.card.shape, len(file.card.folds)).eval()
    weights = file.weights()
    load_weights(detector, without_index(weights))
    index = TripleIndex.among(weights) if settings.choice == "retrieved" else None
    if settings.choice == "retrieved" and index is None:
        raise InputError(
            f"{file.path} has no triples to retrieve, since it was trained for another graphs.choice. "
            "Set that one, or train the detector again with this one."
        )
    return GraphBuilder(
        detector=detector.to(hardware.device),
        classes=file.card.classes,
        nouns=file.card.nouns,
        hardware=hardware,
        index=index,
        **settings.model_dump(exclude={"control"}),
    )


@dataclass(frozen=True)
class BatchLoader:
    """Batches of some images, streamed from the artifacts."""

    entries: list[Entry]
    features: Features
    graphs: Graphs | None
    collate: Callable[[Sequence[ImageInputs]], Images]
    tokenizers: Sequence[Tokenizer]
    """Each image's."""
    with_charts: bool = False

    @classmethod
    def of(cls, context: StageContext, entries: list[Entry], predictor: Predictor) -> "BatchLoader":
        """With all that its models read."""
        workspace, needs = context.workspace, predictor.needs
        charts = "charts" in needs and bool(charts_of(workspace, entries, "A blind model"))
        graphs = workspace.graphs() if "graphs" in needs else None
        tokenizers = of_images(predictor.tokenizer, workspace.features(), entries)
        return cls(entries, workspace.features(), graphs, predictor.collate, tokenizers, charts)

    def references(self, indices: Iterable[int] | None = None) -> IdLists:
        """The token ids of these images' captions, or of all."""
        indices = range(len(self.entries)) if indices is None else indices
        return IdLists(map(self.tokenizers[index].encode, self.entries[index].captions) for index in indices)

    def __call__(self, indices: Sequence[int]) -> Images:
        return self.collate([self._inputs(self.entries[index]) for index in indices])

    def resident(self, context: StageContext, predictor: Predictor) -> LoadImages:
        """For training, which comes back to each image: on a GPU, its features stay there if they fit."""
        device, share = predictor.hardware.device, context.settings.device_cache
        if not (device.type == "cuda" and predictor.execution.static and share):
            return self
        torch.cuda.empty_cache()  # An earlier stage's memory would not count as free.
        kept = DeviceCache(
            lambda index: self._inputs(self.entries[index]),
            device,
            share * torch.cuda.mem_get_info(device)[0],
        )
        return lambda indices: self.collate(list(map(kept, indices)))

    def _inputs(self, entry: Entry) -> ImageInputs:
        graph = None if self.graphs is None else self.graphs[entry.name]
        return ImageInputs(self.features[entry.name], graph, entry.chart if self.with_charts else None)

    def stream(self, context: StageContext, batches: Sequence[Sequence[int]]) -> Iterator[Images]:
        """Read ahead by the workers, under a progress bar."""
        with context.progress.task("caption", sum(map(len, batches)), "images") as advance:
            for batch in prefetched(self, batches, context.settings.workers):
                yield batch
                advance(batch.size)


def validator(
    context: StageContext,
    group: ProcessGroup,
    predictor: Predictor,
    entries: list[Entry],
    reward: Reward | None = None,
) -> Callable[[], dict[str, float]]:
    """By the `reward` or the CIDEr-D of greedy captions: a loss under teacher forcing flatters a model."""
    loader, tokenizer = BatchLoader.of(context, entries, predictor), predictor.tokenizer
    if "val" in context.settings.model.train_on:
        context.progress.warn(
            "The val split is trained on, so its CIDEr flatters the model and favours the last epoch. "
            "Choose the number of epochs in a run without it."
        )
    references = [entry.captions for entry in loader.entries]

    def greedy(batches: Sequence[Sequence[int]]) -> Generator[list[list[int]], None, None]:
        for batch in loader.stream(context, batches):
            yield [found[0].words for found in predictor.search(batch, width=1)]

    def validate() -> dict[str, float]:
        batches = batched(range(len(references)), context.settings.decode.batch_size)
        ids = [caption for batch in group.shared_out(greedy, batches) for caption in batch]
        # Only weights that have overflowed give an empty caption.
        if not all(ids):
            return {"CIDEr": math.nan}
        captions = [own.decode(each) for own, each in zip(loader.tokenizers, ids, strict=True)]
        measures = {"CIDEr": cider_d(captions, references)}
        if reward:
            ended = [own.encode(each) for own, each in zip(loader.tokenizers, captions, strict=True)]
            rewards = reward.score(range(len(captions)), Samples(ended, tokenizer, loader.tokenizers))
            measures = {"reward": float(rewards.mean())} | measures
        if any(charts := [entry.chart for entry in loader.entries]):
            facts = Scores(fact_scores(captions, charts)).metrics
            measures |= {name: facts[name] for name in _FOLLOWED if math.isfinite(facts[name])}
        return measures

    return validate


def validation_loss(
    context: StageContext, group: ProcessGroup, predictor: Predictor, entries: list[Entry], batch_size: int
) -> float:
    """The cross-entropy of a token of the references."""
    loader, tokenizer, (model,) = (
        BatchLoader.of(context, entries, predictor),
        predictor.tokenizer,
        predictor.models,
    )

    def sums(batches: Sequence[Sequence[int]]) -> Generator[tuple[float, int], None, None]:
        for batch in batches:
            ids = loader.references(batch)
            images, captions = to_device(
                (loader(batch), PackedCaptions.of(ids, tokenizer.bos)), predictor.hardware.device
            )
            logits = model(images, captions).words.float()
            yield cross_entropy(logits, captions.targets, reduction="sum").item(), len(logits)

    losses, tokens = zip(*group.shared_out(sums, batched(range(len(entries)), batch_size)), strict=True)
    return float(sum(losses) / sum(tokens))
