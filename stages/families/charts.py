"""The family "charts": the model of Chen et al."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self, get_args

from pydantic import AfterValidator, model_validator
from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count

from ...artifacts.features import Features
from ...core.charts.chart import FIGCAP_TYPES
from ...core.errors import InputError, counted, listing
from ...core.models.configs import ENCODER_STRIDE, ChartAttention, ChartConfig
from ...core.text.tokenizer import LabelTokenizer
from ...core.training.sizing import LIMIT
from ...core.vision.regions import Regions
from ..settings import Settings as RunSettings
from ..settings.models import LstmSettings
from ..settings.section import TYPED_NAMES, setting
from .base import Family, ImageInputs, Need, TrainingData

if TYPE_CHECKING:
    from ...core.models.captioner import Captioner, Images

_IN_ONE_ORDER = AfterValidator(lambda names: [name for name in get_args(ChartAttention) if name in names])


class AttendingSettings(LstmSettings):
    """The keys that the two families for charts share."""

    attention: Annotated[list[ChartAttention], TYPED_NAMES, _IN_ONE_ORDER] = setting(
        ["features", "relations", "labels"],
        'Charts: any of "features" (Att_F), "relations" (Att_R) and "labels" (Att_L), or none.',
    )
    relation_width: Count = setting(256, "Charts: the relation vectors, and the MLP that makes them (eq. 2).")


class ChartSettings(AttendingSettings):
    cell_width: Natural = setting(
        0, "Charts: narrow each cell of the feature map to this. 0 leaves it whole."
    )
    encoder_width: Natural = setting(
        0, 'Charts: the channels of an encoder that learns from features.encoder = "pixels". 0 has none.'
    )
    relation_grid: Count = setting(7, "Charts: pool the map to this many cells a side before pairing them.")
    blind: bool = setting(
        False, "Charts: a control that is told the chart's type and never sees the picture."
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.blind and set(self.attention) - {"labels"}:
            raise ValueError('a blind model can attend only to "labels"')
        if self.blind and self.encoder_width:
            raise ValueError("a blind model has no encoder, so encoder_width must be 0")
        return self


class ChartFamily(Family):
    """Its rows of `capt caption` tell a chart's labels and claims."""

    def idle(self, settings: AttendingSettings) -> dict[str, str]:
        keys = [] if "relations" in settings.attention else ["relation_width", "relation_grid"]
        own = [key for key in keys if key in self.Settings.model_fields]
        return dict.fromkeys(own, "the model does not attend to relations")

    def has_chart(self, regions: Regions) -> bool:
        """False if the model is shown nothing, so that its caption would be invented."""
        return True

    @abstractmethod
    def labels_read(self, regions: Regions) -> list[str]: ...

    @abstractmethod
    def shortfall(self, config: Any, tokenizer: Any, regions: Regions) -> str | None:
        """Why this chart's caption cannot be whole or true, if that is known beforehand."""


class Charts(ChartFamily):
    Settings = ChartSettings
    Config = ChartConfig
    Tokenizer = LabelTokenizer

    def build(self, config: ChartConfig) -> "Captioner":
        from ...core.models.charts.model import ChartModel

        return ChartModel(config)

    def needs(self, model: ChartSettings | ChartConfig) -> set[Need]:
        return {"labels", "charts"} if model.blind else {"labels"}

    def check(self, settings: RunSettings) -> None:
        if not settings.files.features and settings.features.boxes == "encoder":
            raise InputError(
                'The family charts reads a grid, and features.boxes is "encoder". For a chart\'s marks, set '
                'model.family = "marks". For a grid, use `-c figcap-grid`.'
            )

    def learn_tokenizer(self, data: TrainingData) -> LabelTokenizer:
        # Labels that OCR read join only if a caption bears them out, or its slips would become words.
        labels = [
            label
            for entry in data.entries
            for label in entry.labels
            or [read for read in data.features[entry.name].labels if any(read in c for c in entry.captions)]
        ]
        return LabelTokenizer.learn_with_labels(data.captions, labels, data.min_count, LIMIT)

    def configure(self, data: TrainingData, tokenizer: Any) -> Any:
        source = data.features.source
        if source["features.boxes"] != "grid" or source["features.whole_image"]:
            raise InputError(
                f"The model for charts reads a grid, and {data.features.path} holds other regions. "
                'Extract them with features.boxes = "grid" and features.whole_image = false.'
            )
        if data.settings.encoder_width and not (
            source["features.encoder"] == "pixels"
            and source["features.grid"] * source["features.pool"] % ENCODER_STRIDE == 0
        ):
            raise InputError(
                f"model.encoder_width asks for an encoder of pixels, and {data.features.path} does not suit "
                'it. Extract them with features.encoder = "pixels", and with features.grid × features.pool a '
                f"multiple of {ENCODER_STRIDE}, as `-c figcap-pixels` does."
            )
        return super().configure(data, tokenizer)

    def collate(
        self, config: ChartConfig, tokenizer: LabelTokenizer, images: Sequence[ImageInputs]
    ) -> "Images":
        """Labels that the model does not know are left out."""
        types = [image.chart.type for image in images if image.chart]
        if others := sorted(set(types) - set(FIGCAP_TYPES)):
            raise InputError(
                f"The model for charts knows bars, pies and lines, and was also given {listing(others)}. "
                "Leave those charts out, or describe them with `capt caption` and no model."
            )
        from ...core.models.charts.model import ChartBatch

        cells = [image.regions for image in images]
        labels = [[id for id in map(tokenizer.label_id, own.labels) if id is not None] for own in cells]
        return ChartBatch.of(cells, labels, types or None)

    def labels_read(self, regions: Regions) -> list[str]:
        return list(regions.labels)

    def shortfall(self, config: ChartConfig, tokenizer: LabelTokenizer, regions: Regions) -> str | None:
        if not regions.labels:
            return "no label could be read, so any names in the caption are guesses"
        if unseen := tokenizer.unseen(regions.labels):
            return f"the model cannot write labels that training never saw: {listing(unseen)}"
        return None

    def warnings(
        self, config: ChartConfig, tokenizer: LabelTokenizer, features: Features, ids: Sequence[str]
    ) -> list[str]:
        labels = {id: features[id].labels for id in ids if "labels" in config.attention}
        said = []
        if bare := [id for id, own in labels.items() if not own]:
            said.append(
                f"No label is known or could be read for {counted(len(bare), 'chart')}, so any names in "
                f"their captions are guesses: {listing(bare)}."
            )
        if unseen := list(filter(None, map(tokenizer.unseen, labels.values()))):
            said.append(
                f"The model cannot write labels that training never saw, which leaves the captions of "
                f"{counted(len(unseen), 'chart')} incomplete: {listing(sorted(set().union(*unseen)))}."
            )
        return said

    def recipe(self, config: ChartConfig, source: Mapping[str, Any]) -> str:
        return "figcap-pixels" if config.encoder_width else "figcap-grid"
