"""`extract-features`: images → regions."""

from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from ...artifacts.dataset import Entry
from ...artifacts.feature_formats.imported import IMPORTED
from ...artifacts.feature_formats.imports import common_width, open_stores
from ...artifacts.features import FEATURES
from ...artifacts.storage.record import Provenance, Record, digest_of
from ...core.download import Download
from ...core.errors import InputError, listing
from ...core.pretrained.files import WEIGHTS_KEY
from ...core.progress import Progress
from ..engine.consistency import check_rows
from ..engine.digests import file_digests, image_digests, list_of
from ..engine.freshness import cause_of
from ..engine.stage import Artifact, Change, Input, Revision, Sharding, Stage
from ..fetch import fetch_base
from ..settings.flags import FILES, HARDWARE, IMPORTS, Flag
from ..trained.compatibility import check_settings, check_start
from ..trained.inheritance import detector_of, imported
from ..trained.starting_point import reused_models
from ..workspace import Workspace
from .extractors import extractor_of
from .import_matching import imported_width, match_rows, present_imports


def image_keys(
    workspace: Workspace, entries: Sequence[Entry], boxes: str, splits_by_ocr: Container[str]
) -> dict[str, str | None]:
    """What each image's features are made from, by its id. None where its file is missing."""
    if boxes == IMPORTED:
        matches = match_rows(workspace, open_stores(present_imports(workspace)))
        return {entry.name: matches.key(entry) for entry in entries}
    contents = image_digests(workspace, workspace.dataset().root, entries)

    def key(entry: Entry) -> str | None:
        content = contents[entry.file]
        labels = "ocr" if entry.split in splits_by_ocr else entry.labels
        given = [entry.boxes if boxes == "dataset" else [], labels]
        return digest_of([content, *given]) if content and any(given) else content

    return {entry.name: key(entry) for entry in entries}


class _Features(Artifact):
    def record(self, workspace: Workspace) -> Record:
        workspace.features().check_parts()
        return workspace.features().record

    def digest(self, workspace: Workspace, split: str | None) -> str:
        return workspace.features().digest(entry.name for entry in workspace.entries(split or "all"))

    def check(self, workspace: Workspace, reader: Stage) -> None:
        check_rows(workspace, reader, self.name)

    def outdated(self, workspace: Workspace) -> tuple[list[str], list[str]]:
        features, entries = workspace.features(), workspace.dataset().entries
        held = {id: row.key for id, row in (features.left_out | features.rows).items()}
        known = [entry for entry in entries if entry.name in held]  # A new image need not be read.
        keys = image_keys(workspace, known, features.source["features.boxes"], features.splits_by_ocr)
        outdated = [e.name for e in entries if e.name not in held or keys[e.name] not in (None, held[e.name])]
        return outdated, [id for id, key in keys.items() if key is None and id in features]


def _agreed(workspace: Workspace) -> Provenance:
    features = workspace.settings.features
    settings = {
        "features.labels": features.labels,
        "features.ocr_splits": features.splits_by_ocr,
        "features.match": features.match,
        "features.imports": [path.name for path in features.imports],
    }
    images = ((e.name, e.file, e.split, e.boxes, e.labels) for e in workspace.dataset().entries)
    return Provenance(settings, list_of(images))


def _has_deep_pictures(workspace: Workspace) -> bool:
    from ...core.vision.depth import is_deep

    dataset, imports = workspace.dataset(), workspace.settings.features.imports
    return not imports and any(is_deep(dataset.root / e.file) for e in dataset.entries)


class ExtractFeatures(Stage):
    """Find and describe the regions of each image, or import features made elsewhere."""

    output = _Features("features", FEATURES)
    kind = "extraction"
    memory_setting = "features.batch_size"
    sharding = Sharding(_agreed, lambda workspace: workspace.settings.features.batch_size)
    revisions = (Revision(2, "scans of 10 to 14 bits are no longer dark", _has_deep_pictures),)
    flags = (
        Flag("--boxes", "features.boxes", "SOURCE"),
        Flag("--encoder", "features.encoder", "NAME"),
        Flag("--labels", "features.labels", "SOURCE"),
        Flag("--batch-size", "features.batch_size"),
        *IMPORTS,
        Flag("--strict", "features.strict"),
        *HARDWARE,
        *FILES,
    )

    def inputs(self, workspace: Workspace) -> list[Input]:
        return [Input("dataset", per_image=True)]

    def params(self, workspace: Workspace) -> Provenance:
        features = workspace.settings.features
        if features.imports:  # Which files they came from does not count: a model fits any of its width.
            return Provenance({"features.boxes": IMPORTED, "features.width": imported_width(workspace)})
        values = extractor_of(features).provenance()
        files = {key: values.pop(key) for key in list(values) if isinstance(values[key], Path)}
        base = {WEIGHTS_KEY: values.pop(WEIGHTS_KEY)} if WEIGHTS_KEY in values else {}
        return Provenance(values, file_digests(workspace, files) | base)

    def ready(self, workspace: Workspace, progress: Progress) -> bool:
        return fetch_base(workspace, progress)

    def changes(self, workspace: Workspace) -> Iterator[Change]:
        settings, features = workspace.settings.features, workspace.features()
        if by_ocr := sorted(set(features.splits_by_ocr) ^ set(settings.splits_by_ocr)):
            yield Change(f"the labels of {listing(by_ocr)} are to come from another source", by_ocr)
        try:
            if present := present_imports(workspace):
                common_width(open_stores(present))
        except InputError as error:
            yield Change(cause_of(error))
        if settings.strict and features.left_out:
            yield Change("features.strict is set, and images were left out")

    def vanished(self, workspace: Workspace) -> list[str]:
        return [str(path) for path in workspace.settings.features.imports if not path.exists()]

    def unrecorded(self, workspace: Workspace) -> list[object]:
        return [*workspace.settings.features.splits_by_ocr, *workspace.settings.features.imports]

    def downloads(self, workspace: Workspace) -> list[Download]:
        settings = workspace.settings.features
        imports = settings.imports or any(imported(model.card) for model in reused_models(workspace))
        return [] if imports else extractor_of(settings).downloads()

    def check(self, workspace: Workspace) -> None:
        """What would stop a later stage is refused before any image is extracted."""
        params = self.params(workspace)
        for model in reused_models(workspace):
            check_settings(model, params.settings | params.inputs)
            if workspace.settings.files.model and not workspace.given("graphs"):
                detector_of(model, [workspace.path("mil")])
        check_start(workspace)


extract_features = ExtractFeatures()
