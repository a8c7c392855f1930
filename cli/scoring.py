"""The `score` and `compare` commands.

Whoever owns this file also owns `score_origin` in stages/origins.py, `_score_facets` in stages/catalog.py,
and the lines of `_PANELS` in cli/main.py that register `score`, `compare` and `fetch`.
"""

from pathlib import Path

from ..artifacts.scores import read_scores
from ..stages.stage import run_stage
from .options import FILES, SELECTION, Call, Force, Out, with_settings
from .terminal import PROGRESS, table


def show_scores(path: Path) -> None:
    """Also the end of `capt run`."""
    table(read_scores(path)[0].metrics.items())


@with_settings(*SELECTION, *FILES)
def score(call: Call, out: Out = None, force: Force = False) -> None:
    """Score captions."""
    show_scores(run_stage("score", call.workspace(), out=out, force=force, progress=PROGRESS).path)
