"""How a family of models is declared. A declaration imports torch only inside its methods."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, cast

from ...artifacts.dataset import Entry
from ...artifacts.features import Features
from ...artifacts.graphs import Graphs
from ...core.charts.chart import Chart
from ...core.errors import InputError
from ...core.models.detector.graph import Graph
from ...core.progress import QUIET, Progress
from ...core.text import tokenizer as tokenizers
from ...core.text.copying import CopyTokenizer
from ...core.training.sizing import LIMIT, min_count_for
from ...core.vision.regions import Regions
from ..settings import ModelSettings
from ..settings import Settings as RunSettings

if TYPE_CHECKING:
    from ...core.models.captioner import Captioner, Images

Need = Literal["graphs", "tags", "labels", "charts"]
"""What a model may read besides features: relationship graphs, the tags of the training captions' words,
the labels that are printed on a chart, and a chart's source data."""


@dataclass(frozen=True)
class TrainingData:
    settings: Any
    """An instance of the family's `Settings`."""
    entries: Sequence[Entry]
    features: Features
    graphs: Graphs | None
    progress: Progress = QUIET

    @property
    def captions(self) -> list[str]:
        return [caption for entry in self.entries for caption in entry.captions]

    @property
    def min_count(self) -> int:
        count: int | Literal["auto"] = self.settings.min_count
        return min_count_for(len(self.captions)) if count == "auto" else count


class ImageInputs(NamedTuple):
    """What is known of one image. The graph and the chart are there if the model needs them."""

    regions: Regions
    graph: Graph | None = None
    chart: Chart | None = None


def of_image(tokenizer: tokenizers.Tokenizer, regions: Regions) -> tokenizers.Tokenizer:
    """One that copies has to know the image's labels. Any other is the same for every image."""
    return tokenizer.of_chart(regions.classes) if isinstance(tokenizer, CopyTokenizer) else tokenizer


def of_images(
    tokenizer: tokenizers.Tokenizer, features: Features, entries: Sequence[Entry]
) -> list[tokenizers.Tokenizer]:
    if not isinstance(tokenizer, CopyTokenizer):  # Then no features need be read.
        return [tokenizer] * len(entries)
    return [of_image(tokenizer, features[entry.name]) for entry in entries]


class Family(ABC):
    """A subclass must give `Config` and `build`. The defaults suit a model that writes words from regions."""

    Settings: ClassVar[type[ModelSettings]] = ModelSettings
    """Its keys under [model]."""
    Config: ClassVar[type[Any]]
    """A dataclass of all that `build` needs. Checkpoints store its fields as JSON."""
    Tokenizer: ClassVar[type[tokenizers.Tokenizer]] = tokenizers.WordTokenizer
    tunable: ClassVar[Collection[str]] = ("dropout", "max_length")
    """The settings in `Config` that fine-tuning may change. A given model decides the others."""

    def __init__(self, name: str) -> None:
        self.name = name

    @abstractmethod
    def build(self, config: Any) -> "Captioner":
        """The network, with its first weights."""

    def needs(self, model: Any) -> set[Need]:
        """From its `Settings`, or from a trained model's `Config`. Stages that it has no need of are off."""
        return set()

    def idle(self, settings: Any) -> dict[str, str]:
        """Those of its keys that the others leave without effect, each with the reason."""
        return {}

    def check(self, settings: RunSettings) -> None:  # noqa: B027
        """Before a run's first stage: refuses settings that it could not be trained with."""

    def learn_tokenizer(self, data: TrainingData) -> tokenizers.Tokenizer:
        """An instance of its `Tokenizer`. Training then sets the `max_length`."""
        return tokenizers.WordTokenizer.learn(data.captions, data.min_count, LIMIT)

    def configure(self, data: TrainingData, tokenizer: tokenizers.Tokenizer) -> Any:
        """Each field of `Config` gets the setting of its name, or the size of that name below."""
        known = data.settings.model_dump(include=set(self.Settings.model_fields)) | {
            "feature_width": data.features[data.entries[0].name].features.shape[1],
            "words": tokenizer.size,
            "max_length": tokenizer.max_length,
            "names": len(data.graphs.names) if data.graphs else 0,
            "predicates": len(data.graphs.predicates) if data.graphs else 0,
        }
        return self.Config(
            **{each.name: known[each.name] for each in fields(self.Config) if each.name in known}
        )

    def adapt(self, spec: "ModelSpec", settings: RunSettings) -> "ModelSpec":
        """A trained model, as these settings would have it used."""
        if settings.decode.prompt:
            raise InputError(f"A model of the family {self.name} takes no prompt. Leave out --prompt.")
        return spec

    def collate(self, config: Any, tokenizer: Any, images: Sequence[ImageInputs]) -> "Images":
        """The batch that the network's `encode` takes."""
        from ...core.models.photographs.graph_encoder import PhotoBatch

        graphs = [image.graph for image in images if image.graph and "graphs" in self.needs(config)]
        return PhotoBatch.of([image.regions for image in images], graphs or None)

    def warnings(self, config: Any, tokenizer: Any, features: Features, ids: Sequence[str]) -> list[str]:
        """What `decode` should say before it captions these images."""
        return []

    def notes(self, config: Any) -> list[str]:
        """What `decode` and the report should tell a reader of its scores."""
        return []

    def recipe(self, config: Any, source: Mapping[str, Any]) -> str:
        """The built-in recipe for using a model on new data, from how its features were made."""
        return (
            "grid" if source["features.boxes"] == "grid" and "graphs" not in self.needs(config) else "photos"
        )


@dataclass(frozen=True)
class ModelSpec:
    """All of a model but its weights."""

    family: Family
    config: Any
    tokenizer: tokenizers.Tokenizer

    @property
    def needs(self) -> set[Need]:
        return self.family.needs(self.config)

    def build(self) -> "Captioner":
        return self.family.build(self.config)

    def adapted(self, settings: RunSettings) -> "ModelSpec":
        spec, longest = self.family.adapt(self, settings), settings.decode.max_length
        return (
            replace(spec, tokenizer=replace(cast(Any, spec.tokenizer), max_length=longest))
            if longest
            else spec
        )

    def collate(self, images: Sequence[ImageInputs]) -> "Images":
        return self.family.collate(self.config, self.tokenizer, images)

    def settings(self) -> dict[str, Any]:
        """Those that decide which weights there are, under dotted keys."""
        keys = self.family.Settings.model_fields.keys() - self.family.tunable
        values = {"family": self.family.name} | asdict(self.config)
        return {f"model.{name}": value for name, value in values.items() if name in keys}
