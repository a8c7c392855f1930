"""With the features of a contrastive model, the detector also gets an index of the training triples."""

from collections.abc import Generator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...artifacts.dataset import Entry
from ...artifacts.triples import Triples
from ...core.hardware import Hardware
from ...core.models.detector.retrieval import TripleIds, TripleIndex, embedding_of
from ...core.prefetch import batched
from ...core.training.process_group import ProcessGroup
from ...core.vision.text_tower import load_text_tower
from ..engine.context import StageContext

_TEXTS_AT_ONCE = 32


def triple_index(
    context: StageContext,
    group: ProcessGroup,
    hardware: Hardware,
    model: str,
    triples: Triples,
    training: list[Entry],
) -> TripleIndex:
    nouns, predicates = (
        {word: id for id, word in enumerate(of)} for of in (triples.nouns, triples.predicates)
    )
    stated = [
        {
            (nouns[subject], predicates[predicate], nouns[object])
            for parse in triples.images[entry.name]
            for subject, predicate, object in parse.triples
            if subject in nouns and predicate in predicates and object in nouns
        }
        for entry in training
    ]

    def embed_batches(batches: Sequence[Sequence[str]]) -> Generator[NDArray[np.float32], None, None]:
        tower = load_text_tower(model)
        tower.network.to(hardware.device)
        with context.progress.task("embed", sum(map(len, batches)), "triples") as advance:
            for batch in batches:
                with hardware.autocast():
                    embeddings = tower(batch)
                yield embeddings
                advance(len(batch))

    def embed(ids: list[TripleIds]) -> NDArray[np.float32]:
        texts = [f"{triples.nouns[s]} {triples.predicates[p]} {triples.nouns[o]}" for s, p, o in ids]
        return np.concatenate(group.shared_out(embed_batches, batched(texts, _TEXTS_AT_ONCE)))

    features = context.workspace.features()
    return TripleIndex.of([embedding_of(features[entry.name]) for entry in training], stated, embed)
