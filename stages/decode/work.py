"""The work of `decode`."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ...artifacts.captions import write_captions
from ...artifacts.storage.shards import RowStream
from ...core.errors import counted, listing
from ...core.hardware import Hardware, choose_hardware
from ...core.models.captioner import Decoder, Ensemble
from ...core.models.configs import ChartConfig
from ...core.models.layers.layout import to_device
from ...core.models.search import BeamSearch
from ...core.prefetch import batched, prefetched
from ..engine.context import StageContext
from ..engine.edits import keep_edits
from ..engine.selection import with_features
from ..engine.sharding import Batches, Share
from ..trained.captioning import BatchLoader, check_captions, load_captioner, shared_codec
from ..trained.learned import learned_in_dataset


def run_shard(context: StageContext, share: Share) -> Batches:
    workspace, settings = context.workspace, context.settings.decode
    files = workspace.captioners()
    codec = shared_codec(files)
    entries = [e for e in share.of(with_features(workspace, workspace.selection)) if e.name not in share.done]
    if not entries:
        return
    hardware = choose_hardware(context.settings.device, context.settings.precision)
    models = [load_captioner(context, file, hardware) for file in files]
    shapes = [model.shape for model in models]
    feed = BatchLoader.of(context, entries, codec, *shapes)
    if any(isinstance(shape, ChartConfig) and "labels" in shape.attention for shape in shapes):
        _warn_of_labels(context, feed)
    search = BeamSearch(settings.beam, codec.max_length, settings.length_penalty, settings.no_repeat)
    decoder, done = Ensemble(models) if models[1:] else models[0], 0
    with context.progress.task("caption", len(entries), "images") as advance:
        for captions in _captions_by_batch(context, decoder, feed, search, hardware):
            check_captions(captions, files)
            yield {entries[place].name: caption for place, caption in enumerate(captions, done)}
            done += len(captions)
            advance(len(captions))


def _captions_by_batch(
    context: StageContext, decoder: Decoder, feed: BatchLoader, search: BeamSearch, hardware: Hardware
) -> Iterator[list[str]]:
    batches = batched(range(len(feed.entries)), context.settings.decode.batch_size)
    for batch in prefetched(feed, batches, context.settings.workers):
        with hardware.autocast():
            found = search(decoder, to_device(batch, hardware.device))
        yield [feed.codec.decode(best.words) for best in found]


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
    others = len(workspace.dataset().entries) - len(workspace.entries("test"))
    if context.settings.files.model and workspace.selection == "test" and others:
        context.progress.note(
            f"This is the test split. `--split all` captions the other {others:,} images too."
        )
    keep_edits("captions", context.out, context.progress)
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


def _warn_of_labels(context: StageContext, feed: BatchLoader) -> None:
    labels = {entry.name: feed.features[entry.name].labels for entry in feed.entries}
    if bare := [id for id, own in labels.items() if not own]:
        context.progress.warn(
            f"No label is known or could be read for {counted(len(bare), 'chart')}, so any names in "
            f"their captions are guesses: {listing(bare)}."
        )
    unseen = {
        id: [label for label in own if feed.codec.label_id(label) is None] for id, own in labels.items()
    }
    if charts := sum(map(bool, unseen.values())):
        context.progress.warn(
            f"The model cannot write labels that training never saw, which leaves the captions of "
            f"{counted(charts, 'chart')} incomplete: {listing(sorted(set().union(*unseen.values())))}."
        )
