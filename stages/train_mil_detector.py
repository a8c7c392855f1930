"""`train-mil-detector`: regions and triples → the relationship detector."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from ..artifacts.checkpoints import DetectorCard
from ..artifacts.dataset import Entry
from ..artifacts.imported import IMPORTED
from ..artifacts.triples import Triples, read_triples
from ..core.errors import InputError
from ..core.hardware import Hardware, choose_hardware
from ..core.models.layout import moved
from ..core.models.relationship_detector import PairBatch, RelationshipDetector
from ..core.models.shapes import DetectorShape
from ..core.prefetch import batched, prefetched
from ..core.text.codec import most_frequent
from ..core.training.bags import BagMaker
from ..core.training.multi_instance import Example, NameObjective, PredicateObjective
from ..core.vision.regions import NO_CLASS, Regions
from .fine_tuning import continue_detector, grown_triples
from .job import Job
from .selection import trainable
from .stage import stage
from .starting_point import kept_starting_point
from .training import fit, save_model, summary_of


@stage("train-mil-detector")
def train_mil_detector(job: Job) -> list[str]:
    workspace, settings = job.workspace, job.settings.mil
    features, triples = workspace.features(), read_triples(workspace.path("triples"))
    splits = [trainable(workspace, "train"), trainable(workspace, "val")]
    start = tuned.detector if (tuned := kept_starting_point(job)) else None
    if start:
        triples = grown_triples(triples, start.card)
    if not triples.predicates:
        raise InputError(
            f"{workspace.path('triples')} has no predicates, so there are no relations to learn. "
            "Try another triples.parser, or train Up-Down with model.graph=false and model.tags=none."
        )
    if features.source["features.boxes"] == IMPORTED and not triples.nouns:
        job.progress.note(
            "Imported regions have no classes, so the lexicon's nouns are learned as their names."
        )
        triples = _with_lexicon_nouns(triples, splits[0])
    hardware = choose_hardware(job.settings.device, job.settings.precision)
    first = features[splits[0][0].name]
    shape = DetectorShape(
        feature_width=first.features.shape[1],
        map_width=first.map.shape[2],
        width=settings.width,
        predicates=len(triples.predicates),
        nouns=len(triples.nouns),
        dropout=settings.dropout,
    )
    torch.manual_seed(job.settings.seed)
    detector = RelationshipDetector(shape).to(hardware.device)

    maker, examples = _survey(job, triples, splits, start.card.classes if start else [])
    summary = []
    if detector.names is not None:
        naming = NameObjective(detector.names, features.__getitem__, *examples, settings.batch_size)
        naming.start_at_frequencies()
        if start:
            continue_detector(detector.names, triples, start)
        summary.append(
            "names "
            + summary_of(fit(job, "mil", naming, hardware, phase="names", epochs=settings.name_epochs))
        )

    training, validation = (
        _with_bags(job, entries, triples, maker, detector, hardware) for entries in splits
    )
    bags = [bag for example in training for bag in example.bags]
    unmatched = sum(bag.empty for bag in bags)
    if unmatched == len(bags):
        raise InputError(
            f"No triple in {workspace.path('triples')} matches a pair of regions in {features.path}. "
            "Give a triples.lexicon for these classes, or set triples.lexicon_only=false."
        )
    objective = PredicateObjective(
        detector.pairs, features.__getitem__, training, validation, settings.batch_size
    )
    objective.start_at_frequencies()
    if start:
        continue_detector(detector.pairs, triples, start)
    history = fit(job, "mil", objective, hardware)

    card = DetectorCard(
        shape, triples.predicates, triples.nouns, sorted(maker.classes), features.source, history
    )
    save_model(job, card, detector)
    left_out = f"{unmatched / len(bags):.1%} of {len(bags):,} training triples match no pair of regions"
    return [*summary, left_out, f"predicates {summary_of(history)}"]


def _with_lexicon_nouns(triples: Triples, training: list[Entry]) -> Triples:
    used = (noun for entry in training for parse in triples.images[entry.name] for noun in parse.nouns)
    return replace(triples, nouns=most_frequent(noun for noun in used if noun in triples.lexicon))


def _survey(
    job: Job, triples: Triples, splits: list[list[Entry]], known_classes: list[str]
) -> tuple[BagMaker, tuple[list[Example], list[Example]]]:
    """The classes of the training regions, and each image's nouns."""
    features = job.workspace.features()
    nouns = {noun: id for id, noun in enumerate(triples.nouns)}
    classes = set(known_classes)
    examples: tuple[list[Example], list[Example]] = ([], [])
    for entries, chosen in zip(splits, examples, strict=True):
        images = prefetched(features.__getitem__, [entry.name for entry in entries], job.settings.workers)
        for entry, regions in zip(entries, images, strict=True):
            stated = {
                nouns[noun] for parse in triples.images[entry.name] for noun in parse.nouns if noun in nouns
            }
            chosen.append(Example(entry.name, len(regions.boxes), nouns=sorted(stated)))
            classes.update(regions.classes if entries is splits[0] else [])
    predicates = {predicate: id for id, predicate in enumerate(triples.predicates)}
    return BagMaker(predicates, nouns, triples.lexicon, frozenset(classes - {NO_CLASS})), examples


@torch.no_grad()
def _with_bags(
    job: Job,
    entries: list[Entry],
    triples: Triples,
    maker: BagMaker,
    detector: RelationshipDetector,
    hardware: Hardware,
) -> list[Example]:
    features = job.workspace.features()
    boxes_are_known = features.source["features.boxes"] == "dataset"

    def load(chosen: Sequence[Entry]) -> tuple[Sequence[Entry], list[Regions]]:
        return chosen, [features[entry.name] for entry in chosen]

    examples = []
    for chosen, images in prefetched(
        load, batched(entries, job.settings.mil.batch_size), job.settings.workers
    ):
        named = detector.noun_probabilities(moved(PairBatch.of(images), hardware.device))
        for entry, regions, nouns in zip(chosen, images, named, strict=True):
            bags = maker(
                (t for parse in triples.images[entry.name] for t in parse.triples), regions.classes, nouns
            )
            known = entry.relations if boxes_are_known else []
            truths = frozenset(
                (i, maker.predicates[name], j) for i, name, j in known if name in maker.predicates
            )
            examples.append(Example(entry.name, len(regions.boxes), bags=bags, truths=truths))
    return examples
