"""Getting a machine ready: what it can run, and the downloads for a job that has no network."""

import json
from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from ...core.errors import CaptError, InputError, counted, listing
from ...stages import fetch as fetching
from ...stages.settings.flags import HARDWARE, IMPORTS, INIT_FROM, MODEL, MODEL_DIR
from ..options import Call, PlainJson, switch, with_settings
from ..terminal import PROGRESS, result, table, tell
from .scoring import CORENLP_DIR, TIME_LIMIT


@with_settings(*HARDWARE, MODEL_DIR, CORENLP_DIR, MODEL, INIT_FROM, IMPORTS[0])
def doctor(
    call: Call,
    as_json: PlainJson = False,
    benchmark: Annotated[
        bool, switch("--benchmark", "In its place: time and check training and search, with no data.")
    ] = False,
) -> None:
    """Show the device, precision, Java, models and free disk, and how to fix what a pipeline lacks."""
    if benchmark:
        _benchmark(call, as_json)
        return
    from ...stages.doctor import examine

    findings = list(examine(call.workspace))
    problems = sum(finding.state == "problem" for finding in findings)
    if as_json:
        result(json.dumps({"ready": not problems, "checks": list(map(asdict, findings))}, indent=2))
    else:
        rows = [[(f.state, f.name, f.detail), *[("", "", f"Fix: {f.fix}")] * bool(f.fix)] for f in findings]
        table(row for both in rows for row in both)
    lacking = f"{counted(problems, 'problem')} for this pipeline."
    tell(lacking if problems else "This pipeline is ready to run.")
    raise typer.Exit(1 if problems else 0)


def _benchmark(call: Call, as_json: bool) -> None:
    from ...stages.benchmark import benchmark
    from ..tables.speed import show_speed

    if idle := (call.overrides | call.once).keys() - {"device", "precision", "static_shapes", "compile"}:
        raise InputError(f"{listing(sorted(idle))} would have no effect on --benchmark. Leave it out.")
    speed = benchmark(call.workspace().settings, PROGRESS)
    if as_json:
        result(json.dumps(asdict(speed), indent=2))
    else:
        show_speed(speed)
    if not speed.is_sound:
        raise CaptError("A way failed, or differs from the plain one. Do not train with it on this machine.")


class Part(StrEnum):
    spice = "spice"
    stanza = "stanza"


@with_settings(CORENLP_DIR, TIME_LIMIT, MODEL_DIR, MODEL, INIT_FROM, IMPORTS[0])
def fetch(
    call: Call,
    what: Annotated[
        list[Part] | None,
        typer.Argument(help="Only this. spice: CoreNLP, 390 MB. stanza: the English parser's models."),
    ] = None,
) -> None:
    """Download all that a pipeline needs, after which it runs offline. Print the folders that hold it."""
    workspace = call.workspace()
    settings = workspace.settings
    for part in dict.fromkeys(what or []):
        # Asked for by name, it is fetched even if it seems to be here, which mends a damaged file.
        download = fetching.spice(settings.score) if part is Part.spice else fetching.stanza(settings.triples)
        result(download.get(PROGRESS))
    if not what:
        for folder in fetching.fetch(workspace, progress=PROGRESS):
            result(folder)
        names = ", ".join(download.name for download in fetching.needed(workspace))
        who = listing(settings.files.model) or workspace.recipe.source
        tell(f"{who} can run offline with {names or 'no download'}.")
