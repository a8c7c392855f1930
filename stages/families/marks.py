"""The family "marks": the model of Chen et al. on the marks that the chart reader finds."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

from pydantic import model_validator

from ...artifacts.features import Features
from ...core.errors import InputError, counted, listing
from ...core.models.configs import MarkConfig
from ...core.reading.regions import kind_of
from ...core.text.copying import CopyTokenizer
from ...core.training.sizing import LIMIT
from ...core.vision.regions import Regions
from ..extract_features.chart_marks import MARKS
from ..settings import Settings as RunSettings
from .base import ImageInputs, TrainingData
from .charts import AttendingSettings, ChartFamily

if TYPE_CHECKING:
    from ...core.models.captioner import Captioner, Images

_RAREST_KIND = 0.005
"""A smaller share of the training charts may be the reader's slips, and teaches too little."""
_SURE = 0.5


class MarkSettings(AttendingSettings):
    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "labels" not in self.attention:
            raise ValueError(
                'the family marks copies labels by attending to them, so attention needs "labels"'
            )
        return self


class Marks(ChartFamily):
    Settings = MarkSettings
    Config = MarkConfig
    Tokenizer = CopyTokenizer

    def build(self, config: MarkConfig) -> "Captioner":
        from ...core.models.charts.marks import MarkModel

        return MarkModel(config)

    def check(self, settings: RunSettings) -> None:
        if settings.model.model_dump().get("blind"):
            raise InputError("The family marks has no blind control. Use `-c figcap-grid` for that.")
        if not settings.files.features:
            _check_source(settings.features.encoder, "features.encoder gives")

    def learn_tokenizer(self, data: TrainingData) -> CopyTokenizer:
        """A label that was not read must not become a word, which the model could write of any chart."""
        _check_source(data.features.source.get("features.encoder"), f"{data.features.path} holds")
        captions, unread = [], []
        for entry in data.entries:
            read, known = data.features[entry.name].classes, (entry.chart or entry).labels
            captions += [(caption, [*read, *known]) for caption in entry.captions if known or all(read)]
            unread += [] if all(read) else [entry.file]
        if len(unread) > len(data.entries) / 2:
            raise InputError(
                f"In {len(unread):,} of the {len(data.entries):,} training pictures, no single chart with "
                "labelled marks could be read. See what `capt caption --charts-only` says of them, or train "
                "with `-c finetune`."
            )
        if unread:
            data.progress.warn(
                f"Marks or labels could not be read in {counted(len(unread), 'training picture')}, which "
                f"will teach the model little: {listing(unread)}."
            )
        return CopyTokenizer.learn(captions, data.min_count, LIMIT)

    def configure(self, data: TrainingData, tokenizer: Any) -> Any:
        kinds = Counter(kind_of(data.features[entry.name]) for entry in data.entries)
        known = sorted(kind for kind in kinds if kind and kinds[kind] >= _RAREST_KIND * len(data.entries))
        return replace(super().configure(data, tokenizer), kinds=known)

    def collate(self, config: MarkConfig, tokenizer: Any, images: Sequence[ImageInputs]) -> "Images":
        from ...core.models.charts.marks import MarkBatch

        return MarkBatch.of([image.regions for image in images])

    def has_chart(self, regions: Regions) -> bool:
        return kind_of(regions) is not None

    def labels_read(self, regions: Regions) -> list[str]:
        return list(filter(None, regions.classes))

    def shortfall(self, config: MarkConfig, tokenizer: Any, regions: Regions) -> str | None:
        if (kind := kind_of(regions)) is None:
            return "no single chart could be measured"
        if kind not in config.kinds:
            return f"the model was trained on no {kind}"
        if not all(regions.classes):
            return "some marks have no label that could be read"
        if len(set(regions.classes)) < len(regions.classes):
            return "several marks have the same label"
        return "the reader is unsure of some marks or labels" if regions.confidences.min() < _SURE else None

    def warnings(
        self, config: MarkConfig, tokenizer: Any, features: Features, ids: Sequence[str]
    ) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for id in ids:
            if reason := self.shortfall(config, tokenizer, features[id]):
                by_reason.setdefault(reason, []).append(id)
        return [
            f"In {counted(len(own), 'chart')}, {reason}: {listing(own)}." for reason, own in by_reason.items()
        ]

    def recipe(self, config: MarkConfig, source: Mapping[str, Any]) -> str:
        return "charts"


def _check_source(encoder: object, origin: str) -> None:
    if encoder != MARKS:
        raise InputError(
            f"The family marks reads a chart's marks, and {origin} other regions. Set features.encoder = "
            f'"{MARKS}" and features.boxes = "encoder", or use `-c figcap-grid` to read a grid.'
        )
