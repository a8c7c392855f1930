"""A command for each stage: its flags, and one call."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..artifacts.storage.files import read_users_text, split_lines, write_text
from ..artifacts.storage.guard import check_output
from ..artifacts.triples import TRIPLE_LINES
from ..core.errors import InputError
from ..core.shard import Shard
from ..stages.engine.context import Outcome
from ..stages.engine.running import run_stage
from .options import (
    ENCODING,
    FILES,
    HARDWARE,
    MODEL,
    MODEL_DIR,
    SELECTION,
    Call,
    Flag,
    Force,
    Out,
    ShardOption,
    with_settings,
)
from .terminal import PROGRESS, result, tell
from .time_limit import MaxMinutes

INIT_FROM = Flag("--init-from", "files.init_from", "FILE")
TRAIN_ON = Flag("--train-on", "model.train_on", "SPLITS")
SEARCH = [
    Flag("--beam", "decode.beam", "K"),
    Flag("--no-repeat", "decode.no_repeat"),
    Flag("--length-penalty", "decode.length_penalty", "POWER"),
]


def report(outcome: Outcome) -> None:
    if not outcome.ran:
        reasons = "; ".join(outcome.summary)
        said = {
            "fresh": f"{outcome.path} is up to date",
            "unverified": f"{outcome.path} is up to date, but unverified: {reasons}",
            "unused": f"nothing to do, since {reasons}",
        }
        tell(f"{outcome.stage}: {said.get(outcome.state, f'{outcome.path} is {outcome.state}: {reasons}')}")
        return
    for line in outcome.summary:
        tell(f"{outcome.stage}: {line}")
    if outcome.whole:
        tell(f"{outcome.stage}: wrote {outcome.path}")


def run_and_report(name: str, call: Call, out: Path | None, force: bool, shard: Shard | None = None) -> None:
    report(run_stage(name, call.workspace(), out=out, force=force, shard=shard, progress=PROGRESS))


@with_settings(
    Flag("--parser", "triples.parser", "NAME"),
    MODEL_DIR,
    Flag("--lexicon", "triples.lexicon", "FILE"),
    ENCODING,
    TRAIN_ON,
    *HARDWARE,
    *FILES,
)
def parse_triples(
    call: Call,
    text: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Parse these captions, one a line, into JSON Lines.")
    ] = None,
    out: Out = None,
    force: Force = False,
    shard: ShardOption = None,
    _: MaxMinutes = None,
) -> None:
    """Parse captions into triples and word tags."""
    if text is None:
        run_and_report("parse-triples", call, out, force, shard)
        return
    if force:
        raise InputError("--text is parsed afresh each time, so --force would have no effect. Leave it out.")
    if shard:
        raise InputError(
            "--shard divides a dataset's captions, and not --text. Divide that file with `split`."
        )
    from ..stages.parse_triples.work import parse_captions

    check_output(out, TRIPLE_LINES, text)
    workspace = call.workspace()
    captions = split_lines(read_users_text(text, workspace.settings.data.encoding))
    parses = parse_captions(captions, workspace, PROGRESS)
    lines = [json.dumps({"caption": c, "triples": p.triples}) for c, p in zip(captions, parses, strict=True)]
    if out:
        write_text(out, "".join(f"{line}\n" for line in lines), TRIPLE_LINES)
    elif lines:
        result("\n".join(lines))


@with_settings(
    Flag("--edges", "graphs.edges"), Flag("--threshold", "graphs.threshold", "SHARE"), *HARDWARE, *FILES
)
def build_graphs(
    call: Call, out: Out = None, force: Force = False, shard: ShardOption = None, _: MaxMinutes = None
) -> None:
    """Build each image's relationship graph."""
    run_and_report("build-graphs", call, out, force, shard)


@with_settings(*SEARCH, *SELECTION, *HARDWARE, *FILES, MODEL)
def decode(
    call: Call, out: Out = None, force: Force = False, shard: ShardOption = None, _: MaxMinutes = None
) -> None:
    """Caption a split by beam search."""
    run_and_report("decode", call, out, force, shard)
