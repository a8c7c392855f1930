"""`decode`: a trained model and features → `captions.json`."""

from contextlib import suppress
from pathlib import Path

from ...artifacts.captions import CAPTIONS, read_captions_record, record_path
from ...artifacts.storage.record import Format, Provenance, Record
from ...core.download import Download
from ...core.errors import InputError
from ...core.progress import Progress
from .. import pipeline
from ..engine.digests import list_of
from ..engine.selection import listed
from ..engine.stage import Artifact, Input, Revision, Sharding, Stage
from ..fetch import base_downloads, fetch_base
from ..settings.flags import FILES, HARDWARE, MODEL, SEARCH, SELECTION
from ..trained.learned import learned_in_dataset
from ..workspace import Workspace


class _CaptionsFile(Artifact):
    def record(self, workspace: Workspace) -> Record:
        return read_captions_record(workspace.path(self.name))

    def companions(self, workspace: Workspace) -> list[tuple[Path, Format]]:
        return [(record_path(workspace.path(self.name)), CAPTIONS)]

    def check(self, workspace: Workspace, reader: Stage) -> None:
        """Refuses captions of pictures that have changed since. What has vanished is not known to have."""
        features, changed = Input("features", workspace.selection), False
        with suppress(InputError):
            chosen = {entry.name for entry in workspace.entries(workspace.selection)}
            changed = self.record(workspace).inputs.get(features.key) not in (
                None,
                features.digest(workspace),
            )
            changed |= not chosen.isdisjoint(pipeline.artifacts()["features"].outdated(workspace)[0])
        if changed:
            raise InputError(
                f"Images or their features have changed since {workspace.path(self.name)} was decoded. "
                "`capt run` brings it up to date."
            )


def _agreed(workspace: Workspace) -> Provenance:
    return Provenance({}, list_of(entry.name for entry in workspace.entries(workspace.selection)))


def _has_learned(workspace: Workspace) -> bool:
    return bool(learned_in_dataset(workspace, workspace.captioners(), workspace.entries(workspace.selection)))


class Decode(Stage):
    """Caption a split by beam search."""

    output = _CaptionsFile("captions", CAPTIONS, "decoded captions", by_selection=True)
    kind = "inference"
    memory_setting = "decode.batch_size"
    sharding = Sharding(_agreed, lambda workspace: workspace.settings.decode.batch_size)
    revisions = (Revision(2, "it tells which of these images the model was trained on", _has_learned),)
    flags = (*SEARCH, *SELECTION, *HARDWARE, *FILES, MODEL)

    def inputs(self, workspace: Workspace) -> list[Input]:
        artifacts = ["features", *["graphs"] * ("graphs" in workspace.decoding_needs())]
        return [Input("model"), *(Input(artifact, workspace.selection) for artifact in artifacts)]

    def params(self, workspace: Workspace) -> Provenance:
        """Captions of charts also tell where their labels came from."""
        settings = workspace.settings
        search = settings.flat("decode", "split", "ids", "batch_size")
        if "labels" not in workspace.decoding_needs():
            return Provenance(search)
        by_ocr, splits = settings.features.splits_by_ocr, {settings.decode.split}
        with suppress(InputError):
            by_ocr = workspace.features().splits_by_ocr
            splits = {entry.split for entry in workspace.entries(workspace.selection)}
        sources = " and ".join(sorted({"ocr" if split in by_ocr else "dataset" for split in splits}))
        return Provenance(search | {"features.labels": sources})

    def unrecorded(self, workspace: Workspace) -> list[object]:
        return [*workspace.settings.files.model, workspace.settings.decode.ids]

    def downloads(self, workspace: Workspace) -> list[Download]:
        return base_downloads(workspace)

    def ready(self, workspace: Workspace, progress: Progress) -> bool:
        return fetch_base(workspace, progress)

    def check_dataset(self, workspace: Workspace) -> None:
        listed(workspace, workspace.selection)


decode = Decode()
