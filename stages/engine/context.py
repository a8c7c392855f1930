"""What a stage is handed, and what it hands back."""

from dataclasses import dataclass, field
from pathlib import Path

from ...artifacts.storage.record import Provenance
from ...core.progress import Progress
from ..settings import Settings
from ..workspace import Workspace


@dataclass(frozen=True)
class StageContext:
    workspace: Workspace
    out: Path
    provenance: Provenance
    progress: Progress
    afresh: bool
    """Use nothing that an earlier run of the stage left."""

    @property
    def settings(self) -> Settings:
        return self.workspace.settings


@dataclass(frozen=True)
class Outcome:
    stage: str
    path: Path
    ran: bool
    summary: list[str] = field(default_factory=list)
    whole: bool = True
    """False for a shard that has finished and left it to another to write the artifact."""
    state: str = "fresh"
    """Of a stage that did not run: its state in `status`, or "unused" if the recipe has no use for it."""
