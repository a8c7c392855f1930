"""Which model embedded a run's pictures, for retrieving triples."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ...core.errors import InputError, listing
from ...core.pretrained.names import CONTRASTIVE_PREFIX, encoder_model
from ..workspace import Workspace


def retrieves(workspace: Workspace) -> bool:
    return workspace.settings.graphs.choice == "retrieved"


def contrastive_model(workspace: Workspace) -> str:
    """Its name or folder, or an InputError with all that stands in the way of retrieval."""
    source: Mapping[str, Any] = workspace.settings.flat("features")
    mend = "Set that"
    if given := workspace.given("features"):
        with suppress(InputError):
            source, mend = workspace.features().source, f"Extract features so, in place of {given}"
    encoder: str = source.get("features.encoder", "")
    needs = {
        f'features.encoder = "{CONTRASTIVE_PREFIX}NAME"': encoder.startswith(CONTRASTIVE_PREFIX),
        "features.whole_image = true": source.get("features.whole_image"),
        "features.pool = 1": source.get("features.pool") == 1,
        "features that are not imported": not source.get("features.imports"),
        "triples.lexicon_only = false": not workspace.settings.triples.lexicon_only,
    }
    if lacking := [need for need, holds in needs.items() if not holds]:
        raise InputError(
            f'graphs.choice = "retrieved" needs {listing(lacking, 5)}. {mend}, or set another graphs.choice.'
        )
    return encoder_model(encoder)
