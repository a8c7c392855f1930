"""The `score`, `compare` and `correlate` commands."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from ...artifacts.caption_formats.columns import ColumnOptions
from ...artifacts.scores import COMPARISON, SCORES, Report, read_scores, scores_document, write_scores
from ...artifacts.storage.files import write_json
from ...artifacts.storage.guard import check_output
from ...artifacts.storage.record import Provenance
from ...core.errors import InputError, listing
from ...core.metrics.metric import score_names
from ...stages import compare as comparing
from ...stages import correlate as correlating
from ...stages.evaluation import evaluate
from ...stages.evaluation.pairing import reads_references
from ...stages.prepare.dataset import check_prepared
from ...stages.run_results import captions_of, check_same_references, run_at
from ...stages.score import score as scoring
from ...stages.settings import ScoreSettings
from ...stages.settings.configuration import NO_RECIPE, resolve
from ...stages.settings.flags import COLUMNS, DATASET_FILE, DEVICE, ENCODING, FILES, SELECTION, Flag
from ..options import Call, Force, option, switch, with_settings
from ..tables.scores import TableStyle, comparison_sheets, correlation_sheet, report_column, report_row, show
from ..terminal import PROGRESS, result, tell, tell_outcome

References = Annotated[
    list[Path] | None,
    option(
        "FILE",
        "Whatever `prepare` reads, or a dataset.json. Repeat it for a list of images and files with a "
        "caption on each line. Default: the run's dataset.",
    ),
]
Images = Annotated[
    Path | None, option("DIR", "The pictures, if a metric needs them. Default: the references'.")
]
AsJson = Annotated[bool, switch("--json", "Print JSON, on the raw scale: CIDEr 1.2, not 120.")]
Format = Annotated[TableStyle, typer.Option("--format", help="How to print the table.")]
Out = Annotated[Path | None, option("FILE", "Write the JSON here.")]

CORENLP_DIR = Flag("--corenlp-dir", "score.corenlp_dir", "DIR")
TIME_LIMIT = Flag("--time-limit", "score.time_limit", "SECONDS")
_BOOTSTRAP = {"score.resamples", "score.confidence", "score.seed"}
_SHARED = [
    Flag("--metrics", "score.metrics", "A,B,...", remembered=False),
    Flag("--tokenizer", "score.tokenizer", "NAME"),
    Flag("--engine", "score.engine", "NAME"),
    Flag("--frequencies", "score.frequencies", "FILE"),
    Flag("--instances", "score.instances", "FILE"),
    Flag("--resamples", "score.resamples"),
    Flag("--confidence", "score.confidence", "SHARE"),
    Flag("--seed", "score.seed"),
    *(Flag(f"--{kind}-model", f"score.{kind}_model", "NAME") for kind in ("clip", "siglip", "bert")),
    Flag("--bert-layer", "score.bert_layer"),
    DEVICE,
    CORENLP_DIR,
    TIME_LIMIT,
    *COLUMNS,
]


@with_settings(
    *_SHARED,
    Flag("--intervals", "score.intervals"),
    Flag("--train", "score.train", "FILE"),
    Flag("--per-image", "score.per_image", "FILE", remembered=False),
    *SELECTION,
    *FILES,
)
def score(
    call: Call,
    results: Annotated[
        Path | None,
        typer.Argument(
            help="A COCO list, an id → caption object, JSON Lines, CSV, TSV, or whatever `caption` wrote. "
            "Default: the run's."
        ),
    ] = None,
    references: References = None,
    images: Images = None,
    as_json: AsJson = False,
    style: Format = TableStyle.table,
    name: Annotated[str | None, typer.Option(help="The system's name in a Markdown or LaTeX row.")] = None,
    out: Out = None,
    force: Force = False,
) -> None:
    check_one_format(as_json, style)
    _check_columns(call, references)
    if name and (as_json or style is TableStyle.table):
        raise InputError("--name heads a row of --format markdown or latex, and has no place in this output.")
    if results and not (references or call.run_dir or call.config) and run_at(results, {}):
        call, results = replace(call, run_dir=results), None
    if results:
        name = name or (results.resolve().name if results.is_dir() else None)
        call, (results,) = _with_runs(call, [results], references)
    if results or references:
        _check_all_count(call, references, force)
        results = results or call.workspace().path("captions")
        settings, references, options, device = _scoring(call, references)
        check_output(out, SCORES, results, *references, settings.per_image, *settings.files.values())
        report = evaluate(
            results, references, settings, options=options, images=images, device=device, progress=PROGRESS
        )
        provenance = Provenance(settings.shaping)
        if out:
            write_scores(out, report, provenance)
        name = name or results.stem
    elif images:
        raise InputError("A run's pictures are where its dataset says. Leave out --images, or name RESULTS.")
    else:
        report, provenance = _score_run(call, out, force)
        name = name or call.workspace().run_dir.resolve().name
    if not report.confidence and (idle := call.overrides.keys() & _BOOTSTRAP):
        tell(f"{listing(sorted(idle))} has no effect without --intervals.")
    if as_json:
        result(json.dumps(scores_document(report, provenance), indent=2))
    else:
        show([report_column(report) if style is TableStyle.table else report_row(report, name)], style)


def _check_all_count(call: Call, references: list[Path] | None, force: bool = False) -> None:
    """Files are scored afresh each time, and no run remembers what it is told on the way."""
    read = ("score.", *(flag.key for flag in (DEVICE, *SELECTION, *COLUMNS)))
    read += ("files.dataset", "name") if not references or call.run_dir or call.config else ()
    if idle := [key for key in call.overrides | call.once if not key.startswith(read)] + ["--force"] * force:
        raise InputError(f"{listing(idle)} would have no effect on the scores of a file. Leave it out.")


def _score_run(call: Call, out: Path | None, force: bool) -> tuple[Report, Provenance]:
    workspace = call.workspace()
    asked = workspace.settings.score.metrics
    if not out and "score.metrics" in call.once:  # The run's file keeps the run's own scores too.
        once = {key: value for key, value in call.once.items() if key != "score.metrics"}
        usual = replace(call, once=once).workspace().settings.score.metrics
        once["score.metrics"] = list(dict.fromkeys(usual + asked))
        workspace = replace(call, once=once).workspace()
    # scores.json does not hold each image's scores, so a fresh one is no reason to skip the work.
    force = force or workspace.settings.score.per_image is not None
    outcome = scoring(workspace, out=out, force=force, progress=PROGRESS)
    tell_outcome(outcome)
    report, record = read_scores(outcome.path)
    return (_only(asked, report) if "score.metrics" in call.once else report), record.provenance


def _only(metrics: Sequence[str], report: Report) -> Report:
    names = score_names(metrics)
    scores = {name: score for name, score in report.metrics.items() if name in names}
    intervals = {name: bounds for name, bounds in report.intervals.items() if name in names}
    return replace(report, metrics=scores, intervals=intervals)


def show_scores(path: Path) -> None:
    """The end of `capt run`."""
    show([report_column(read_scores(path)[0])], TableStyle.table)


@with_settings(*_SHARED, Flag("--intersect", "score.intersect"), *SELECTION, DATASET_FILE)
def compare(
    call: Call,
    results: Annotated[
        list[Path], typer.Argument(help="Two or more files or run directories. The first is the baseline.")
    ],
    references: References = None,
    images: Images = None,
    as_json: AsJson = False,
    style: Format = TableStyle.table,
    out: Out = None,
) -> None:
    """Tell a gain from noise: differences, with intervals and p-values."""
    check_one_format(as_json, style)
    _check_columns(call, references)
    call, results = _with_runs(call, results, references)
    _check_all_count(call, references)
    settings, references, options, device = _scoring(call, references)
    check_output(out, COMPARISON, *results, *references, *settings.files.values())
    comparison = comparing.compare(
        results, references, settings, options=options, images=images, device=device, progress=PROGRESS
    )
    if out:
        write_json(out, comparison.document(), COMPARISON, indent=2)
    if as_json:
        result(json.dumps(comparison.document(), indent=2))
    else:
        show(comparison_sheets(comparison), style)


@with_settings(*_SHARED, ENCODING, DATASET_FILE)
def correlate(
    call: Call,
    ratings: Annotated[
        Path, typer.Argument(help="A table with an image, a caption and people's ratings on each row.")
    ],
    references: References = None,
    images: Images = None,
    rating_column: Annotated[
        list[str] | None, option("COLUMN", "Where the ratings are, if not in `rating`. Repeatable.")
    ] = None,
    as_json: Annotated[bool, switch("--json", "Print JSON, on the raw scale: 0.44, not 44.")] = False,
    style: Format = TableStyle.table,
) -> None:
    """Which metric to trust: Kendall's τ between each metric and people's ratings."""
    check_one_format(as_json, style)
    _check_columns(call, references)
    _check_all_count(call, references)
    settings, references, options, device = _scoring(call, references)
    correlation = correlating.correlate(
        ratings,
        references,
        settings,
        rating_columns=rating_column or (),
        options=options,
        images=images,
        device=device,
        progress=PROGRESS,
    )
    if as_json:
        result(json.dumps(correlation.document(), indent=2))
    else:
        show([correlation_sheet(correlation)], style)


def _with_runs(call: Call, results: list[Path], references: list[Path] | None) -> tuple[Call, list[Path]]:
    """A run directory stands for its captions. With no references named, the first one's are meant."""
    selection = {key: value for key, value in call.once.items() if key.startswith("decode.")}
    if not references and (lacking := [path for path in results if not path.exists()]):
        raise InputError(f"{lacking[0]} does not exist. Check the path.")
    runs = {path: run for path in results if (run := run_at(path, selection))}
    if selection and not runs:
        raise InputError(f"--split and --ids pick a run's captions. Leave them out to score {results[0]}.")
    files = [captions_of(runs[path], PROGRESS) if path in runs else path for path in results]
    if runs and not (references or call.config or call.run_dir or DATASET_FILE.key in call.overrides):
        check_same_references(list(runs.values()))
        call = replace(call, run_dir=next(iter(runs)))
    return call, files


