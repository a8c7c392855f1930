"""Every setting, with its default, its limits and what it does."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, SerializeAsAny, model_validator
from pydantic import NonNegativeInt as Natural
from pydantic import PositiveInt as Count

from .data import DataSettings, FeatureSettings
from .models import (
    DecodeSettings,
    FileSettings,
    GraphSettings,
    MilSettings,
    ModelSettings,
    ScstSettings,
    TrainingSettings,
    TripleSettings,
    XeSettings,
)
from .report import ReportSettings
from .scoring import ScoreSettings
from .section import Section, Share, setting
from .slurm import SlurmSettings
from .synthesize import SynthesizeSettings
from .tracking import TrackingSettings

__all__ = [
    "DataSettings",
    "DecodeSettings",
    "FeatureSettings",
    "FileSettings",
    "GraphSettings",
    "MilSettings",
    "ModelSettings",
    "ReportSettings",
    "ScoreSettings",
    "ScstSettings",
    "Section",
    "Settings",
    "SlurmSettings",
    "SynthesizeSettings",
    "TrainingSettings",
    "TripleSettings",
    "XeSettings",
    "setting",
]


class Settings(Section):
    model_config = ConfigDict(extra="allow")  # for the sections that stages declare

    name: Annotated[str, Field(pattern=r"^[^/.][^/]*$")] | None = setting(
        None, "The run directory is runs/<name>. Unset: this file's name."
    )
    seed: Natural = setting(0, "Decides the first weights, shuffling, dropout and sampling.")
    device: str = setting("auto", '"cpu", "cuda", "cuda:1", "mps", or "auto" for the best one present.')
    precision: Literal["auto", "float32", "bfloat16"] = setting(
        "auto", '"float32", "bfloat16", or "auto" for bfloat16 where the hardware has it natively.'
    )
    static_shapes: bool | Literal["auto"] = setting(
        "auto", 'Pad a captioner\'s batches to a few sizes: true, false, or "auto" for all but a CPU.'
    )
    compile: bool = setting(
        False, "Run a captioner's steps through torch.compile, and on a GPU as CUDA graphs."
    )
    device_cache: Share = setting(0.4, "The share of a GPU's free memory that may keep training features.")
    workers: Count = setting(4, "Threads that decode images and read features ahead of the networks.")

    data: DataSettings = Field(default_factory=DataSettings)
    synthesize: SynthesizeSettings = Field(default_factory=SynthesizeSettings)
    features: FeatureSettings = Field(default_factory=FeatureSettings)
    triples: TripleSettings = Field(default_factory=TripleSettings)
    mil: MilSettings = Field(default_factory=MilSettings)
    graphs: GraphSettings = Field(default_factory=GraphSettings)
    model: SerializeAsAny[ModelSettings] = Field(default_factory=ModelSettings)
    """`resolve` makes this an instance of its family's `Settings`."""
    xe: XeSettings = Field(default_factory=XeSettings)
    scst: ScstSettings = Field(default_factory=ScstSettings)
    tracking: TrackingSettings = Field(default_factory=TrackingSettings)
    decode: DecodeSettings = Field(default_factory=DecodeSettings)
    score: ScoreSettings = Field(default_factory=ScoreSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    files: FileSettings = Field(default_factory=FileSettings)
    slurm: SlurmSettings = Field(default_factory=SlurmSettings)

    @model_validator(mode="after")
    def _compiles_static_shapes(self) -> Self:
        if self.compile and self.static_shapes is False:
            raise ValueError("compile = true needs static shapes, so leave static_shapes unset")
        return self

    def flat(self, section: str, *without: str) -> dict[str, Any]:
        """One section as JSON values under dotted keys, the form in which artifacts record settings."""
        values = getattr(self, section).model_dump(mode="json", exclude=set(without))
        return {f"{section}.{key}": value for key, value in values.items()}

    def paths(self) -> dict[str, list[Path]]:
        """The files and folders that are named, under their dotted keys."""
        sections = {name: section for name, section in self if isinstance(section, Section)}
        values = {f"{name}.{key}": value for name, section in sections.items() for key, value in section}
        listed = {key: value if isinstance(value, list) else [value] for key, value in values.items()}
        return {key: value for key, value in listed.items() if value and isinstance(value[0], Path)}
