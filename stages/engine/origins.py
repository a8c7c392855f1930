"""What shapes each artifact: the settings that matter to it, and the digests of what it reads.

An input is a *facet*: an artifact, or the share of one that belongs to some images, such as `features.val`.
That is why new test images or a corrected test caption retrain nothing.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ...artifacts.caption_formats.folders import contents_of
from ...artifacts.captions import read_captions_record
from ...artifacts.dataset import Entry
from ...artifacts.feature_formats.imported import IMPORTED
from ...artifacts.feature_formats.imports import open_stores
from ...artifacts.storage.files import check_sizes, read_users_text
from ...artifacts.storage.hashes import hash_files
from ...artifacts.storage.parts import parts_folder
from ...artifacts.storage.record import Provenance, digest_of, digest_of_items
from ...artifacts.triples import read_triples_record
from ...core.errors import InputError
from ...core.text.lexicon import Lexicon, builtin_lexicon, parse_lexicon
from ..extract_features.import_matching import imported_width, match_rows, present_imports
from ..workspace import Workspace


def facet_digest(workspace: Workspace, facet: str) -> str:
    artifact, _, selection = facet.partition(".")
    match artifact:
        case "dataset":
            return digest_of({entry.name: entry.captions for entry in workspace.entries(selection)})
        case "charts":
            return digest_of({e.name: repr(e.chart) for e in workspace.entries(selection) if e.chart})
        case "features":
            return workspace.features().digest(entry.name for entry in workspace.entries(selection))
        case "graphs":  # Their numbers mean something only with the detector's vocabularies.
            graphs = workspace.graphs()
            return digest_of(
                [graphs.source["mil"], graphs.digest(e.name for e in workspace.entries(selection))]
            )
        case "triples":
            return workspace.load(workspace.path("triples"), read_triples_record).digest
        case "mil":
            return workspace.detector().record.digest
        case "xe":
            return workspace.captioner("xe").record.digest
        case "model":
            return "+".join(model.record.digest for model in workspace.captioners())
    return read_captions_record(workspace.path("captions")).digest


def file_digests(workspace: Workspace, files: Mapping[str, Path | None]) -> dict[str, str | None]:
    """The digests of a user's files by the settings that name them. Where a file is does not count."""
    named = {key: path for key, path in files.items() if path}
    digests = hash_files({str(path): path for path in named.values()}, workspace.run_dir / ".hashes.json")
    return {key: digests[str(path)] for key, path in named.items()}


def prepare_provenance(workspace: Workspace) -> Provenance:
    data = workspace.settings.data
    paths = {f"data.{key}": path for key, path in (data.sources | {"boxes": data.boxes}).items() if path}
    if data.images and not data.captions:  # It may be what holds the captions.
        paths["data.images"] = data.images
    check_sizes(paths.values())
    folders = {key: _folder_digest(workspace, path) for key, path in paths.items() if path.is_dir()}
    settings = workspace.settings.flat("data", "captions", "images", "train", "val", "test", "boxes")
    chosen = {key: value for key, value in settings.items() if value is not None}
    return Provenance(chosen, file_digests(workspace, paths) | folders)


def _folder_digest(workspace: Workspace, folder: Path) -> str:
    """Which images a folder has, and what its files say of them."""
    contents = contents_of(folder)
    texts = {name: folder / name for name in (*contents.metadata, *contents.sidecars.values())}
    check_sizes(texts.values())
    return digest_of([contents.images, file_digests(workspace, texts)])


def synthesize_provenance(workspace: Workspace) -> Provenance:
    return Provenance(workspace.settings.synthesize.shaping)


