"""`capt report`, and the report with which `capt run` ends."""

from pathlib import Path

from ...core.errors import first_line
from ...stages import report as reporting
from ...stages.settings.flags import FILES, HARDWARE, MODEL, SELECTION, Flag
from ...stages.workspace import Workspace
from ..options import Call, Out, Rewrite, with_settings
from ..terminal import PROGRESS, result, tell_outcome


@with_settings(Flag("--examples", "report.examples"), *SELECTION, *HARDWARE, *FILES, MODEL)
def report(
    call: Call,
    out: Out = None,
    force: Rewrite = False,
) -> None:
    """Write one HTML page with the scores, the training curves, and why the model said what it said."""
    workspace = call.workspace()
    outcome = reporting.report(workspace, out=out, force=force, progress=PROGRESS)
    tell_outcome(outcome)
    result(outcome.path)


def report_after_run(workspace: Workspace) -> Path | None:
    """The run's results stand without the page, so any fault in it is only a warning."""
    try:
        return reporting.report(workspace, progress=PROGRESS).path
    except Exception as error:
        PROGRESS.warn(f"The report was not written: {first_line(error)}. `capt report --debug` shows where.")
        return None
