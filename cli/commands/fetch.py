"""`capt fetch`: downloads, ahead of a job that has no network."""

from enum import StrEnum
from typing import Annotated

import typer

from ...core.errors import listing
from ...stages import fetch as fetching
from ...stages.settings.flags import IMPORTS, INIT_FROM, MODEL, MODEL_DIR
from ..options import Call, with_settings
from ..terminal import PROGRESS, result, tell
from .scoring import CORENLP_DIR, TIME_LIMIT


class Part(StrEnum):
    spice = "spice"
    stanza = "stanza"


@with_settings(CORENLP_DIR, TIME_LIMIT, MODEL_DIR, MODEL, INIT_FROM, IMPORTS[0])
def fetch(
    call: Call,
    what: Annotated[
        list[Part] | None,
        typer.Argument(help="Only this. spice: CoreNLP, 390 MB. stanza: the English parser's models."),
    ] = None,
) -> None:
    """Download all that a pipeline needs, after which it runs offline. Print the folders that hold it."""
    workspace = call.workspace()
    settings = workspace.settings
    for part in dict.fromkeys(what or []):
        # Asked for by name, it is fetched even if it seems to be here, which mends a damaged file.
        download = fetching.spice(settings.score) if part is Part.spice else fetching.stanza(settings.triples)
        result(download.get(PROGRESS))
    if not what:
        for folder in fetching.fetch(workspace, progress=PROGRESS):
            result(folder)
        names = ", ".join(download.name for download in fetching.needed(workspace))
        who = listing(settings.files.model) or workspace.recipe.source
        tell(f"{who} can run offline with {names or 'no download'}.")
