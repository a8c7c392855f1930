"""`capt caption`: charts by the reader and photographs by the default model, or any image by a named one."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from ...artifacts import caption_rows
from ...artifacts.caption_rows import Row
from ...artifacts.caption_sheet import is_metadata
from ...core.errors import InputError, counted, listing
from ...stages.caption_io.caption_file import RowFile, check_name, row_file
from ...stages.caption_io.caption_job import CaptionJob
from ...stages.caption_io.caption_shards import shard_path
from ...stages.caption_io.decoding import Decoding
from ...stages.caption_io.text_files import write_texts
from ...stages.settings.configuration import NO_RECIPE, resolve
from ...stages.settings.flags import DATASET_FILE, HARDWARE, MIL_FILE, MODEL, SEARCH, Flag
from ..options import Call, MaxMinutes, ShardOption, option, switch, with_settings
from ..terminal import PROGRESS, result, tell
from .models import model_workspace, names_a_model

if TYPE_CHECKING:
    from ...stages.tables import TableFolder

_OWN_FLAGS = [Flag("--seed", "seed"), Flag("--batch-size", "features.batch_size")]
_PICTURES = (b"\x89PNG", b"\xff\xd8\xff")


class _Captioner(NamedTuple):
    rows: Callable[[list[str]], Iterator[Row]]
    job: CaptionJob
    charts: Callable[[list[str]], Iterator[Row]] | None = None
    """The reader's part of `rows`."""


@with_settings(MODEL, *SEARCH, *_OWN_FLAGS, *HARDWARE, DATASET_FILE, MIL_FILE)
def caption(
    call: Call,
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE_OR_DIR...", help="With none, or -, stdin lists them, one a line."),
    ] = None,
    as_json: Annotated[
        bool, switch("--json", "JSON Lines, with claims, tables, graphs and word tags.")
    ] = False,
    out: Annotated[
        Path | None,
        option(
            "FILE",
            "Write to a .tsv, .csv, .json or .jsonl, or to Hugging Face's DIR/metadata.jsonl. "
            "The same command again resumes, and keeps your edits.",
        ),
    ] = None,
    txt: Annotated[
        bool, switch("--txt", "Write a .txt beside each picture, but never over one of yours.")
    ] = False,
    tables: Annotated[
        Path | None,
        option("DIR", "Also write each chart's numbers here as CSV, and index.html to show them."),
    ] = None,
    force: Annotated[
        bool, switch("--force", "Start --out over and keep a copy, or replace capt's own --txt.")
    ] = False,
    charts_only: Annotated[
        bool, switch("--charts-only", "Use no model at all: what is no chart gets no_chart.")
    ] = False,
    max_chars: Annotated[int | None, option("N", "Without --model: drop lesser sentences to fit.")] = None,
    shard: ShardOption = None,
    max_minutes: MaxMinutes = None,
    n_best: Annotated[int, option("N", "Give the beam's N best captions.")] = 1,
    samples: Annotated[int, option("N", "Draw N captions in place of searching.")] = 0,
    temperature: Annotated[float, option("T", "Above 1, samples are bolder.")] = 1.0,
    top_p: Annotated[float, option("P", "Draw among the likeliest words that make up this share.")] = 1.0,
) -> None:
    """Describe charts by measuring them, and photographs with a pretrained model. Or use your --model."""
    if not images and sys.stdin.isatty():
        raise InputError("Name some images or folders, or pipe in a list of them.")
    if txt and (out or as_json):
        raise InputError("--txt writes captions beside the pictures. Leave out --out and --json, or --txt.")
    if out:
        check_name(out, as_json, shard, images or ())
    elif max_minutes and not txt:
        raise InputError("--max-minutes needs --out or --txt, from which the same command can go on.")
    elif force and not txt:
        raise InputError("--force needs --out or --txt, which is what it starts over.")
    has_one = txt or (out and not as_json and (out.suffix.lower() == ".csv" or is_metadata(out)))
    if has_one and max(n_best, samples) > 1:
        raise InputError(
            f"{out or 'A .txt'} has one caption for a picture. For several, give --out FILE.jsonl."
        )
    if txt and tables:
        raise InputError(
            "--txt passes over pictures that have a text. Give --tables to a command of its own."
        )
    decoding, by_model = Decoding(n_best, samples, temperature, top_p), names_a_model(call)
    if by_model and charts_only:
        raise InputError("--charts-only uses no model, and one is named. Leave out one of the two.")
    if by_model and tables:
        raise InputError(
            "--tables needs the chart reader, since a model measures nothing. Leave out one of --tables and "
            "the model."
        )
    captioner = (_model if by_model else _reader if charts_only else _either)(call, decoding, max_chars)
    from ...stages.caption_io.image_files import image_names

    groups = (list(image_names(each, PROGRESS)) for each in _input_groups(images or ["-"], not (out or txt)))
    kept = 0
    with _table_folder(tables) as folder:
        if out:
            check_name(out, as_json, shard, names := next(groups))
            with row_file(out, captioner.job, as_json, force, shard, PROGRESS, names) as file:
                statuses = _complete(file, names, captioner, folder)
            kept = file.skipped
            tell(f"{_summary(statuses, kept, 'row')}, in {shard_path(out, shard)}")
        elif txt:
            names = [name for name in next(groups) if shard is None or shard.owns(name)]
            statuses, kept, foreign = write_texts(names, captioner.rows, captioner.job, force, PROGRESS)
            left = f", {foreign:,} left alone since capt did not write them as they are" * bool(foreign)
            tell(_summary(statuses, kept, "text") + left)
        else:
            plain = not (by_model or as_json or shard or samples or n_best > 1)
            alone = (
                plain and images and len(images) == 1 and images[0] != "-" and not Path(images[0]).is_dir()
            )
            shares = ([name for name in names if shard is None or shard.owns(name)] for names in groups)
            rows: Iterator[Row] = (row for names in shares for row in captioner.rows(names))
            rows = folder.adding(rows) if folder else rows
            statuses = _print_alone(rows) if alone else _print(rows, as_json)
    if charts_only and not kept and statuses.keys() == {"no_chart"}:
        tell("caption: for photographs, leave out --charts-only, or name a model with --model")
    if statuses["error"]:
        raise typer.Exit(1)


