"""`capt fetch`: downloads, ahead of a job that has no network."""

from enum import StrEnum
from typing import Annotated

import typer

from ..stages.fetch import fetch_spice, fetch_stanza
from .options import MODEL_DIR, Call, with_settings
from .scoring import CORENLP_DIR, TIME_LIMIT
from .terminal import PROGRESS, result


class Download(StrEnum):
    spice = "spice"
    stanza = "stanza"


@with_settings(CORENLP_DIR, TIME_LIMIT, MODEL_DIR)
def fetch(
    call: Call,
    what: Annotated[
        list[Download], typer.Argument(help="spice: CoreNLP, 390 MB. stanza: the English parser's models.")
    ],
) -> None:
    """Download what SPICE or the parser needs, and print its folder."""
    settings = call.workspace().settings
    for download in dict.fromkeys(what):
        if download is Download.spice:
            result(fetch_spice(settings.score, progress=PROGRESS))
        else:
            result(fetch_stanza(settings.triples, progress=PROGRESS))
