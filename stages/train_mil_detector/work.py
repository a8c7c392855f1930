"""The work of `train-mil-detector`."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from ...artifacts.checkpoints import Checkpoint, DetectorMetadata
from ...artifacts.dataset import Entry
from ...artifacts.feature_formats.imported import IMPORTED
from ...artifacts.features import Features
from ...artifacts.triples import Triples, read_triples
from ...core.errors import InputError, counted
from ...core.hardware import Hardware
from ...core.models.configs import DetectorConfig
from ...core.models.detector.model import CrossFittedDetector, PairBatch, RelationshipDetector
from ...core.models.layers.layout import to_device
from ...core.models.weights import weights_of
from ...core.prefetch import batched, prefetched
from ...core.text.tokenizer import most_frequent
from ...core.training.bags import BagMaker
from ...core.training.multi_instance import Example, NameObjective, PredicateObjective
from ...core.training.process_group import ProcessGroup
from ...core.training.state import Epoch
from ...core.vision.regions import NO_CLASS, Regions
from ..engine.context import StageContext
from ..engine.selection import trainable
from ..trained.contrastive import retrieves
from ..trained.starting_point import keep_starting_point, starting_point
from ..training.distributed import on_all_ranks
from ..training.fine_tuning import contest, continue_detector, grown_triples
from ..training.fit import fit, save_model, summary_of
from .indexing import Indexer

T = TypeVar("T")


def run(context: StageContext) -> list[str]:
    keep_starting_point(context)
    return on_all_ranks(_train, context)


def _train(context: StageContext, group: ProcessGroup) -> list[str]:
    workspace, settings = context.workspace, context.settings.mil
    features, triples = workspace.features(), read_triples(workspace.path("triples"))
    splits = [trainable(workspace, "train"), trainable(workspace, "val")]
    start = tuned.detector if (tuned := starting_point(workspace)) else None
    if start:
        triples = grown_triples(triples, start.card)
    if not triples.predicates:
        raise InputError(
            f"{workspace.path('triples')} has no predicates, so there are no relations to learn. "
            "Try another triples.parser, or train Up-Down with model.graph=false and model.tags=none."
        )
    if features.source["features.boxes"] == IMPORTED and not triples.nouns:
        context.progress.note(
            "Imported regions have no classes, so the lexicon's nouns are learned as their names."
        )
        triples = _with_lexicon_nouns(triples, splits[0])
    hardware = group.hardware(context.settings.device, context.settings.precision)
    indexer = Indexer(context, hardware, triples, splits[0]) if retrieves(workspace) else None
    first = features[splits[0][0].name]
    shape = DetectorConfig(
        feature_width=first.features.shape[1],
        map_width=first.map.shape[2],
        width=settings.width,
        predicates=len(triples.predicates),
        nouns=len(triples.nouns),
        dropout=settings.dropout,
    )
    torch.manual_seed(context.settings.seed)
    detector = CrossFittedDetector(shape, settings.folds).to(hardware.device)

    maker, examples = _survey(context, group, triples, splits, start.card.classes if start else [])
    trainer = _DetectorTrainer(context, group, hardware, triples, maker, examples, splits[1], start)
    folds = _folds(features, splits[0], settings.folds)
    if folds and start:
        context.progress.warn(
            f"Every fold's detector starts from {start.path}, so mil.folds hides no caption that it has seen."
        )
    for number, fold in enumerate(map(set, folds)):
        others = [entry for entry in splits[0] if features.rows[entry.name].digest not in fold]
        trainer.train(detector.blind_to(number), others, _fold_name(number))
    # The whole detector comes last, since its state is the one that tells whether the stage has finished.
    history, summary = trainer.train(detector, splits[0])

    card = DetectorMetadata(
        shape, triples.predicates, triples.nouns, sorted(maker.classes), features.source, history, folds
    )
    weights = weights_of(detector)
    if indexer:
        index = indexer(group)
        weights |= index.arrays()
        summary.append(f"{counted(len(index.triples), 'triple')} can be retrieved")
    save_model(context, group, card, weights)
    return summary


def _fold_name(number: int) -> str:
    return f"fold-{number + 1}"


def _folds(features: Features, training: list[Entry], count: int) -> list[list[str]]:
    """Digests are dealt out, so that copies of an image fall in one fold."""
    digests = sorted({features.rows[entry.name].digest for entry in training})
    if len(digests) < count:
        raise InputError(
            f"mil.folds is {count}, and {features.path} has {counted(len(digests), 'different image')} "
            "to train on. Lower it, or set it to 0."
        )
    return [digests[fold::count] for fold in range(count)]


@dataclass(frozen=True)
class _DetectorTrainer:
    """What every detector of the stage learns: names, and then predicates."""

    context: StageContext
    group: ProcessGroup
    hardware: Hardware
    triples: Triples
    maker: BagMaker
    nouns: dict[str, Example]
    validation: list[Entry]
    start: Checkpoint[DetectorMetadata] | None

    def train(
        self, detector: RelationshipDetector, training: list[Entry], fold: str = ""
    ) -> tuple[list[Epoch], list[str]]:
        """→ the epochs of the predicates, and a summary"""
        context, splits, summary = self.context, (training, self.validation), []
        read = context.workspace.features().__getitem__
        if detector.names is not None:
            examples, held_out = ([self.nouns[entry.name] for entry in entries] for entries in splits)
            naming = NameObjective(detector.names, read, examples, held_out, _at_once(context), self.group)
            summary.append(f"names {summary_of(self._fit(naming, f'{fold}-names' if fold else 'names'))}")

        examples, held_out = (
            _with_bags(context, self.group, entries, self.triples, self.maker, detector, self.hardware)
            for entries in splits
        )
        bags = [bag for example in examples for bag in example.bags]
        unmatched = sum(bag.empty for bag in bags)
        if unmatched == len(bags):
            raise InputError(
                f"No triple in {context.workspace.path('triples')} matches a pair of regions in "
                f"{context.workspace.path('features')}{f', outside {fold}' if fold else ''}. "
                "Give a triples.lexicon for these classes, or set triples.lexicon_only=false."
            )
        predicates = PredicateObjective(
            detector.pairs, read, examples, held_out, _at_once(context), self.group
        )
        history = self._fit(predicates, fold)
        left_out = f"{unmatched / len(bags):.1%} of {len(bags):,} training triples match no pair of regions"
        return history, [*summary, left_out, f"predicates {summary_of(history)}"]

    def _fit(self, objective: NameObjective | PredicateObjective, phase: str) -> list[Epoch]:
        objective.start_at_frequencies()
        whole = self.start is not None and continue_detector(objective.model, self.triples, self.start)
        return fit(
            self.context,
            self.group,
            "mil",
            objective,
            self.hardware,
            phase=phase,
            earlier=self._phases(),
            start=contest(self.context, self.group, whole),
        )

    def _phases(self) -> dict[str, int]:
        """The epochs of all but the last, in order."""
        settings = self.context.settings.mil
        phases: dict[str, int] = {}
        for fold in map(_fold_name, range(settings.folds)):
            phases |= {f"{fold}-names": settings.name_epochs, fold: settings.epochs}
        phases["names"] = settings.name_epochs
        return {name: epochs for name, epochs in phases.items() if self.triples.nouns or "names" not in name}


def _with_lexicon_nouns(triples: Triples, training: list[Entry]) -> Triples:
    used = (noun for entry in training for parse in triples.images[entry.name] for noun in parse.nouns)
    return replace(triples, nouns=most_frequent(noun for noun in used if noun in triples.lexicon))


def _at_once(context: StageContext) -> int:
    settings = context.settings.mil
    return min(settings.batch_size, settings.micro_batch_size or settings.batch_size)


def _of_each_image(
    context: StageContext,
    group: ProcessGroup,
    entries: list[Entry],
    find: Callable[[Sequence[Entry], list[Regions]], list[T]],
) -> list[T]:
    """One pass over the features, in batches that the processes share out."""
    features = context.workspace.features()

    def load(chosen: Sequence[Entry]) -> tuple[Sequence[Entry], list[Regions]]:
        return chosen, [features[entry.name] for entry in chosen]

    def work(batches: Sequence[Sequence[Entry]]) -> Generator[list[T], None, None]:
        return (find(*batch) for batch in prefetched(load, batches, context.settings.workers))

    return [found for batch in group.shared_out(work, batched(entries, _at_once(context))) for found in batch]


def _survey(
    context: StageContext,
    group: ProcessGroup,
    triples: Triples,
    splits: list[list[Entry]],
    known_classes: list[str],
) -> tuple[BagMaker, dict[str, Example]]:
    """The classes of the training regions, and each image's nouns."""
    nouns = {noun: id for id, noun in enumerate(triples.nouns)}
    seen: set[str] = set()

    def examples(chosen: Sequence[Entry], images: list[Regions]) -> list[Example]:
        seen.update(name for regions in images for name in regions.classes)
        stated = [{noun for parse in triples.images[entry.name] for noun in parse.nouns} for entry in chosen]
        return [
            Example(entry.name, len(regions.boxes), nouns=sorted(nouns[noun] for noun in own & nouns.keys()))
            for entry, regions, own in zip(chosen, images, stated, strict=True)
        ]

    training = _of_each_image(context, group, splits[0], examples)
    classes = frozenset(known_classes).union(*group.all_gather(seen)) - {NO_CLASS}
    validation = _of_each_image(context, group, splits[1], examples)
    by_image = {example.image: example for example in training + validation}
    predicates = {predicate: id for id, predicate in enumerate(triples.predicates)}
    return BagMaker(predicates, nouns, triples.lexicon, classes), by_image


@torch.no_grad()
def _with_bags(
    context: StageContext,
    group: ProcessGroup,
    entries: list[Entry],
    triples: Triples,
    maker: BagMaker,
    detector: RelationshipDetector,
    hardware: Hardware,
) -> list[Example]:
    boxes_are_known = context.workspace.features().source["features.boxes"] == "dataset"

    def example(entry: Entry, regions: Regions, nouns: NDArray[np.float32]) -> Example:
        stated = (triple for parse in triples.images[entry.name] for triple in parse.triples)
        bags, known = maker(stated, regions.classes, nouns), entry.relations if boxes_are_known else []
        truths = frozenset((i, maker.predicates[name], j) for i, name, j in known if name in maker.predicates)
        return Example(entry.name, len(regions.boxes), bags=bags, truths=truths)

    def examples(chosen: Sequence[Entry], images: list[Regions]) -> list[Example]:
        named = detector.noun_probabilities(to_device(PairBatch.of(images), hardware.device))
        return [example(*each) for each in zip(chosen, images, named, strict=True)]

    return _of_each_image(context, group, entries, examples)
