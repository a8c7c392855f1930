"""Fine-tuning: every weight is kept, and each vocabulary grows at its end."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from torch import nn

from ...artifacts.checkpoints import Checkpoint, DetectorMetadata
from ...artifacts.graphs import Graphs
from ...artifacts.triples import Triples
from ...core.errors import counted, listing
from ...core.models.captioner import Captioner
from ...core.models.detector.graph import UNNAMED
from ...core.models.detector.model import NameNetwork, PairNetwork
from ...core.models.photographs.model import PhotoCaptioner
from ...core.models.weights import Renumbering, carry_over
from ...core.text.tokenizer import Codec, most_frequent
from ...core.training.loop import Contest
from ...core.training.process_group import ProcessGroup
from ..engine.context import StageContext
from ..engine.selection import trainable
from ..trained.learned import learned_in_dataset
from ..trained.starting_point import Start, starting_point


def contest(context: StageContext, group: ProcessGroup, whole: bool) -> Contest:
    """The new data may teach what validation does not show, so the start loses ties. It stays out unless it
    is `whole`, lacking no word, name or predicate. So it does if it could win by remembering the pictures."""

    def validation_is_new() -> bool:
        start, validation = starting_point(context.workspace), trainable(context.workspace, "val")
        return (
            start is not None
            and learned_in_dataset(context.workspace, [start.captioner], validation) == set()
        )

    return "loses ties" if whole and group.broadcast(validation_is_new) else "stays out"


def _grown(old: Sequence[str], new: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*old, *new]))


def _news(noun: str, old: Sequence[str], now: Sequence[str]) -> str:
    known = set(old)
    new = [word for word in now if word not in known]
    return counted(len(new), f"new {noun}") + (f" ({listing(new)})" if new else "")


def grown_codec(
    context: StageContext, old: Codec, learned: Codec, captions: Iterable[str], min_count: int
) -> Codec:
    codec = replace(
        learned,
        vocabulary=_grown(old.vocabulary, learned.vocabulary),
        labels=_grown(old.labels, learned.labels),
    )
    known = set(codec.vocabulary)
    if rare := most_frequent(
        word for caption in captions for word in codec.tokens(caption) if word not in known
    ):
        context.progress.note(f"Too rare to be learned, at model.min_count = {min_count}: {listing(rare)}.")
    return codec


def continue_captioner(
    context: StageContext, model: Captioner, codec: Codec, graphs: Graphs | None, start: Start
) -> bool:
    """Gives the model the weights of the start. → whether that lacks nothing"""
    words = start.captioner.card.codec.vocabulary, codec.vocabulary
    layers: dict[nn.Module, Renumbering] = {
        model.get_submodule("word_embedding"): words,
        model.word_layer: words,
    }
    news = [_news("word", *words)]
    if isinstance(model, PhotoCaptioner) and graphs and start.detector:
        old = start.detector.card
        names = _grown([UNNAMED, *old.classes], old.nouns), graphs.names
        predicates = old.predicates, graphs.predicates
        layers |= {
            model.graph_encoder.name_embedding: names,
            model.graph_encoder.predicate_embedding: predicates,
        }
        news += [_news("name", *names), _news("predicate", *predicates)]
    context.progress.note(f"Fine-tuning {start.captioner.path}, with {', '.join(news)}.")
    return carry_over(model, start.captioner.weights(), layers)


def grown_triples(triples: Triples, old: DetectorMetadata) -> Triples:
    return replace(
        triples, predicates=_grown(old.predicates, triples.predicates), nouns=_grown(old.nouns, triples.nouns)
    )


def continue_detector(
    network: NameNetwork | PairNetwork, triples: Triples, start: Checkpoint[DetectorMetadata]
) -> bool:
    """Gives one of the detector's two networks the start's weights for it, if any. → whether it had all"""
    if isinstance(network, NameNetwork):
        prefix, labels = "names.", (start.card.nouns, triples.nouns)
    else:
        prefix, labels = "pairs.", (start.card.predicates, triples.predicates)
    weights = {
        name.removeprefix(prefix): each for name, each in start.weights().items() if name.startswith(prefix)
    }
    return bool(weights) and carry_over(network, weights, {network.output: labels})
