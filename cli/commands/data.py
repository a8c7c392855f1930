"""The two stage commands that take more than a stage's flags: what to draw, and a file to parse."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ...artifacts.storage.files import read_users_text, split_lines, write_text
from ...artifacts.storage.guard import check_output
from ...artifacts.triples import TRIPLE_LINES
from ...core.errors import InputError
from ...stages.parse_triples import parse_triples as parsing
from ...stages.synthesize import synthesize as drawing
from ..options import Call, Force, MaxMinutes, Out, ShardOption, option, with_settings
from ..stages import run_and_tell
from ..terminal import PROGRESS, result


@with_settings(*drawing.flags)
def synthesize(
    call: Call,
    kind: Annotated[
        str | None, typer.Argument(metavar="scenes|charts", help="What to draw. Default: the recipe's.")
    ] = None,
    out: Annotated[Path | None, option("DIR", "Write here, not in the run directory.")] = None,
    force: Force = False,
    shard: ShardOption = None,
    _: MaxMinutes = None,
) -> None:
    if kind:
        call.overrides["synthesize.kind"] = kind
    run_and_tell(drawing, call, out and out / "dataset.json", force, shard)


@with_settings(*parsing.flags)
def parse_triples(
    call: Call,
    text: Annotated[Path | None, option("FILE", "Parse these captions, one a line, into JSON Lines.")] = None,
    out: Out = None,
    force: Force = False,
    shard: ShardOption = None,
    _: MaxMinutes = None,
) -> None:
    if text is None:
        run_and_tell(parsing, call, out, force, shard)
        return
    if force:
        raise InputError("--text is parsed afresh each time, so --force would have no effect. Leave it out.")
    if shard:
        raise InputError(
            "--shard divides a dataset's captions, and not --text. Divide that file with `split`."
        )
    from ...stages.parse_triples.work import parse_captions

    check_output(out, TRIPLE_LINES, text)
    workspace = call.workspace()
    captions = split_lines(read_users_text(text, workspace.settings.data.encoding))
    parses = parse_captions(captions, workspace, PROGRESS)
    lines = [json.dumps({"caption": c, "triples": p.triples}) for c, p in zip(captions, parses, strict=True)]
    if out:
        write_text(out, "".join(f"{line}\n" for line in lines), TRIPLE_LINES)
    elif lines:
        result("\n".join(lines))
