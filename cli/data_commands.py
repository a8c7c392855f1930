"""The commands that make a dataset, and extract its features."""

from pathlib import Path
from typing import Annotated

import typer

from .options import DATA, FILES, HARDWARE, IMPORTS, Call, Flag, Force, Out, ShardOption, with_settings
from .stage_commands import run_and_report
from .time_limit import MaxMinutes


@with_settings(
    *DATA,
    Flag("--boxes", "data.boxes", "FILE"),
    Flag("--held-out", "data.held_out", "SHARE"),
    Flag("--split-seed", "data.split_seed"),
    FILES[0],
)
def prepare(call: Call, out: Out = None, force: Force = False) -> None:
    """Turn your captions and images into dataset.json."""
    run_and_report("prepare", call, out, force)


@with_settings(
    Flag("--count", "synthesize.count"),
    Flag("--seed", "synthesize.seed"),
    Flag("--style", "synthesize.style", "KIND"),
    Flag("--captions", "synthesize.captions", "KIND"),
    Flag("--val", "synthesize.val"),
    Flag("--test", "synthesize.test"),
    Flag("--images", "synthesize.images", "DIR"),
    Flag("--swapped", "synthesize.swapped"),
    HARDWARE[1],
)
def synthesize(
    call: Call,
    kind: Annotated[
        str | None, typer.Argument(metavar="scenes|charts", help="What to draw. Default: the recipe's.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write here, not in the run directory.")
    ] = None,
    force: Force = False,
    shard: ShardOption = None,
    _: MaxMinutes = None,
) -> None:
    """Generate images with captions, and their dataset.json."""
    if kind:
        call.overrides["synthesize.kind"] = kind
    run_and_report("synthesize", call, out and out / "dataset.json", force, shard)


@with_settings(
    Flag("--boxes", "features.boxes", "SOURCE"),
    Flag("--encoder", "features.encoder", "NAME"),
    Flag("--labels", "features.labels", "SOURCE"),
    Flag("--batch-size", "features.batch_size"),
    *IMPORTS,
    Flag("--strict", "features.strict"),
    *HARDWARE,
    *FILES,
)
def extract_features(
    call: Call, out: Out = None, force: Force = False, shard: ShardOption = None, _: MaxMinutes = None
) -> None:
    """Find and describe the regions of each image, or import features made elsewhere."""
    run_and_report("extract-features", call, out, force, shard)