class _Scoring(NamedTuple):
    settings: ScoreSettings
    references: list[Path]
    options: ColumnOptions
    device: str


def _scoring(call: Call, references: list[Path] | None) -> _Scoring:
    given = call.overrides | call.once
    options = resolve(NO_RECIPE, {key: given[key] for key in given if key.startswith("data.")}).data.options
    if not (call.config or call.run_dir):
        alone = resolve(NO_RECIPE, given)
        needs_none = not reads_references(alone.score) and not {"name", DATASET_FILE.key} & given.keys()
        if references or needs_none:
            # No run is meant, so whatever pipeline.toml or run directory lies at hand has no say.
            return _Scoring(alone.score, references or [], options, alone.device)
    workspace = call.workspace()
    if not references:
        references = [workspace.path("dataset")]
        if not references[0].exists():
            raise InputError(f"There is no {references[0]} to score against. Give --references FILE.")
        check_prepared(workspace, lambda each: [(e.name, e.captions) for e in each.dataset().entries])
    # The run's own columns are those of its captions, which need not be these references.
    options = options._replace(encoding=workspace.settings.data.encoding)
    return _Scoring(workspace.settings.score, references, options, workspace.settings.device)


def _check_columns(call: Call, references: list[Path] | None) -> None:
    if not references and (named := [flag.name for flag in COLUMNS if flag.key in call.overrides]):
        raise InputError(f"{named[0]} says how to read a table of references. Give that with --references.")


def check_one_format(as_json: bool, style: TableStyle) -> None:
    if as_json and style is not TableStyle.table:
        raise InputError(
            f"--json and --format {style} both say what to print. Use --out FILE to keep the JSON."
        )
