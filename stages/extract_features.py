"""`extract-features`: images → regions."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from ..artifacts.dataset import Entry
from ..artifacts.features import FEATURES, Features, LeftOut, regions_as_arrays
from ..artifacts.limits import FILE_BYTES
from ..artifacts.parts import PartWriter, parts_folder
from ..core.errors import InputError, StoppedEarly, counted, listing
from ..core.hardware import Hardware, choose_hardware
from ..core.prefetch import batched, prefetched
from ..core.signals import stop_requests
from ..core.vision.detectors import Detector, Selection, load_detr, load_faster_rcnn
from ..core.vision.encoders import load_encoder
from ..core.vision.extractor import Picture, RegionExtractor, grid_boxes
from ..core.vision.images import UnreadableImage, decode_image
from ..core.vision.probe import probe
from .import_features import import_features
from .job import Job
from .networks import check_extraction
from .origins import image_keys
from .settings import FeatureSettings
from .stage import stage

OCR_SIDE = 1500
"""A larger JPEG may be decoded at a reduced scale for OCR, down to this."""


@stage("extract-features")
def extract_features(job: Job) -> list[str]:
    dataset, settings = job.workspace.dataset(), job.settings.features
    if settings.boxes == "dataset" and not (settings.imports or any(e.boxes for e in dataset.entries)):
        raise InputError(
            f'features.boxes is "dataset", but {job.workspace.path("dataset")} has no boxes. '
            "For photographs use `-c photos`, or give `capt prepare --boxes` an instances file."
        )
    parts_folder(job.out).mkdir(parents=True, exist_ok=True)
    redo = job.workspace.features().part_sizes if job.afresh else ()
    writer = PartWriter(job.out, FEATURES, job.origin, redo)
    earlier = _earlier(job)
    # An image that has vanished, or that this dataset does not list, keeps the features that it has.
    keys = {id: row.key for id, row in (earlier.rows if earlier else {}).items() if row.key in writer}
    try:
        new, left_out = (import_features if settings.imports else _from_images)(job, writer, keys)
    finally:
        writer.flush()

    about = {"left_out": left_out, "splits_by_ocr": settings.splits_by_ocr}
    writer.finish({id: key for id, key in keys.items() if key in writer}, about)
    made = f"{counted(new, 'image')} {'imported' if settings.imports else 'extracted'}"
    kept = len(dataset.entries) - len(left_out) - new
    files = f": {listing(image.file for image in left_out.values())}" if left_out else ""
    return [f"{made}, {kept:,} kept from before, {len(left_out):,} left out{files}"]


def _from_images(job: Job, writer: PartWriter, keys: dict[str, str]) -> tuple[int, dict[str, LeftOut]]:
    """Adds to `keys`, which holds what was extracted before. Returns how many are new, and who has none."""
    entries, settings, earlier = job.workspace.dataset().entries, job.settings.features, _earlier(job)
    current = image_keys(job.workspace, settings.boxes, settings.splits_by_ocr)
    keys |= {id: key for id, key in current.items() if key}
    failures = _Failures(job, len(entries))
    known_bad = earlier.left_out if earlier else {}
    wanted: dict[str, list[Entry]] = {}
    for entry in entries:
        key = keys.get(entry.name)
        if key is None:
            failures.add(entry, "", "it does not exist")
        elif entry.name in known_bad and known_bad[entry.name].key == key:
            failures.add(entry, key, known_bad[entry.name].reason)
        elif key not in writer:
            wanted.setdefault(key, []).append(entry)
    if wanted:
        _extract(job, wanted, writer, failures)
    return sum(len(alike) for key, alike in wanted.items() if key in writer), failures.left_out


def _earlier(job: Job) -> Features | None:
    with suppress(InputError):
        if not job.afresh and job.workspace.features().record.origin == job.origin:
            return job.workspace.features()
    return None


class _Failures:
    """Names each image that is left out, and ends the stage when that is not good enough."""

    def __init__(self, job: Job, images: int) -> None:
        self._job, self._images, self._root = job, images, job.workspace.dataset().root
        self.left_out: dict[str, LeftOut] = {}

    def add(self, entry: Entry, key: str, reason: str) -> None:
        path = self._root / entry.file
        if self._job.settings.features.strict:
            raise InputError(f"{path} cannot be used: {reason}. Replace it, or set features.strict=false.")
        self.left_out[entry.name] = LeftOut(key, entry.file, reason)
        if len(self.left_out) > self._images / 2:
            raise InputError(
                f"Most of the {self._images:,} images cannot be used, such as {path}: {reason}. "
                "Check that data.images is the right folder, or import their features with --import."
            )
        if len(self.left_out) <= 20:  # `capt inspect` lists them all
            self._job.progress.warn(f"{path} is left out: {reason}.")


def _extract(job: Job, wanted: dict[str, list[Entry]], writer: PartWriter, failures: _Failures) -> None:
    settings, root = job.settings.features, job.workspace.dataset().root
    extractor = build_extractor(settings, choose_hardware(job.settings.device, job.settings.precision))
    check_extraction(job, probe(extractor))
    labels_of = _label_source(job)

    def decode(key: str) -> Picture | UnreadableImage:
        entry = wanted[key][0]
        boxes = grid_boxes(settings.grid) if settings.boxes == "grid" else entry.boxes
        try:
            if (root / entry.file).stat().st_size > FILE_BYTES:
                return UnreadableImage(f"it is larger than {FILE_BYTES >> 30} GiB")
            return extractor.decode((root / entry.file).read_bytes(), boxes)
        except UnreadableImage as reason:
            return reason

    def load(keys: Sequence[str]) -> dict[str, Picture | UnreadableImage]:
        return {key: decode(key) for key in keys}

    job.progress.note(f"Extracting {counted(len(wanted), 'image')} ({extractor.hardware}).")
    with stop_requests() as stop_requested, job.progress.task("extract", len(wanted), "images") as advance:
        for batch in prefetched(load, batched(list(wanted), settings.batch_size), job.settings.workers):
            if stop_requested():
                raise StoppedEarly("Extraction was stopped and its work is saved. The same command goes on.")
            pictures = {key: picture for key, picture in batch.items() if isinstance(picture, Picture)}
            for key, regions in zip(pictures, extractor(list(pictures.values())), strict=True):
                writer.add(key, regions_as_arrays(regions._replace(labels=labels_of(wanted[key][0]))))
            for key in [key for key in batch if key not in pictures]:
                for entry in wanted[key]:
                    failures.add(entry, key, str(batch[key]))
            advance(len(batch))


def _label_source(job: Job) -> Callable[[Entry], list[str]]:
    splits, root = job.settings.features.splits_by_ocr, job.workspace.dataset().root
    if not splits:
        return lambda entry: entry.labels
    read = label_reader()
    return lambda entry: read((root / entry.file).read_bytes()) if entry.split in splits else entry.labels


def label_reader() -> Callable[[bytes], list[str]]:
    """From an image file's bytes to the labels that OCR finds in it."""
    from ..core.charts.ocr import LabelReader  # onnxruntime is slow to import.

    read = LabelReader()
    return lambda data: [label.text for label in read(decode_image(data, OCR_SIDE))]


def build_extractor(settings: FeatureSettings, hardware: Hardware) -> RegionExtractor:
    selection = Selection(settings.min_regions, settings.max_regions, settings.confidence, settings.overlap)
    detector: Detector | None = None
    if settings.boxes == "detr":
        detector = load_detr(settings.detr_model, settings.detector_size)
    elif settings.boxes == "faster-rcnn":
        detector = load_faster_rcnn(settings.faster_rcnn_weights, settings.detector_size, selection)
    encoder = (
        None if settings.encoder == "detector" else load_encoder(settings.encoder, settings.encoder_size)
    )
    return RegionExtractor(
        detector, encoder, selection, settings.whole_image, settings.pool, settings.map_size, hardware
    )
