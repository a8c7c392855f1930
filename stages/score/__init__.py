"""`score`: a run's captions → `scores.json`."""

from contextlib import suppress
from pathlib import Path

from ...artifacts.captions import read_captions_record, read_learned
from ...artifacts.scores import PER_IMAGE, SCORES, read_scores
from ...artifacts.storage.files import check_sizes
from ...artifacts.storage.record import Format, Provenance, Record, digest_of
from ...core.errors import InputError
from ...core.metrics.language import ScoringTokenizer
from ...core.metrics.scorer import check_can_run
from .. import fetch
from ..engine.digests import file_digests
from ..engine.stage import Artifact, Input, Revision, Stage
from ..workspace import Workspace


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
        return Provenance(decoding | settings.shaping | {"score.metrics": self._metrics(workspace)}, files)

    def _metrics(self, workspace: Workspace) -> list[str]:
        """The run's scores of these captions gain a metric that is asked for, and lose none."""
        asked: list[str] = [*workspace.settings.score.metrics]
        with suppress(InputError):
            record = self.output.record(workspace)
            if not workspace.outputs and record.inputs.get("captions") == Input("captions").digest(workspace):
                return list(dict.fromkeys([*record.settings["score.metrics"], *asked]))
        return asked

    def skipped(self, workspace: Workspace) -> bool:
        """Images without references, such as a test server's, are captioned and not scored."""
        with suppress(InputError):
            return not any(entry.captions for entry in workspace.entries(workspace.selection))
        return False

    def downloads(self, workspace: Workspace) -> list[fetch.Download]:
        settings = workspace.settings.score
        return [fetch.spice(settings)] if "spice" in settings.metrics else []

    def preflight(self, workspace: Workspace) -> None:
        settings = workspace.settings.score
        check_can_run(settings.metrics, settings.engine, settings.corenlp_dir)


score = Score()
