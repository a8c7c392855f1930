"""Fine-tuning: every weight is kept, and each vocabulary grows at its end."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from ...artifacts.checkpoints import Checkpoint, DetectorMetadata
from ...artifacts.graphs import Graphs
from ...artifacts.triples import Triples
from ...core.errors import counted, listing
from ...core.models.captioner import Captioner
from ...core.models.detector.graph import UNNAMED
from ...core.models.detector.model import NameNetwork, PairNetwork
from ...core.models.weights import Renumbering, carry_over
from ...core.text.tokenizer import Tokenizer, WordTokenizer, grown, most_frequent
from ...core.training.loop import Contest
from ...core.training.process_group import ProcessGroup
from ..engine.context import StageContext
from ..engine.selection import trainable
from ..families.base import TrainingData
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


def _news(noun: str, old: Sequence[str], now: Sequence[str]) -> str:
    known = set(old)
    new = [word for word in now if word and word not in known]
    return counted(len(new), f"new {noun}") + (f" ({listing(new)})" if new else "")


def grown_tokenizer(
    context: StageContext, old: Tokenizer, learned: Tokenizer, data: TrainingData
) -> Tokenizer:
    tokenizer = old.extended(learned)
    if isinstance(tokenizer, WordTokenizer):
        known, words = set(tokenizer.vocabulary), chain.from_iterable(map(tokenizer.tokens, data.captions))
        if rare := most_frequent(word for word in words if word not in known):
            context.progress.note(
                f"Too rare to be learned, at model.min_count = {data.min_count}: {listing(rare)}."
            )
    return tokenizer


def continue_captioner(
    context: StageContext, model: Captioner, tokenizer: Tokenizer, graphs: Graphs | None, start: Start
) -> bool:
    """Gives the model the weights of the start. → whether that lacks nothing"""
    new_ids = range(start.captioner.spec.adapted(context.settings).tokenizer.size, tokenizer.size)
    vocabularies: dict[str, Renumbering] = {"word": ([], [tokenizer.text([id]) for id in new_ids])}
    if graphs and start.detector:
        old = start.detector.card
        vocabularies["name"] = grown([UNNAMED, *old.classes], old.nouns), graphs.names
        vocabularies["predicate"] = old.predicates, graphs.predicates
    news = ", ".join(_news(noun, *renumbering) for noun, renumbering in vocabularies.items())
    context.progress.note(f"Fine-tuning {start.captioner.path}, with {news}.")
    layers = {layer: vocabularies[noun] for noun, layer in model.vocabulary_layers().items()}
    return carry_over(model, start.captioner.weights(), layers)


def grown_triples(triples: Triples, old: DetectorMetadata) -> Triples:
    return replace(
        triples, predicates=grown(old.predicates, triples.predicates), nouns=grown(old.nouns, triples.nouns)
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
