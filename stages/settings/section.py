"""What every section of the settings is made of."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from ...core.pretrained.names import model_location

Share = Annotated[float, Field(ge=0, le=1)]
Chance = Annotated[float, Field(ge=0, lt=1)]
Pixels = Annotated[int, Field(ge=32, le=4096)]
Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
ModelLocation = Annotated[Path, AfterValidator(model_location)]
Prompt = Annotated[str, Field(min_length=1, max_length=2000)]


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value] if value else []


ONE_OR_MORE = BeforeValidator(_as_list)
"""One value may stand for a list of it."""

Locations = Annotated[list[Location], ONE_OR_MORE]


def _names(value: object) -> object:
    if not isinstance(value, str):
        return value
    return [name for name in value.lower().replace(",", " ").split() if name != "none"]


TYPED_NAMES = BeforeValidator(_names)
"""On a command line, a list of names is `bleu,CIDEr`, and an empty one is `none`."""


def setting(default: Any, meaning: str) -> Any:
    return Field(default, description=meaning)


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)
