"""The family "photographs": the model of Shi et al. With no graph and no tags it is Up-Down."""

from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt as Count

from ...core.models.configs import PhotoConfig
from ..settings.models import LstmSettings
from ..settings.section import setting
from .base import Family, Need

if TYPE_CHECKING:
    from ...core.models.captioner import Captioner


class PhotoSettings(LstmSettings):
    graph: bool = setting(True, "Read names and predicates from the relationship graph (eq. 6-7).")
    convolution: bool = setting(True, "Give each node its context (eq. 8-9). This needs the graph.")
    residual: bool = setting(False, "The convolution adds to each node, where the paper's replaces it.")
    tags: Literal["none", "I", "II"] = setting("I", 'The multi-task block: "none", "I" or "II" (eq. 14-18).')
    bottom_width: Count = setting(512, "The bottom LSTM.")


class Photographs(Family):
    Settings = PhotoSettings
    Config = PhotoConfig

    def build(self, config: PhotoConfig) -> "Captioner":
        from ...core.models.photographs.model import PhotoCaptioner

        return PhotoCaptioner(config)

    def needs(self, model: PhotoSettings | PhotoConfig) -> set[Need]:
        needs: set[Need] = {"graphs"} if model.graph else set()
        return needs if model.tags == "none" else needs | {"tags"}

    def idle(self, settings: PhotoSettings) -> dict[str, str]:
        if not settings.graph:
            return dict.fromkeys(["convolution", "residual"], "the model reads no graph")
        return {} if settings.convolution else {"residual": "the model has no convolution"}
