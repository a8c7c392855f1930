"""The settings of experiment trackers."""

from typing import Annotated, Literal

from pydantic import Field

from .section import Section, setting


class TrackingSettings(Section):
    """Where the trainers' logs go, besides the run directory."""

    service: Literal["wandb", "mlflow"] | None = setting(
        None, '"wandb" or "mlflow". Its own environment variables say where it writes. Unset: neither.'
    )
    project: Annotated[str, Field(min_length=1)] = setting("capt", "W&B's project, or MLflow's experiment.")
