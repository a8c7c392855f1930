"""For retrieved graphs, the detector also gets an index of the training pictures' triples."""

from collections import Counter
from collections.abc import Generator, Sequence

import numpy as np
from numpy.typing import NDArray

from ...artifacts.dataset import Entry
from ...artifacts.networks import read_probes, same_networks
from ...artifacts.triples import Triples
from ...core.errors import InputError
from ...core.hardware import Hardware
from ...core.models.detector.retrieval import LEAST_PICTURES, TripleIds, TripleIndex, embedding_of
from ...core.prefetch import batched
from ...core.training.process_group import ProcessGroup
from ...core.vision.contrastive import ContrastiveModel, load_contrastive
from ...core.vision.hub import NotLoaded
from ...core.vision.probe import probe
from ..engine.context import StageContext
from ..extract_features.work import build_extractor
from ..settings import FeatureSettings
from ..trained.contrastive import contrastive_model
from ..workspace import Workspace

_TEXTS_AT_ONCE = 32


class Indexer:
    """Making one refuses what it would fail on, so that no training is spent first. Calling it takes long."""

    def __init__(
        self, context: StageContext, hardware: Hardware, triples: Triples, training: list[Entry]
    ) -> None:
        self._context, self._hardware, self._triples, self._training = context, hardware, triples, training
        self._stated = _stated(triples, training)
        uses = Counter(triple for own in self._stated for triple in own)
        if max(uses.values(), default=0) <= LEAST_PICTURES:
            raise InputError(
                f"No triple in {context.workspace.path('triples')} is stated of {LEAST_PICTURES + 1} "
                "training pictures, so none could retrieve any. Add pictures, or set another graphs.choice."
            )
        self._tower = _tower_of_the_features(context.workspace, hardware)

    def __call__(self, group: ProcessGroup) -> TripleIndex:
        nouns, predicates, features = (
            self._triples.nouns,
            self._triples.predicates,
            self._context.workspace.features(),
        )

        def embed(ids: list[TripleIds]) -> NDArray[np.float32]:
            texts = [
                f"{nouns[subject]} {predicates[predicate]} {nouns[object]}"
                for subject, predicate, object in ids
            ]
            return np.concatenate(group.shared_out(self._embed, batched(texts, _TEXTS_AT_ONCE)))

        return TripleIndex.of(
            [embedding_of(features[entry.name]) for entry in self._training], self._stated, embed
        )

    def _embed(self, batches: Sequence[Sequence[str]]) -> Generator[NDArray[np.float32], None, None]:
        self._tower.network.to(self._hardware.device)
        with self._context.progress.task("embed", sum(map(len, batches)), "triples") as advance:
            for batch in batches:
                with self._hardware.autocast():
                    embeddings = self._tower.embed_texts(batch)
                yield embeddings * self._tower.scale
                advance(len(batch))


def _stated(triples: Triples, training: list[Entry]) -> list[set[TripleIds]]:
    """Each picture's triples that the detector has words for."""
    nouns, predicates = (
        {word: id for id, word in enumerate(of)} for of in (triples.nouns, triples.predicates)
    )
    return [
        {
            (nouns[subject], predicates[predicate], nouns[object])
            for parse in triples.images[entry.name]
            for subject, predicate, object in parse.triples
            if subject in nouns and predicate in predicates and object in nouns
        }
        for entry in training
    ]


def _tower_of_the_features(workspace: Workspace, hardware: Hardware) -> ContrastiveModel:
    """Texts and pictures compare only if one model embeds both, so its image tower is probed too."""
    name, features = contrastive_model(workspace), workspace.features()
    made_by = f"Retrieval needs the text tower of {name}, which made {features.path}."
    encoder = {key: features.source[f"features.{key}"] for key in ("encoder", "encoder_size")}
    try:
        found = probe(build_extractor(FeatureSettings(boxes="grid", **encoder), hardware))
        tower = load_contrastive(name, "features.encoder")
    except NotLoaded as error:
        raise InputError(f"{made_by} {error}") from error
    recorded = {
        key: values for key, values in read_probes(features.path, features.source).items() if key in found
    }
    if recorded and not same_networks(recorded, found):
        raise InputError(
            f"{made_by} Its weights have changed since. Put the earlier ones back, or extract again."
        )
    return tower
