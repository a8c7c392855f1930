"""What the three trainers share. This module has the torch-free part of their declarations."""

from importlib.util import find_spec
from typing import Any

from ...core.errors import InputError
from ..engine.selection import captioned
from ..engine.stage import Input, Stage
from ..settings.flags import FILES, HARDWARE, TRAIN_ON, Flag
from ..workspace import Workspace

GIVEN_MODEL = "a trained model is given"


class TrainingStage(Stage):
    kind = "training"

    def preflight(self, workspace: Workspace) -> None:
        if (service := workspace.settings.tracking.service) and not find_spec(service):
            raise InputError(f"tracking.service needs its client. Run `pip install {service}`, or unset it.")

    def check(self, workspace: Workspace) -> None:
        self.preflight(workspace)

    def check_dataset(self, workspace: Workspace) -> None:
        for split in ("train", "val"):
            captioned(workspace, split)

    def schedule(self, workspace: Workspace) -> dict[str, Any]:
        """The settings of its own section that shape the model."""
        own = workspace.settings.flat(self.output.name, "micro_batch_size", "save_minutes", "rewards")
        return {"seed": workspace.settings.seed} | own | learning_from_validation(workspace)


def training_flags(section: str) -> tuple[Flag, ...]:
    return (
        Flag("--epochs", f"{section}.epochs"),
        Flag("--batch-size", f"{section}.batch_size"),
        Flag("--learning-rate", f"{section}.learning_rate", "RATE"),
        Flag("--micro-batch-size", f"{section}.micro_batch_size", remembered=False),
        TRAIN_ON,
        Flag("--seed", "seed"),
        *HARDWARE,
        *FILES,
    )


def learned_from(workspace: Workspace, *artifacts: str) -> list[Input]:
    """Their shares of the training and validation splits."""
    splits = dict.fromkeys([*workspace.settings.model.train_on, "val"])
    return [Input(artifact, split) for artifact in artifacts for split in splits]


def learning_from_validation(workspace: Workspace) -> dict[str, Any]:
    """A stage's inputs tell which splits it learns from, but for `val`, which it reads either way."""
    train_on = workspace.settings.model.train_on
    return {"model.train_on": train_on} if "val" in train_on else {}
