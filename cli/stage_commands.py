"""A command for each stage: its flags, and one call."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ..artifacts.files import read_lines, write_text
from ..stages.job import Outcome
from ..stages.stage import run_stage
from .options import DATA, FILES, HARDWARE, MODEL, MODEL_DIR, SELECTION, Call, Flag, Force, Out, with_settings
from .terminal import PROGRESS, result, tell


def report(outcome: Outcome) -> None:
    if not outcome.ran:
        unverified = "".join(f", but unverified: {reason}" for reason in outcome.summary)
        tell(f"{outcome.stage}: {outcome.path} is up to date{unverified}")
        return
    for line in outcome.summary:
        tell(f"{outcome.stage}: {line}")
    tell(f"{outcome.stage}: wrote {outcome.path}")


def _run(name: str, call: Call, out: Path | None, force: bool) -> None:
    report(run_stage(name, call.workspace(), out=out, force=force, progress=PROGRESS))


def _training(section: str) -> list[Flag]:
    names = {"epochs": "N", "batch_size": "N", "learning_rate": "RATE"}
    own = [
        Flag(f"--{name.replace('_', '-')}", f"{section}.{name}", metavar) for name, metavar in names.items()
    ]
    return [*own, Flag("--seed", "seed"), *HARDWARE, *FILES]


@with_settings(
    *DATA, Flag("--boxes", "data.boxes", "FILE"), Flag("--held-out", "data.held_out", "SHARE"), FILES[0]
)
def prepare(call: Call, out: Out = None, force: Force = False) -> None:
    """Turn your captions and images into dataset.json."""
    _run("prepare", call, out, force)


@with_settings(Flag("--count", "synthesize.count"), Flag("--seed", "synthesize.seed"), HARDWARE[1])
def synthesize(
    call: Call,
    kind: Annotated[str, typer.Argument(metavar="scenes", help="What to draw.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write here, not in the run directory.")
    ] = None,
    force: Force = False,
) -> None:
    """Generate images with captions, and their dataset.json."""
    call.overrides["synthesize.kind"] = kind
    _run("synthesize", call, out and out / "dataset.json", force)


@with_settings(
    Flag("--boxes", "features.boxes", "SOURCE"),
    Flag("--encoder", "features.encoder", "NAME"),
    Flag("--batch-size", "features.batch_size"),
    Flag("--strict", "features.strict"),
    *HARDWARE,
    *FILES,
)
def extract_features(call: Call, out: Out = None, force: Force = False) -> None:
    """Find and describe the regions of each image."""
    _run("extract-features", call, out, force)


@with_settings(
    Flag("--parser", "triples.parser", "NAME"),
    MODEL_DIR,
    Flag("--lexicon", "triples.lexicon", "FILE"),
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
) -> None:
    """Parse captions into triples and word tags."""
    if text is None:
        _run("parse-triples", call, out, force)
        return
    from ..stages.parse_triples import parse_captions

    captions = read_lines(text)
    parses = parse_captions(captions, call.workspace(), PROGRESS)
    lines = [json.dumps({"caption": c, "triples": p.triples}) for c, p in zip(captions, parses, strict=True)]
    if out:
        write_text(out, "".join(f"{line}\n" for line in lines))
    elif lines:
        result("\n".join(lines))


@with_settings(*_training("mil"))
def train_mil_detector(call: Call, out: Out = None, force: Force = False) -> None:
    """Learn the predicates of region pairs from captions alone."""
    _run("train-mil-detector", call, out, force)


@with_settings(
    Flag("--edges", "graphs.edges"), Flag("--threshold", "graphs.threshold", "SHARE"), *HARDWARE, *FILES
)
def build_graphs(call: Call, out: Out = None, force: Force = False) -> None:
    """Build each image's relationship graph."""
    _run("build-graphs", call, out, force)


@with_settings(Flag("--tags", "model.tags", "BLOCK"), Flag("--graph", "model.graph"), *_training("xe"))
def train_xe(call: Call, out: Out = None, force: Force = False) -> None:
    """Train the captioner by cross-entropy."""
    _run("train-xe", call, out, force)


@with_settings(Flag("--baseline", "scst.baseline", "NAME"), *_training("scst"), MODEL)
def train_scst(call: Call, out: Out = None, force: Force = False) -> None:
    """Tune the captioner on CIDEr-D by self-critical training."""
    _run("train-scst", call, out, force)


@with_settings(Flag("--beam", "decode.beam", "K"), *SELECTION, *HARDWARE, *FILES, MODEL)
def decode(call: Call, out: Out = None, force: Force = False) -> None:
    """Caption a split by beam search."""
    _run("decode", call, out, force)
