"""Commands that take a trained model away from its run."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from ..artifacts import caption_rows
from ..core.errors import InputError, counted, listing
from ..stages import export as exporting
from ..stages.caption_file import check_name, row_file
from ..stages.workspace import Workspace
from .options import FILES, HARDWARE, MODEL, Call, Flag, with_settings
from .stage_commands import SEARCH, report
from .terminal import PROGRESS, result, tell

_FILES = {flag.name: flag for flag in FILES}


def _workspace(call: Call) -> Workspace:
    """That of the models that are named, or else that of the run. It remembers nothing."""
    chosen = call.overrides | call.once
    if (models := chosen.pop(MODEL.key, None)) and not (call.run_dir or call.config or call.forget):
        return Workspace.of_models(models if isinstance(models, list) else [models], chosen)
    workspace = call.workspace()
    # A run's own model may be older than its settings, and must have those that it was trained with.
    once = call.once | {MODEL.key: workspace.model_paths()}
    return Call(call.config, workspace.run_dir, call.overrides, once, call.forget).workspace()


@with_settings(*SEARCH, MODEL, _FILES["--mil"])
def export(
    call: Call,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here, not to model.h5 in the run directory.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace a file that is not a model.")] = False,
) -> None:
    """Write one file with all that it takes to caption or fine-tune elsewhere."""
    workspace = _workspace(call)
    if not _names_a_model(call) and not workspace.model_paths()[0].exists():
        raise _no_model()
    report(exporting.export(workspace, out=out, force=force, progress=PROGRESS))


@with_settings(
    MODEL,
    *SEARCH,
    Flag("--seed", "seed"),
    Flag("--batch-size", "features.batch_size"),
    *HARDWARE,
    _FILES["--dataset"],
    _FILES["--mil"],
)
def caption(
    call: Call,
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE_OR_DIR...", help="With none, or -, stdin lists them, one a line."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="JSON Lines, with the graph, word tags and log-probability.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write here. The same command again resumes.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Start --out over, and keep the previous.")] = False,
    n_best: Annotated[int, typer.Option(metavar="N", help="Give the beam's N best captions.")] = 1,
    samples: Annotated[int, typer.Option(metavar="N", help="Draw N captions in place of searching.")] = 0,
    temperature: Annotated[float, typer.Option(metavar="T", help="Above 1, samples are bolder.")] = 1.0,
    top_p: Annotated[
        float, typer.Option(metavar="P", help="Draw among the likeliest words that make up this share.")
    ] = 1.0,
) -> None:
    """Caption image files with a trained model."""
    if not _names_a_model(call):
        raise _no_model()
    if not images and sys.stdin.isatty():
        raise InputError("Name some images or folders, or pipe in a list of them.")
    if out:
        check_name(out)
    workspace = _workspace(call)
    workspace.captioners()  # A wrong file is refused before the wait for torch.
    from ..stages.caption import CaptionModel, Decoding
    from ..stages.image_files import image_names

    decoding = Decoding(n_best, samples, temperature, top_p)
    model = CaptionModel(workspace, PROGRESS)
    as_line = caption_rows.as_json if as_json else caption_rows.as_text
    statuses = Counter[str]()
    with ExitStack() as stack:
        file = out and stack.enter_context(row_file(out, model.origin(decoding), as_json, force))
        for inputs in _inputs(images or ["-"], as_they_come=not file):
            names = list(image_names(inputs))
            if not file:
                for row in model.caption(names, decoding):
                    result(as_line(row))
                    statuses[row.status] += 1
                continue
            names = file.still_to_do(names)
            with PROGRESS.task("caption", file.skipped + len(names), "images", file.skipped) as advance:
                for row in model.caption(names, decoding):
                    file.add(row)
                    if row.status == "error":
                        PROGRESS.warn(f"{row.image} has no caption: {row.reason}.")
                    statuses[row.status] += 1
                    advance(1)
    counts = listing(f"{count:,} {status}" for status, count in statuses.most_common())
    if file:
        tell(f"caption: {counts or 'nothing new'}, {counted(file.skipped, 'row')} kept from before, in {out}")
    elif statuses.keys() != {"ok"}:
        tell(f"caption: {counts or 'no input was given'}")
    if statuses["error"]:
        raise typer.Exit(1)


def _names_a_model(call: Call) -> bool:
    return bool(MODEL.key in call.once | call.overrides or call.run_dir or call.config)


def _no_model() -> InputError:
    runs = sorted(model.parent for model in Path("runs").glob("*/xe.h5"))
    return InputError(
        "Name a model with --model: a file from `capt export`, or a run directory"
        + (f", such as {listing(runs, 3)}." if runs else ". `capt run` trains one.")
    )


def _inputs(arguments: list[str], as_they_come: bool) -> Iterator[list[str]]:
    """In groups that need no waiting, so that a program may write one name and then read its row."""
    ready: list[str] = []
    for argument in arguments:
        for names in _listed() if argument == "-" else [[argument]]:
            ready += names
            if as_they_come and argument == "-":
                yield ready
                ready = []
    yield ready


def _listed() -> Iterator[list[str]]:
    """The names on stdin. Each ends with a line, or with a NUL as `find -print0` has it."""
    rest, separator = b"", b"\n"
    while True:
        chunk = sys.stdin.buffer.read1(1 << 16)  # type: ignore[union-attr]
        separator = b"\0" if b"\0" in chunk else separator
        *lines, rest = (rest + (chunk or separator)).split(separator)
        if separator == b"\n":
            lines = [line.removeprefix(b"\xef\xbb\xbf").removesuffix(b"\r") for line in lines]
        yield [os.fsdecode(line) for line in lines if line.strip()]
        if not chunk:
            return