def features_provenance(workspace: Workspace) -> Provenance:
    features = workspace.settings.features
    if features.imports:  # Which files they came from does not count: a model fits any of its width.
        return Provenance({"features.boxes": IMPORTED, "features.width": imported_width(workspace)})
    detecting = ["detector_size", "min_regions", "max_regions", "confidence", "overlap"]
    by_boxes = {"detr": ["detr_model", *detecting], "faster-rcnn": detecting, "grid": ["grid"], "dataset": []}
    used = ["boxes", *by_boxes[features.boxes], "encoder", "whole_image", "pool", "map_size"]
    used += [] if features.encoder == "detector" else ["encoder_size"]
    weights = features.faster_rcnn_weights if features.boxes == "faster-rcnn" else None
    return Provenance(
        {f"features.{key}": getattr(features, key) for key in used},
        file_digests(workspace, {"features.faster_rcnn_weights": weights}),
    )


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
        given = [
            entry.boxes if boxes == "dataset" else [],
            "ocr" if entry.split in splits_by_ocr else entry.labels,
        ]
        return digest_of([content, *given]) if content and any(given) else content

    return {entry.name: key(entry) for entry in entries}


def image_digests(workspace: Workspace, root: Path, entries: Sequence[Entry]) -> dict[str, str | None]:
    """By file. None where it is missing."""
    shared, own = parts_folder(workspace.path("features")) / "images.json", workspace.run_dir / ".images.json"
    files = {entry.file: root / entry.file for entry in entries}
    # Given features may be read-only, and other runs have other images.
    if workspace.given("features") or not shared.parent.is_dir():
        return hash_files(files, own, hint=shared)
    return hash_files(files, shared, hint=own)


def lexicon_of(workspace: Workspace) -> Lexicon:
    path = workspace.settings.triples.lexicon
    if not path:
        return builtin_lexicon()
    return parse_lexicon(read_users_text(path, workspace.settings.data.encoding), str(path))


def triples_provenance(workspace: Workspace) -> Provenance:
    from ...core.text.stanza_models import model_files

    triples = workspace.settings.triples
    inputs: dict[str, str | None] = {"triples.lexicon": None}
    with suppress(InputError):
        inputs["triples.lexicon"] = digest_of(dict(lexicon_of(workspace).classes))
    if triples.parser == "stanza":
        inputs["stanza's model"] = None
        with suppress(InputError):
            files = {str(path): path for path in model_files(triples.model_dir, triples.package)}
            inputs["stanza's model"] = digest_of(sorted(map(str, file_digests(workspace, files).values())))
    settings = workspace.settings.flat("triples", "model_dir", "lexicon", "package")
    return Provenance(settings | learning_from_validation(workspace), inputs)


# Beyond its origin, the shards of a stage must agree on the list that they divide, and on these settings.


def synthesize_shares(workspace: Workspace) -> Provenance:
    folder = workspace.settings.synthesize.images
    return Provenance({"synthesize.images": folder and str(folder.resolve())})


def features_shares(workspace: Workspace) -> Provenance:
    features = workspace.settings.features
    settings = {
        "features.labels": features.labels,
        "features.ocr_splits": features.splits_by_ocr,
        "features.match": features.match,
        "features.imports": [path.name for path in features.imports],
    }
    images = ((e.name, e.file, e.split, e.boxes, e.labels) for e in workspace.dataset().entries)
    return Provenance(settings, _list_of(images))


def learning_from_validation(workspace: Workspace) -> dict[str, object]:
    """A stage's inputs tell which splits it learns from, but for `val`, which it reads either way."""
    train_on = workspace.settings.model.train_on
    return {"model.train_on": train_on} if "val" in train_on else {}


def triples_shares(workspace: Workspace) -> Provenance:
    splits = [*workspace.settings.model.train_on, "val"]
    return Provenance({}, _list_of(entry.name for split in splits for entry in workspace.entries(split)))


def graphs_shares(workspace: Workspace) -> Provenance:
    rows = workspace.features().rows
    return Provenance({}, {"the features": digest_of_items((id, row.digest) for id, row in rows.items())})


def decode_shares(workspace: Workspace) -> Provenance:
    return Provenance({}, _list_of(entry.name for entry in workspace.entries(workspace.selection)))


def _list_of(images: Iterable[object]) -> dict[str, str | None]:
    return {"the list of images": digest_of_items(images)}
