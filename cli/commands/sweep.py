"""`capt sweep`: its flags, and what it says of the cells."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from ...artifacts.storage.files import write_json
from ...artifacts.storage.guard import check_output
from ...artifacts.sweep_file import SweepFile, read_sweep_file
from ...core.errors import CaptError, InputError, counted, first_line, listing
from ...core.metrics.metric import score_names
from ...stages.settings.configuration import check_known
from ...stages.settings.flags import DATA, HARDWARE, SELECTION, Flag
from ...stages.slurm.proposal import propose_sweep
from ...stages.sweep.plan import Sweep, parse_axis
from ...stages.sweep.results import SWEEP, results_of
from ...stages.sweep.running import CellStatus, check_source_runs, finished_cells, run_cells, status_of
from ..options import Call, MaxMinutes, option, switch, with_settings
from ..tables.scores import TableStyle, show
from ..tables.sweep import choose_columns, sweep_sheets
from ..terminal import PROGRESS, result, table, tell
from .pipeline import AllowReplacing
from .scoring import AsJson, Format, check_one_format
from .submit import Check, hand_in

_SELECTION = [flag for flag in SELECTION if flag.name != "--encoding"]


@with_settings(Flag("--metrics", "score.metrics", "A,B,..."), *DATA, *_SELECTION, *HARDWARE)
def sweep(
    call: Call,
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="A sweep file, with named rows.")
    ] = None,
    grid: Annotated[
        list[str] | None, option("KEY=A,B", "Cross the rows with these values. Repeatable.")
    ] = None,
    seeds: Annotated[str | None, option("0,1,2", "Run every row with each seed.")] = None,
    baseline: Annotated[str | None, option("ROW", "Compare the others with it. Default: the first.")] = None,
    only: Annotated[
        list[str] | None, option("PATTERN", "Run only these rows or cells, as in '*/seed-0'. Repeatable.")
    ] = None,
    reuse: Annotated[
        list[Path] | None, option("DIR", "Share with this run or sweep too. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, switch("--dry-run", "Say what each cell still needs.")] = False,
    table_only: Annotated[bool, switch("--table", "Show what is finished; run nothing.")] = False,
    submit: Annotated[
        bool, switch("--submit", "Run the cells as Slurm jobs, as `capt submit` does.")
    ] = False,
    check: Check = True,
    force: AllowReplacing = False,
    columns: Annotated[str | None, option("A,B,...", "The metrics to show, as in 'Bleu_*,CIDEr'.")] = None,
    style: Format = TableStyle.table,
    as_json: AsJson = False,
    out: Annotated[Path | None, option("FILE", "Write the JSON here, not to the sweep's table.json.")] = None,
    _: MaxMinutes = None,
) -> None:
    """Run a grid of settings and seeds, sharing what they have in common, and compare the rows."""
    check_one_format(as_json, style)
    if dry_run and as_json:
        raise InputError("--dry-run prints no JSON. For the finished cells, use --table --json.")
    if submit and (table_only or as_json or out):
        raise InputError(
            "--submit has no table to show yet. Use --table, --json and --out once jobs have run."
        )
    design = _with_flags(read_sweep_file(file) if file else SweepFile(), call, grid or [], seeds, baseline)
    name = file.stem if file else f"{Path(design.recipe).stem}-sweep" if design.recipe else "sweep"
    plan = Sweep.of(design, call.run_dir or Path("runs", name), call.once)
    chosen = plan.cells(only or [])
    check_source_runs(reuse or [])
    check_output(out or plan.table, SWEEP, file, Path(plan.recipe.source))
    asked = _split(columns) if columns else design.columns
    if not as_json:  # A misspelt column is told now, and not after hours of training.
        scoring = plan.settings(plan.rows[0]).score
        choose_columns(score_names(scoring.metrics, bool(scoring.instances)), asked)

    if submit:
        proposal = propose_sweep(plan, replace(design, columns=asked), chosen, reuse or [], force)
        hand_in(proposal, dry_run, check)
        return
    statuses = {cell.name: status_of(plan, cell) for cell in chosen}
    if dry_run:
        _show_standings(list(statuses.values()))
        return
    if not table_only:
        statuses |= _run(plan, list(statuses.values()), reuse or [], force)
    show_table(plan, statuses, asked, style, as_json, out)


def show_table(
    plan: Sweep,
    statuses: Mapping[str, CellStatus],
    columns: Sequence[str],
    style: TableStyle = TableStyle.table,
    as_json: bool = False,
    out: Path | None = None,
) -> None:
    """Of the cells that are finished. It is saved too."""
    failed = {status.cell.name: status.error for status in statuses.values() if status.error}
    results = results_of(plan, finished_cells(plan, statuses))

    if results.lines:
        write_json(out or plan.table, results.document(), SWEEP, indent=2)
    if as_json:
        result(json.dumps(results.document(), indent=2))
    elif results.lines:
        show(sweep_sheets(results, choose_columns(results.metrics, columns)), style)
    elif not failed:
        tell(f"No cell of {plan.directory} is finished yet.")
    if errors := list(failed.values()):
        kind = InputError if all(isinstance(error, InputError) for error in errors) else CaptError
        cells = counted(len(errors), "cell")
        raise kind(f"{cells} failed ({listing(failed)}). {_cause(errors[0])}") from errors[0]


def _with_flags(
    file: SweepFile, call: Call, grid: Sequence[str], seeds: str | None, baseline: str | None
) -> SweepFile:
    axes = dict(map(parse_axis, grid))
    if len(axes) < len(grid):
        raise InputError("--grid names one setting twice. Give all its values at once: --grid KEY=A,B.")
    for key in call.forget:
        check_known(key)
    design = replace(
        file,
        recipe=call.config or file.recipe,
        seeds=file.seeds if seeds is None else _parse_seeds(seeds),
        baseline=baseline or file.baseline,
        set={key: value for key, value in file.set.items() if key not in call.forget} | call.overrides,
        grid={key: axis for key, axis in file.grid.items() if key not in call.forget} | axes,
    )
    varied = design.grid.keys() | {key for row in design.rows.values() for key in row}
    if both := [key for key in call.once if key in varied] + [k for k in call.overrides if k in design.grid]:
        raise InputError(f"{both[0]} differs between the rows, so a flag cannot also fix it. Leave one out.")
    return design


def _split(text: str) -> list[str]:
    return [piece.strip() for piece in text.split(",") if piece.strip()]


def _parse_seeds(text: str) -> list[int]:
    try:
        return [int(piece) for piece in _split(text)]
    except ValueError:
        raise InputError(f"--seeds {text} is not a list of whole numbers. Write --seeds 0,1,2.") from None


def _run(
    plan: Sweep, statuses: Sequence[CellStatus], source_runs: Sequence[Path], force: bool
) -> dict[str, CellStatus]:
    ended = {}
    for status in run_cells(plan, statuses, source_runs, force=force, progress=PROGRESS):
        if status.error:
            tell(f"{status.cell.name} failed: {_cause(status.error)}")
        ended[status.cell.name] = status
    if not ended:
        tell("Everything is up to date.")
    return ended


def _show_standings(statuses: Sequence[CellStatus]) -> None:
    def needs(status: CellStatus) -> tuple[str, str]:
        if status.error:
            return "failing", _cause(status.error)
        stages = [status.stage.name + " (needs --force)" * status.destroys for status in status.due]
        reasons = status.due[0].reasons if status.due else []
        return "due" if stages else "finished", "; ".join([", ".join(stages), *reasons])

    table((status.cell.name, *needs(status)) for status in statuses)
    if due := sum(not status.finished for status in statuses):
        tell(f"{counted(due, 'cell')} would run. A stage that several have in common runs once.")
    else:
        tell("Everything is up to date.")


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, CaptError) else f"{type(error).__name__}: {first_line(error)}."
