"""The list of stages. Commands, plans, Slurm jobs and sweeps all follow from their declarations."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `capt --help` reads the names, and waits for no import.
    from .engine.stage import Artifact, Stage

NAMES = (
    "prepare",
    "synthesize",
    "extract-features",
    "parse-triples",
    "train-mil-detector",
    "build-graphs",
    "train-xe",
    "train-scst",
    "decode",
    "score",
)
"""In the order in which they run. The stage `train-xe` is `train_xe` in the package of that name."""


@cache
def stages() -> dict[str, "Stage"]:
    packages = {name: name.replace("-", "_") for name in NAMES}
    return {name: getattr(import_module(f".{each}", __package__), each) for name, each in packages.items()}


@cache
def artifacts() -> dict[str, "Artifact"]:
    return {each.name: each for stage in stages().values() for each in (stage.output, *stage.views)}


def maker_of(artifact: str) -> "Stage":
    return next(stage for stage in stages().values() if stage.output.name == artifact)
