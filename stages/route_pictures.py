"""`caption` with no model named: figures go to the reader, and other pictures to the default model."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..artifacts.caption_rows import ChartRow, Row
from ..artifacts.storage.record import Provenance
from ..core.errors import InputError, first_line, listing
from ..core.pretrained.files import folder_of, is_here
from ..core.progress import QUIET, Progress
from ..core.vision.hub import NotLoaded
from .caption_io.caption_job import CaptionJob
from .caption_io.chart_rows import no_chart
from .caption_io.fitting import fitted
from .families.pretrained import DEFAULT_MODEL
from .read_charts import ChartCaptioner, Name
from .trained.in_place import workspace_of

if TYPE_CHECKING:
    from .caption import CaptionModel, Decoding

_SEARCHING, _SAMPLING = {"decode.beam", "decode.length_penalty"}, {"seed"}
_WRITING = {"decode.prompt", "decode.max_length", "decode.no_repeat"}
_RUNNING = {"device", "precision", "workers", "features.batch_size"}
_MOST_HELD = 8
"""So many figures wait behind a photograph whose batch is not full. A stop would lose their rows."""


class PictureCaptioner:
    """A caption for any picture, with no training. Until the first photograph it needs no download."""

    def __init__(
        self,
        max_chars: int | None = None,
        *,
        overrides: Mapping[str, Any] | None = None,
        decoding: "Decoding | None" = None,
        progress: Progress = QUIET,
    ) -> None:
        """`overrides` and `decoding` are the model's. They are checked now, though it is loaded later."""
        self._overrides, self._decoding = dict(overrides or {}), decoding
        self._max_chars, self._progress = max_chars, progress
        self._workspace = workspace_of([DEFAULT_MODEL], self._overrides)
        self._settings = settings = self._workspace.settings
        self._reader = ChartCaptioner(max_chars, settings.workers if "workers" in self._overrides else None)
        self._shaping = _WRITING | (_SAMPLING if decoding and decoding.samples else _SEARCHING)
        _check_heeded(self._overrides.keys() - self._shaping - _RUNNING)
        if settings.device not in ("auto", "cpu"):  # Only torch can say whether there is such a one.
            from ..core.hardware import choose_hardware

            choose_hardware(settings.device, settings.precision)

    def caption(self, images: Name | Iterable[Name]) -> Iterator[ChartRow]:
        """A row for each file, and for each image in each folder, in order and as they are done."""
        for group in _groups(self._reader.figures(images), self._settings.features.batch_size):
            described = self._described([each for each in group if isinstance(each, str)])
            for each in group:
                yield ChartRow(**vars(next(described))) if isinstance(each, str) else each

    def job(self) -> CaptionJob:
        """It goes on from the reader's own rows, and looks again where that found no chart."""
        reader, (model,) = self._reader.provenance(), self._workspace.captioners()
        values = self._settings.flat("decode") | {"seed": self._settings.seed}
        settings: dict[str, Any] = {"the model for photographs": DEFAULT_MODEL}
        settings |= {key: values[key] for key in sorted(self._shaping)}
        if self._decoding:
            plain = asdict(type(self._decoding)())
            given = {key: value for key, value in asdict(self._decoding).items() if value != plain[key]}
            settings |= {f"--{key.replace('_', '-')}": value for key, value in given.items()}
        both: dict[str, str | None] = {"model": f"{reader.inputs['model']}+{model.record.digest}"}
        return CaptionJob(Provenance(reader.settings | settings, both), reader, no_chart(""))

    def _described(self, names: list[str]) -> Iterator[Row]:
        if isinstance(model := self._model, str):
            yield from (Row(name, "error", reason=model) for name in names)
            return
        for row in model.caption(names, self._decoding):
            yield fitted(row, self._max_chars) if self._max_chars else row

    @cached_property
    def _model(self) -> "CaptionModel | str":
        """Or else why there is none, which is kept so that a download is tried only once."""
        try:
            _download(self._progress)
            from .caption import CaptionModel

            return CaptionModel.open(DEFAULT_MODEL, overrides=self._overrides, progress=self._progress)
        except NotLoaded as error:
            if is_here(DEFAULT_MODEL):
                return f"the model for photographs could not be loaded: {str(error).rstrip('.')}"
            if error.__cause__:
                self._progress.warn(
                    f"{DEFAULT_MODEL} could not be downloaded: {first_line(error.__cause__)}."
                )
            return (
                f"photographs need {DEFAULT_MODEL}, so run `capt fetch -c finetune` where there is a network"
            )


def _check_heeded(idle: set[str]) -> None:
    if idle & _SAMPLING:
        raise InputError("--seed would have no effect, since search draws nothing. Give --samples too.")
    if searching := sorted(idle & _SEARCHING):
        raise InputError(f"{listing(searching)} would have no effect, since --samples does not search.")
    if idle:
        raise InputError(f"{listing(sorted(idle))} would have no effect on these captions. Leave it out.")


def _download(progress: Progress) -> None:
    """Ahead of the wait for torch, so that with no network the rows come at once."""
    from huggingface_hub import constants

    if not is_here(DEFAULT_MODEL) and not constants.HF_HUB_OFFLINE:
        progress.note(
            f"Downloading {DEFAULT_MODEL} (about 0.5 GB) to {constants.HF_HUB_CACHE}, once, to describe "
            "photographs. --charts-only does without it."
        )
        _check_answers(constants.HF_HUB_ETAG_TIMEOUT)
    folder_of(DEFAULT_MODEL)


def _check_answers(seconds: float) -> None:
    """A download's first request has no time limit, and a cluster's firewall may drop it without a word."""
    from huggingface_hub import model_info

    asked = time.monotonic()
    try:
        model_info(DEFAULT_MODEL, timeout=seconds)
    except Exception as error:  # A prompt failure is for the download to explain.
        if time.monotonic() - asked >= seconds:
            raise NotLoaded("The Hugging Face Hub does not answer.") from error


def _groups(found: Iterable[ChartRow | str], batch_size: int) -> Iterator[list[ChartRow | str]]:
    """Runs with at most a batch of photographs' names. A row that follows no photograph waits for nothing."""
    group: list[ChartRow | str] = []
    names = 0
    for each in found:
        group.append(each)
        names += isinstance(each, str)
        if names in (0, batch_size) or len(group) - names == _MOST_HELD:
            yield group
            group, names = [], 0
    yield group
