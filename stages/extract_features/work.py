"""The work of `extract-features`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from ...artifacts.dataset import Entry
from ...artifacts.features import FEATURES, Features, LeftOut, regions_as_arrays
from ...artifacts.limits import FILE_BYTES
from ...artifacts.networks import Probes, same_networks
from ...artifacts.storage.files import in_turn
from ...artifacts.storage.parts import PartWriter, parts_folder
from ...artifacts.storage.record import validated
from ...artifacts.storage.shards import RowStream
from ...core.cores import usable_cores
from ...core.errors import InputError, counted, listing
from ...core.hardware import Hardware, choose_hardware
from ...core.prefetch import ahead, batched, in_between
from ...core.processes import in_processes
from ...core.vision.extractor import grid_boxes
from ...core.vision.images import UnreadableImage, decode_image
from ...core.vision.probe import probe
from ...core.vision.regions import Box, Picture
from ..engine.context import StageContext
from ..engine.sharding import Batches, Extracted, Share, part_writer
from ..settings import FeatureSettings
from ..trained.compatibility import check_extraction
from . import image_keys
from .extractors import FeatureExtractor, extractor_of
from .import_features import check_imported, import_features

T = TypeVar("T")

OCR_SIDE = 1500
"""A larger JPEG may be decoded at a reduced scale for OCR, down to this."""


def run_shard(context: StageContext, share: Share) -> Batches:
    dataset, settings = context.workspace.dataset(), context.settings.features
    if settings.boxes == "dataset" and not (settings.imports or any(e.boxes for e in dataset.entries)):
        raise InputError(
            f'features.boxes is "dataset", but {context.workspace.path("dataset")} has no boxes. '
            "For photographs use `-c photos`, or name an instances file with `capt prepare --boxes FILE`."
        )
    parts_folder(context.out).mkdir(parents=True, exist_ok=True)
    writer, entries = part_writer(context, FEATURES), list(share.of(dataset.entries))
    held = _held(context, writer)
    found = Extracted({entry.name: held[entry.name] for entry in entries if entry.name in held})
    with writer:
        if settings.imports:
            yield from import_features(context, entries, writer, found, begun=bool(held))
        else:
            yield from _from_images(context, share, entries, writer, found)
    found.keys = {id: key for id, key in found.keys.items() if key in writer}
    found.parts = writer.parts_with(found.keys.values())
    yield {share.shard.name: vars(found)}


def join(context: StageContext, shares: Sequence[RowStream]) -> list[str]:
    entries, settings = context.workspace.dataset().entries, context.settings.features
    found = [validated(Extracted, row, context.out) for rows in shares for row in dict(rows).values()]
    left_out = _in_order(entries, [share.left_out for share in found])
    if settings.imports:
        check_imported(context, left_out, found[0].row_names)
    else:
        _check_most_are_sound(context, left_out)
    writer = part_writer(context, FEATURES, [part for share in found for part in share.parts])
    keys = {id: key for id, key in _held(context, writer).items() if id not in left_out}
    keys |= _in_order(entries, [share.keys for share in found])
    writer.finish(keys, {"left_out": left_out, "splits_by_ocr": settings.splits_by_ocr})

    new = sum(share.new for share in found)
    made = f"{counted(new, 'image')} {'imported' if settings.imports else 'extracted'}"
    kept = len(entries) - len(left_out) - new
    files = f": {listing(image.file for image in left_out.values())}" if left_out else ""
    return [f"{made}, {kept:,} kept from before, {len(left_out):,} left out{files}"]


def _in_order(entries: list[Entry], shares: list[dict[str, T]]) -> dict[str, T]:
    merged = {id: value for share in shares for id, value in share.items()}
    return {entry.name: merged[entry.name] for entry in entries if entry.name in merged}


def _held(context: StageContext, writer: PartWriter) -> dict[str, str]:
    """An image that has vanished, or that this dataset does not list, keeps the features that it has."""
    earlier = _earlier(context)
    return {id: row.key for id, row in (earlier.rows if earlier else {}).items() if row.key in writer}


def _from_images(
    context: StageContext, share: Share, entries: list[Entry], writer: PartWriter, found: Extracted
) -> Batches:
    settings, earlier, keys = context.settings.features, _earlier(context), found.keys
    current = image_keys(context.workspace, entries, settings.boxes, settings.splits_by_ocr)
    keys |= {id: key for id, key in current.items() if key}
    known_bad = earlier.left_out if earlier else {}
    wanted: dict[str, list[Entry]] = {}
    for entry in entries:
        key = keys.get(entry.name)
        if key is None:
            _leave_out(context, found, entry, "", "it does not exist")
        elif entry.name in known_bad and known_bad[entry.name].key == key:
            _leave_out(context, found, entry, key, known_bad[entry.name].reason)
        elif key not in writer:
            wanted.setdefault(key, []).append(entry)
    if not wanted:
        return
    in_order = [keys.get(entry.name, "") for entry in entries]
    batches = ([key for key in batch if key in wanted] for batch in batched(in_order, settings.batch_size))
    yield from _extract(context, share, wanted, writer.lacking(batches, str), writer, found)
    found.new = sum(len(alike) for key, alike in wanted.items() if key in writer)


def _earlier(context: StageContext) -> Features | None:
    with suppress(InputError):
        if not context.afresh and context.workspace.features().record.provenance == context.provenance:
            return context.workspace.features()
    return None


def _leave_out(context: StageContext, found: Extracted, entry: Entry, key: str, reason: str) -> None:
    """Names the image, and ends the stage when that is not good enough."""
    path = context.workspace.dataset().root / entry.file
    if context.settings.features.strict:
        raise InputError(f"{path} cannot be used: {reason}. Replace it, or set features.strict=false.")
    found.left_out[entry.name] = LeftOut(key, entry.file, reason)
    _check_most_are_sound(context, found.left_out)
    if len(found.left_out) <= 20:  # `capt inspect` lists them all
        context.progress.warn(f"{path} is left out: {reason}.")


def _check_most_are_sound(context: StageContext, left_out: dict[str, LeftOut]) -> None:
    dataset = context.workspace.dataset()
    if len(left_out) > len(dataset.entries) / 2:
        _, file, reason = next(reversed(left_out.values()))
        raise InputError(
            f"Most of the {len(dataset.entries):,} images cannot be used, such as {dataset.root / file}: "
            f"{reason}. Check that data.images is the right folder, or import their features with --import."
        )


def _check_networks(context: StageContext, share: Share, probes: Probes) -> None:
    """Shards start before any part is there, on nodes that may each have their own downloads."""
    if share.shard.count > 1 and not same_networks(share.shards.first_word("networks", probes), probes):
        raise InputError(
            f"Shard {share.shard} has other pretrained weights than the first in {share.shards.folder}. "
            "Give every node the same downloads, as with one HF_HOME on the shared volume."
        )
    with in_turn(parts_folder(context.out) / "networks.json"):
        check_extraction(context, probes)


def _extract(
    context: StageContext,
    share: Share,
    wanted: dict[str, list[Entry]],
    batches: list[list[str]],
    writer: PartWriter,
    found: Extracted,
) -> Batches:
    settings, root = context.settings.features, context.workspace.dataset().root
    hardware = choose_hardware(context.settings.device, context.settings.precision)
    extractor = build_extractor(settings, hardware)
    _check_networks(context, share, probe(extractor))
    labels_of = _label_source(context)
    cells = grid_boxes(settings.grid) if settings.boxes == "grid" else []

    def source(key: str) -> _Source:
        entry = wanted[key][0]
        return _Source(root / entry.file, entry.boxes if settings.boxes == "dataset" else cells)

    sources = (list(map(source, keys)) for keys in batches)
    context.progress.note(f"Extracting {counted(len(wanted), 'image')} ({extractor.hardware}).")
    with (
        _decoding(extractor, sources, context.settings.workers) as all_decoded,
        context.progress.task("extract", len(wanted), "images") as advance,
    ):
        for keys, decoded in zip(batches, all_decoded, strict=True):
            batch = dict(zip(keys, decoded, strict=True))
            pictures = {key: picture for key, picture in batch.items() if isinstance(picture, Picture)}
            for key, regions in zip(pictures, extractor(list(pictures.values())), strict=True):
                writer.add(key, regions_as_arrays(regions._replace(labels=labels_of(wanted[key][0]))))
            for key in [key for key in batch if key not in pictures]:
                for entry in wanted[key]:
                    _leave_out(context, found, entry, key, str(batch[key]))
            writer.end_batch()
            advance(len(batch))
            if pictures:  # A stop must find some work kept, or the same command would get no further.
                yield {}


class _Source(NamedTuple):
    path: Path
    boxes: Sequence[Box]


def _decode(extractor: FeatureExtractor, source: _Source) -> Picture | UnreadableImage:
    try:
        if source.path.stat().st_size > FILE_BYTES:
            return UnreadableImage(f"it is larger than {FILE_BYTES >> 30} GiB")
        return extractor.decode(source.path.read_bytes(), source.boxes)
    except UnreadableImage as reason:
        return reason


@contextmanager
def _decoding(
    extractor: FeatureExtractor, batches: Iterable[list[_Source]], workers: int
) -> Iterator[Iterator[list[Picture | UnreadableImage]]]:
    decode = partial(_decode, extractor)
    if not extractor.decodes_in_processes:
        yield (in_between if extractor.hardware.device.type == "cpu" else ahead)(decode, batches, workers)
        return
    batches = list(batches)
    sources = list(chain.from_iterable(batches))
    with in_processes(decode, sources, max(min(usable_cores(), len(sources) // 2), 1)) as decoded:
        yield (list(islice(decoded, len(batch))) for batch in batches)


def _label_source(context: StageContext) -> Callable[[Entry], list[str]]:
    splits, root = context.settings.features.splits_by_ocr, context.workspace.dataset().root
    if not splits:
        return lambda entry: entry.labels
    read = label_reader()
    return lambda entry: read((root / entry.file).read_bytes()) if entry.split in splits else entry.labels


def label_reader() -> Callable[[bytes], list[str]]:
    """From an image file's bytes to the labels that OCR finds in it."""
    from ...core.reading.ocr.labels import LabelReader  # onnxruntime is slow to import.

    read = LabelReader()
    return lambda data: [label.text for label in read(decode_image(data, OCR_SIDE))]


def build_extractor(settings: FeatureSettings, hardware: Hardware) -> FeatureExtractor:
    extractor = extractor_of(settings)
    extractor.hardware = hardware
    extractor.load()
    return extractor
