"""`caption` with no model named: figures go to the reader, and other pictures to the default model."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..artifacts.caption_rows import ChartRow, Row
from ..artifacts.storage.record import Provenance, digest_of
from ..core.errors import first_line
from ..core.light import WHOLE_INSTALL, lacking_package
from ..core.pretrained.files import WEIGHTS_KEY, is_here
from ..core.pretrained.names import DEFAULT_MODEL
from ..core.progress import QUIET, Progress
from ..core.vision.hub import NotLoaded
from .caption_io.caption_job import CaptionJob
from .caption_io.chart_rows import no_chart
from .caption_io.decoding import SAMPLING, SEARCHING, WRITING, Decoding, check_heeded
from .caption_io.fitting import fitted
from .fetch import pretrained
from .read_charts import ChartCaptioner, Name
from .trained.in_place import workspace_of

if TYPE_CHECKING:
    from .caption import CaptionModel

_MOST_HELD = 8
"""So many figures wait behind a photograph whose batch is not full. A stop would lose their rows."""


class PictureCaptioner:
    """A caption for any picture, with no training. Until the first photograph it needs no download."""

    def __init__(
        self,
        max_chars: int | None = None,
        *,
        overrides: Mapping[str, Any] | None = None,
        decoding: Decoding | None = None,
        progress: Progress = QUIET,
    ) -> None:
        """`overrides` and `decoding` are the model's. They are checked now, though it is loaded later."""
        self._overrides, self._decoding = dict(overrides or {}), decoding or Decoding()
        self._max_chars, self._progress = max_chars, progress
        self._workspace = workspace_of([DEFAULT_MODEL], self._overrides)
        self._settings = settings = self._workspace.settings
        self._reader = ChartCaptioner(max_chars, settings.workers if "workers" in self._overrides else None)
        self._shaping = WRITING | (SAMPLING if self._decoding.samples else SEARCHING)
        check_heeded(self._overrides, (), self._decoding)
        if settings.device not in ("auto", "cpu"):  # Only torch can say whether there is such a one.
            from ..core.hardware import choose_hardware

            choose_hardware(settings.device, settings.precision)

    def caption(self, images: Name | Iterable[Name]) -> Iterator[ChartRow]:
        """A row for each file, and for each image in each folder, in order and as they are done."""
        for group in _groups(self._reader.figures(images), self._settings.features.batch_size):
            described = self._described([each for each in group if isinstance(each, str)])
            for each in group:
                yield ChartRow(**vars(next(described))) if isinstance(each, str) else each

    def charts(self, images: Name | Iterable[Name]) -> Iterator[ChartRow]:
        """The same, but with no model: a photograph gets `no_chart`."""
        return (no_chart(each) if isinstance(each, str) else each for each in self._reader.figures(images))

    def job(self) -> CaptionJob:
        """It goes on from the reader's own rows, and looks again where that found no chart."""
        reader, (model,) = self._reader.provenance(), self._workspace.captioners()
        values = self._settings.flat("decode") | {"seed": self._settings.seed}
        settings: dict[str, Any] = {"the model for photographs": DEFAULT_MODEL}
        settings |= {key: values[key] for key in sorted(self._shaping)}
        settings |= self._decoding.given_flags
        both = {
            "model": f"{reader.inputs['model']}+{digest_of([model.card.shape, model.card.codec])}",
            "the weights for photographs": model.card.source[WEIGHTS_KEY],
        }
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
            pretrained(DEFAULT_MODEL).fetch(self._progress)  # With no network, this fails before torch loads.
            from .caption import CaptionModel

            return CaptionModel.open(DEFAULT_MODEL, overrides=self._overrides, progress=self._progress)
        except ModuleNotFoundError as error:
            if not lacking_package(error):
                raise
            return f"photographs need more than the light install, so run {WHOLE_INSTALL}"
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
