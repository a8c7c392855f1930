"""Commands about the pipeline as a whole."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ...artifacts.storage.files import keep_edited, write_text
from ...artifacts.storage.guard import check_output
from ...artifacts.storage.record import Format
from ...core.errors import InputError, counted
from ...stages import runner
from ...stages.engine.freshness import StageStatus
from ...stages.inspection import describe_artifact, sample_captions
from ...stages.settings import flags
from ...stages.settings.configuration import explained, find_recipe, recipe_names, resolve
from ...stages.slurm.states import is_sweep, job_states
from ...stages.workspace import Workspace
from ..advice import assignment, runnable
from ..options import Call, MaxMinutes, PlainJson, option, switch, with_settings
from ..stages import data_parallel
from ..tables.graphs import GRAPH_REPORT, show_graph_report
from ..tables.jobs import show_jobs
from ..terminal import PROGRESS, result, table, tell, tell_outcome
from .report import report_after_run
from .scoring import AsJson, show_scores

_RECIPE_FILE = Format(
    "capt.recipe", 1, "init", (".toml",), lambda _, head: b"commented out shows its default" in head
)

Until = Annotated[str | None, typer.Argument(metavar="STAGE", help="Stop after this stage.")]
AllowReplacing = Annotated[bool, switch("--force", "Allow checkpoints and features to be replaced.")]

PIPELINE_FLAGS = [
    *flags.DATA,
    *flags.IMPORTS,
    flags.MODEL_DIR,
    flags.Flag("--seed", "seed"),
    flags.Flag("--beam", "decode.beam", "K"),
    flags.PROMPT,
    *flags.SELECTION,
    flags.ENCODING,
    *flags.HARDWARE,
    *flags.FILES,
    flags.MODEL._replace(remembered=True),
    flags.INIT_FROM,
    flags.TRAIN_ON,
]


@with_settings(*PIPELINE_FLAGS)
@data_parallel
def run(
    call: Call,
    stage: Until = None,
    dry_run: Annotated[bool, switch("--dry-run", "Say what would run, and why.")] = False,
    force: AllowReplacing = False,
    _: MaxMinutes = None,
) -> None:
    """Run whatever is out of date. With no pipeline.toml at hand, run the demo."""
    workspace = call.workspace()
    if dry_run:
        due = [status for status in runner.status(workspace, stage) if status.due]
        _show_verdicts(due)
        tell(f"{counted(len(due), 'stage')} would run." if due else "Everything is up to date.")
        return
    overrides = workspace.overrides
    if earlier := [assignment(key, overrides[key]) for key in overrides if key not in workspace.newly_set]:
        tell(f"{workspace.run_dir} remembers {', '.join(earlier)}")
    outcomes = []
    for outcome in runner.running(workspace, stage, force=force, progress=PROGRESS):
        if outcome.ran or outcome.summary:
            tell_outcome(outcome)
        outcomes.append(outcome)
    if not any(outcome.ran or outcome.state == "outdated" for outcome in outcomes):
        tell("Everything is up to date.")
    if stage in (None, "score"):
        _show_results(workspace, scored=any(outcome.stage == "score" for outcome in outcomes))


def _show_results(workspace: Workspace, scored: bool) -> None:
    result()
    for file, caption, reference in sample_captions(workspace, 4):
        table([("image", file), ("capt", caption), ("reference", reference)])
        result()
    files = [("model", model) for model in workspace.model_paths()]
    files.append(("captions", workspace.path("captions")))
    if scored:
        show_scores(workspace.path("scores"))
        result()
        files.append(("scores", workspace.path("scores")))
    if page := report_after_run(workspace):  # last, so that a fault in it hides nothing
        files.append(("report", page))
    table(files)


@with_settings(*PIPELINE_FLAGS)
def status(call: Call, as_json: AsJson = False) -> None:
    """Show each stage: fresh, missing, or stale and why. Then the jobs of the last `capt submit`."""
    if call.run_dir and is_sweep(call.run_dir):
        jobs = job_states(call.run_dir, PROGRESS)
        if as_json:
            result(json.dumps({"sweep": str(call.run_dir), "jobs": list(map(asdict, jobs))}, indent=2))
        else:
            show_jobs(jobs)
        return
    workspace = call.workspace()
    statuses, jobs = runner.status(workspace), job_states(workspace.run_dir, PROGRESS)
    recipe, overrides = workspace.recipe.source, workspace.overrides
    if as_json:
        run = {"run": str(workspace.run_dir), "recipe": recipe, "overrides": overrides}
        stages = [
            {"name": v.stage.name, "state": v.state, "reasons": v.reasons, "needs_force": v.destroys}
            for v in statuses
        ]
        result(json.dumps(run | {"stages": stages, "jobs": list(map(asdict, jobs))}, indent=2))
        return
    remembered = [("override", assignment(key, value)) for key, value in overrides.items()]
    table([("run", workspace.run_dir), ("recipe", recipe), *remembered])
    result()
    _show_verdicts(statuses)
    if jobs:
        result()
        show_jobs(jobs)


def _show_verdicts(statuses: list[StageStatus]) -> None:
    table(
        (each.name, each.state, runnable("; ".join(each.reasons)) + " (needs --force)" * each.destroys)
        for each in statuses
    )


def init(
    recipe: Annotated[str, typer.Argument(metavar="RECIPE", help=f"{', '.join(recipe_names())}.")] = "demo",
    out: Annotated[Path, option("FILE", "The file to write.")] = Path("pipeline.toml"),
    force: Annotated[bool, switch("--force", "Replace a file that init wrote, and keep a copy.")] = False,
) -> None:
    """Write a pipeline.toml to edit, with every setting explained."""
    found = find_recipe(recipe)
    resolve(found, {})
    check_output(out, _RECIPE_FILE)
    if out.exists() and not force:
        raise InputError(f"{out} exists already. Choose another name with --out, or replace it with --force.")
    text = explained(found)
    if out.exists() and out.read_bytes() != text.encode():
        tell(f"{out} is kept as {keep_edited(out)}.")
    write_text(out, text, _RECIPE_FILE)
    tell(f"Wrote {out}. Edit it, then: capt run" + (f" -c {out}" if out != Path("pipeline.toml") else ""))


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Any of capt's artifacts.")],
    as_json: PlainJson = False,
) -> None:
    """Show what an artifact holds, and what it was made from."""
    facts = describe_artifact(file, PROGRESS)
    if as_json:
        result(json.dumps(facts, indent=2))
        return
    of_graphs = {name: facts.pop(name) for name in GRAPH_REPORT if name in facts}
    table((name, value) for name, value in facts.items() if not isinstance(value, dict))
    for name, group in facts.items():
        if isinstance(group, dict) and group:
            result(f"\n{name}")
            table(group.items(), indent="  ")
    if of_graphs:
        show_graph_report(of_graphs)
