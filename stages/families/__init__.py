"""The families of captioning models, which `model.family` chooses from."""

from contextlib import suppress
from functools import cache

from ...core.errors import InputError
from ...core.plugins import Registry
from .base import Family

FAMILIES: Registry[type[Family]] = Registry(
    "capt.families",
    {
        "photographs": "capt.stages.families.photographs:Photographs",
        "charts": "capt.stages.families.charts:Charts",
        "marks": "capt.stages.families.marks:Marks",
        "transformer": "capt.stages.families.transformer:Transformer",
        "pretrained": "capt.stages.families.pretrained:Pretrained",
    },
)
DEFAULT_FAMILY = "photographs"


def load_family(name: str) -> Family:
    family = FAMILIES.load(name)
    if not (isinstance(family, type) and issubclass(family, Family)):
        raise InputError(f"The entry point {name} of {FAMILIES.group} must name a subclass of Family.")
    return family(name)


@cache
def installed_families() -> dict[str, Family]:
    """One that cannot be loaded is left out, so that it stops only the runs that choose it."""
    families = {}
    for name in FAMILIES.names():
        with suppress(InputError):
            families[name] = load_family(name)
    return families
