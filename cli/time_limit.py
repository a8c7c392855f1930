"""`--max-minutes`. It is no setting: no run remembers it, and no artifact depends on it."""

from typing import Annotated

import typer

from ..core.errors import InputError
from ..core.signals import time_limit


def _start_clock(context: typer.Context, minutes: float | None) -> float | None:
    if minutes is not None and not minutes > 0:
        raise InputError(f"--max-minutes is {minutes:g}. Give a number above 0, or leave it out.")
    context.with_resource(time_limit(minutes))
    return minutes


MaxMinutes = Annotated[
    float | None,
    typer.Option(
        "--max-minutes",
        metavar="N",
        callback=_start_clock,
        help="After so many minutes, save and exit with 75. The same command goes on.",
    ),
]
"""A command only has to have a parameter of this type."""
