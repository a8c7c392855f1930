"""`score`: a run's captions → `scores.json`."""

from contextlib import suppress
from pathlib import Path

from ...artifacts.caption_formats.results import read_results
from ...artifacts.captions import read_captions_record, read_learned
from ...artifacts.scores import PER_IMAGE, SCORES, read_scores
from ...artifacts.storage.files import check_sizes
from ...artifacts.storage.record import Format, Provenance, Record, digest_of
from ...core.download import Download
from ...core.errors import InputError
from ...core.metrics.language import ScoringTokenizer
from ...core.metrics.metric import METRICS, load_metrics, needs_images, needs_references, preflight
from ..engine.digests import file_digests, image_digests
from ..engine.stage import Artifact, Input, Revision, Stage
from ..workspace import Workspace
from .models import check_has_pictures, downloads_of, folder_digests


class _Scores(Artifact):
    def record(self, workspace: Workspace) -> Record:
        return read_scores(workspace.path(self.name))[1]

    def companions(self, workspace: Workspace) -> list[tuple[Path, Format]]:
        per_image = workspace.settings.score.per_image
        return [(per_image, PER_IMAGE)] if per_image else []


def _is_tokenised_otherwise(workspace: Workspace) -> bool:
    references = [caption for entry in workspace.entries(workspace.selection) for caption in entry.captions]
    composes = ScoringTokenizer.suited_to(references, workspace.settings.score.characters).composes
    return composes and not all(map(str.isascii, references))


def _pictures_digest(workspace: Workspace, metrics: list[str]) -> str | None:
    """Of the images that are scored. None if any is missing."""
    with suppress(InputError):
        captioned = {str(result.id) for result in read_results(workspace.path("captions"))}
        entries = [e for e in workspace.entries(workspace.selection) if e.name in captioned]
        entries = [e for e in entries if e.captions or not needs_references(metrics)]
        digests = image_digests(workspace, workspace.dataset().root, entries)
        return digest_of({e.name: digests[e.file] for e in entries}) if all(digests.values()) else None
    return None


class Score(Stage):
    """Score a run's captions, or any system's."""

    output = _Scores("scores", SCORES, by_selection=True)
    revisions = (Revision(2, "text that is not English is tokenised by its script", _is_tokenised_otherwise),)

    def inputs(self, workspace: Workspace) -> list[Input]:
        # The training captions tell which of the decoded ones are copies.
        references = (Input("dataset", split) for split in sorted({workspace.selection, "train"}))
        return [Input("captions"), *references, Input("charts", workspace.selection)]

    def params(self, workspace: Workspace) -> Provenance:
        """Scores also tell how their captions were decoded."""
        settings, decoding, captions = workspace.settings.score, {}, workspace.path("captions")
        with suppress(InputError):
            decoding = read_captions_record(captions).settings
        check_sizes(settings.files.values())
        files = file_digests(workspace, settings.files)
        if files and (encoding := workspace.settings.data.encoding):
            decoding = decoding | {"data.encoding": encoding}
        if learned := read_learned(captions):
            files["the images that were trained on"] = digest_of(learned)
        if needs_images(metrics := self._metrics(workspace)):
            files["the pictures"] = _pictures_digest(workspace, metrics)
        for name in [name for name in metrics if name not in METRICS.builtins]:  # capt's own have revisions.
            files[f"the version of {name}"] = METRICS.load(name).version
        shaping = settings.shaping | settings.models(metrics) | {"score.metrics": metrics}
        return Provenance(decoding | shaping, files | folder_digests(workspace, metrics))

    def _metrics(self, workspace: Workspace) -> list[str]:
        """The run's scores of these captions gain what is asked for, and lose no installed metric."""
        asked: list[str] = [*workspace.settings.score.metrics]
        with suppress(InputError):
            record = self.output.record(workspace)
            if not workspace.outputs and record.inputs.get("captions") == Input("captions").digest(workspace):
                kept = [name for name in record.settings["score.metrics"] if name in METRICS.names()]
                return list(dict.fromkeys([*kept, *asked]))
        return asked

    def skipped(self, workspace: Workspace) -> bool:
        """Images without references, such as a test server's, are scored only by metrics that read none."""
        if not needs_references(workspace.settings.score.metrics):
            return False
        with suppress(InputError):
            return not any(entry.captions for entry in workspace.entries(workspace.selection))
        return False

    def downloads(self, workspace: Workspace) -> list[Download]:
        return downloads_of(workspace, workspace.settings.score.metrics)

    def preflight(self, workspace: Workspace) -> None:
        settings = workspace.settings.score
        preflight(load_metrics(settings.metrics, settings.metric_options("cpu")), settings.engine)

    def check_dataset(self, workspace: Workspace) -> None:
        if needs_images(workspace.settings.score.metrics):
            check_has_pictures(workspace, workspace.entries(workspace.selection), "metric")


score = Score()
