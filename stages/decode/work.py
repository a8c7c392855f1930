"""The work of `decode`."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ...artifacts.captions import write_captions
from ...artifacts.storage.shards import RowStream
from ...core.errors import counted, listing
from ...core.hardware import choose_hardware
from ...core.prefetch import batched
from ...core.text.tokenizer import CUT
from ..engine.context import StageContext
from ..engine.edits import keep_edits
from ..engine.selection import with_features
from ..engine.sharding import Batches, Share
from ..trained.captioning import BatchLoader
from ..trained.compatibility import warn_of_graphs
from ..trained.learned import learned_in_dataset
from ..trained.predictor import Predictor


def run_shard(context: StageContext, share: Share) -> Batches:
    workspace = context.workspace
    entries = [e for e in share.of(with_features(workspace, workspace.selection)) if e.name not in share.done]
    if not entries:
        return
    hardware = choose_hardware(context.settings.device, context.settings.precision)
    predictor = Predictor.load(workspace.captioners(), hardware, context.settings)
    loader, ids = BatchLoader.of(context, entries, predictor), [entry.name for entry in entries]
    warn_of_graphs(context, predictor.files)
    said = (
        spec.family.warnings(spec.config, spec.tokenizer, loader.features, ids) for spec in predictor.specs
    )
    for warning in dict.fromkeys(chain.from_iterable(said)):
        context.progress.warn(warning)
    remaining = iter(ids)
    for captions in _captions_by_batch(context, predictor, loader):
        yield {next(remaining): caption for caption in captions}


def _captions_by_batch(
    context: StageContext, predictor: Predictor, loader: BatchLoader
) -> Iterator[list[str]]:
    settings, tokenizers = context.settings.decode, iter(loader.tokenizers)
    for batch in loader.stream(context, batched(range(len(loader.entries)), settings.batch_size)):
        found = predictor.search(batch, settings.beam, settings.length_penalty, settings.no_repeat)
        yield [next(tokenizers).decode(own[0].words) for own in found]


def join(context: StageContext, shares: Sequence[RowStream]) -> list[str]:
    workspace, settings = context.workspace, context.settings.decode
    entries, captions = with_features(workspace, workspace.selection), dict(chain.from_iterable(shares))
    learned = learned_in_dataset(workspace, workspace.captioners(), entries)
    if learned is None:
        context.progress.warn(
            "The model, or one that it was tuned from, does not record which pictures it was trained on, so "
            "some may be among these. Exporting that one again from its run adds the record."
        )
    elif learned:
        context.progress.warn(
            f"The model was trained on {len(learned):,} of these {counted(len(entries), 'image')}."
        )
    specs = [model.spec for model in workspace.captioners()]
    for note in dict.fromkeys(note for spec in specs for note in spec.family.notes(spec.config)):
        context.progress.note(note)
    if cut := [entry.name for entry in entries if captions[entry.name].endswith(CUT)]:
        context.progress.warn(
            f"The length limit cut {counted(len(cut), 'caption')} short, as {CUT} shows: {listing(cut)}. "
            "Raise it with --max-length."
        )
    others = len(workspace.dataset().entries) - len(workspace.entries("test"))
    if context.settings.files.model and workspace.selection == "test" and others:
        context.progress.note(
            f"This is the test split. `--split all` captions the other {others:,} images too."
        )
    keep_edits(context.workspace, "captions", context.progress)
    results = [(entry.id, captions[entry.name]) for entry in entries]
    write_captions(context.out, results, context.provenance, None if learned is None else sorted(learned))

    names = listing(file.path for file in workspace.captioners())
    lacking = len(workspace.entries(workspace.selection)) - len(entries)
    left_out = f"; {lacking:,} left out for lack of features" if lacking else ""
    labels = (
        f", labels from {source}" if (source := context.provenance.settings.get("features.labels")) else ""
    )
    return [
        f"{counted(len(entries), 'image')} captioned by {names} with beam {settings.beam}{labels}{left_out}"
    ]
