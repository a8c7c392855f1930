"""Which features hold a contrastive model's embedding of the picture, by which triples are retrieved."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...core.errors import InputError
from ...core.pretrained.names import CONTRASTIVE_PREFIX
from ..workspace import Workspace

RETRIEVAL_NEEDS = (
    f'graphs.choice = "retrieved" needs features.encoder = "{CONTRASTIVE_PREFIX}NAME", '
    "features.whole_image = true, features.pool = 1 and triples.lexicon_only = false. "
    "Set those, or another graphs.choice."
)


def contrastive_model(workspace: Workspace) -> str | None:
    """The name or folder of the model that embeds the run's pictures, if the detector can use one."""
    source: Mapping[str, Any] = workspace.settings.flat("features")
    if workspace.given("features"):
        with suppress(InputError):
            source = workspace.features().source
    encoder: str = source.get("features.encoder", "")
    embeds = source.get("features.whole_image") and source["features.pool"] == 1
    usable = embeds and not (source.get("features.imports") or workspace.settings.triples.lexicon_only)
    return (
        encoder.removeprefix(CONTRASTIVE_PREFIX)
        if usable and encoder.startswith(CONTRASTIVE_PREFIX)
        else None
    )