@contextmanager
def _table_folder(path: Path | None) -> Iterator["TableFolder | None"]:
    if path is None:
        yield None
        return
    from ...stages.tables import table_folder

    with table_folder(path, PROGRESS) as folder:
        yield folder
    if folder.pages:
        tell(f"tables: {counted(len(folder.files), 'CSV file')} in {path}, and the page {folder.pages[0]}")


def _complete(
    file: RowFile, names: list[str], captioner: _Captioner, folder: "TableFolder | None"
) -> Counter[str]:
    if not (folder and captioner.charts):
        return file.complete(names, captioner.rows, PROGRESS)
    from ...stages.caption_io.kept_rows import add_kept

    statuses = file.complete(names, captioner.rows, PROGRESS, folder.add)
    add_kept(folder, file.kept(), captioner.charts, PROGRESS)
    return statuses


def _input_groups(arguments: list[str], as_they_come: bool) -> Iterator[list[str]]:
    """Names in groups that need no waiting, so that a program may write one and then read its row."""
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
        if not rest and chunk.startswith(_PICTURES):
            raise InputError(
                "stdin holds a picture, and should list names of files. Give the picture's name."
            )
        separator = b"\0" if b"\0" in chunk else separator
        *lines, rest = (rest + (chunk or separator)).split(separator)
        if separator == b"\n":
            lines = [line.removeprefix(b"\xef\xbb\xbf").removesuffix(b"\r") for line in lines]
        yield [os.fsdecode(line) for line in lines if line.strip()]
        if not chunk:
            return


def _print(rows: Iterator[Row], as_json: bool) -> Counter[str]:
    statuses = Counter[str]()
    for row in rows:
        result(caption_rows.as_json(row) if as_json else caption_rows.as_text(row))
        statuses[row.status] += 1
    if statuses.keys() != {"ok"}:
        tell(f"caption: {_counts(statuses) or 'no input was given'}")
    return statuses


def _print_alone(rows: Iterator[Row]) -> Counter[str]:
    (row,) = rows
    if not row.caption and row.status != "no_chart":
        raise InputError(f"{row.image} has no caption: {row.reason}.")
    result(caption_rows.as_sentence(row))
    return Counter([row.status])


def _summary(statuses: Counter[str], kept: int, unit: str) -> str:
    return f"caption: {_counts(statuses) or 'nothing new'}, {counted(kept, unit)} kept from before"


def _counts(statuses: Counter[str]) -> str:
    return listing(f"{count:,} {status}" for status, count in statuses.most_common())


def _model(call: Call, decoding: Decoding, max_chars: int | None) -> _Captioner:
    if max_chars is not None:
        raise InputError("--max-chars is for captions with no model named. Leave out one of the two.")
    workspace = model_workspace(call)
    workspace.captioners()  # A wrong file is refused before the wait for torch.
    from ...stages.caption import CaptionModel

    model = CaptionModel(workspace, PROGRESS)
    # In a run, these two say which run and which of its models.
    choosing = {"name", "scst.epochs"} if call.run_dir or call.config else set()
    model.check_heeds((call.overrides | call.once).keys() - choosing, decoding)
    return _Captioner(lambda names: model.caption(names, decoding), CaptionJob(model.provenance(decoding)))


def _either(call: Call, decoding: Decoding, max_chars: int | None) -> _Captioner:
    if call.forget:
        raise InputError(f"--unset {listing(call.forget)} would have no effect without a run. Leave it out.")
    from ...stages.route_pictures import PictureCaptioner

    chosen = call.overrides | call.once
    captioner = PictureCaptioner(max_chars, overrides=chosen, decoding=decoding, progress=PROGRESS)
    return _Captioner(captioner.caption, captioner.job(), captioner.charts)


def _reader(call: Call, decoding: Decoding, max_chars: int | None) -> _Captioner:
    chosen = call.overrides | call.once
    if chosen.get("device") in ("cpu", "auto"):
        del chosen["device"]
    given = {"workers": chosen.pop("workers")} if "workers" in chosen else {}
    workers = resolve(NO_RECIPE, given).workers if given else None
    if idle := [*chosen, *call.forget, *decoding.given_flags]:
        raise InputError(f"{listing(idle)} would have no effect without a model. Leave out --charts-only.")
    from ...stages.read_charts import ChartCaptioner

    reader = ChartCaptioner(max_chars, workers)
    return _Captioner(reader.caption, CaptionJob(reader.provenance()), reader.caption)
