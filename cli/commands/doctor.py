"""`capt doctor`: what this machine can run."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from ...core.errors import counted
from ...stages.settings.flags import HARDWARE, IMPORTS, INIT_FROM, MODEL, MODEL_DIR
from ..options import Call, with_settings
from ..terminal import result, table, tell
from .scoring import CORENLP_DIR


@with_settings(*HARDWARE, MODEL_DIR, CORENLP_DIR, MODEL, INIT_FROM, IMPORTS[0])
def doctor(call: Call, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Show the device, precision, Java, models and free disk, and how to fix what a pipeline lacks."""
    from ...stages.doctor import examine

    findings = list(examine(call.workspace))
    problems = sum(finding.state == "problem" for finding in findings)
    if as_json:
        result(json.dumps({"ready": not problems, "checks": list(map(asdict, findings))}, indent=2))
    else:
        rows = [[(f.state, f.name, f.detail), *[("", "", f"Fix: {f.fix}")] * bool(f.fix)] for f in findings]
        table(row for both in rows for row in both)
    tell(
        f"{counted(problems, 'problem')} for this pipeline." if problems else "This pipeline is ready to run."
    )
    raise typer.Exit(1 if problems else 0)
