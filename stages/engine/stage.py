"""How a stage is declared: what it reads, what shapes it and what it writes. Nothing here imports torch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import ClassVar, Literal, NamedTuple

from ...artifacts.identify import read_record
from ...artifacts.storage import hdf5
from ...artifacts.storage.record import Format, Provenance, Record
from ...core.download import Download
from ...core.errors import InputError
from ...core.progress import QUIET, Progress
from ...core.shard import Shard
from .. import pipeline
from ..settings import Section
from ..settings.flags import Flag
from ..settings.recorded import setting_differences
from ..workspace import Workspace
from .context import Outcome


class Input(NamedTuple):
    """An artifact that a stage reads, or only the share of it that belongs to one split's images.

    Shares are why new test images or a corrected test caption retrain nothing.
    """

    artifact: str
    split: str | None = None
    per_image: bool = False
    """The output has a row for each of its images. These are compared one by one, and not recorded."""

    @property
    def key(self) -> str:
        """Its name in a record, such as `features.val`."""
        return f"{self.artifact}.{self.split}" if self.split else self.artifact

    def digest(self, workspace: Workspace) -> str:
        return pipeline.artifacts()[self.artifact].digest(workspace, self.split)

    @property
    def files(self) -> Sequence[str]:
        """The artifacts that hold it."""
        return pipeline.artifacts()[self.artifact].view_of or [self.artifact]


@dataclass(frozen=True)
class Artifact:
    """A file in the run directory. As it stands, it is JSON or HDF5 with its record at the top."""

    name: str
    format: Format
    title: str = ""
    """What messages call it, if not by its name."""
    by_selection: bool = False
    """Each choice of images has a file of its own, such as `captions-val.json`."""
    view_of: tuple[str, ...] = ()
    """For one that is no file itself: the artifacts that it is read from."""

    def record(self, workspace: Workspace) -> Record:
        """Or an InputError, if the file is missing or damaged."""
        return read_record(workspace.path(self.name), self.format)

    def digest(self, workspace: Workspace, split: str | None) -> str:
        """What a stage that reads it records."""
        return self.record(workspace).digest

    def check(self, workspace: Workspace, reader: "Stage") -> None:
        """Refuses if it does not belong with what else the stage reads. By default, if it is stale."""
        from .plan import plan

        if not self.view_of:
            maker = pipeline.maker_of(self.name)
            for status in [each for each in plan(workspace, maker.name).due if each.stage is maker]:
                raise InputError(
                    f"{maker.path(workspace)} is out of date: {'; '.join(status.reasons)}. "
                    f"Run `capt run {maker.name}` first."
                )

    def outdated(self, workspace: Workspace) -> tuple[list[str], list[str]]:
        """With a row for each image: the ids that it lacks or has in an old form, and those that vanished."""
        return [], []

    def companions(self, workspace: Workspace) -> list[tuple[Path, Format]]:
        """The other files that are written with it."""
        return []


class Revision(NamedTuple):
    """A fix that changes what a stage computes from the same settings and inputs.

    To add one, raise `REVISION`, which every record holds. Artifacts that it does not touch stay fresh.
    """

    number: int
    change: str
    touches: Callable[[Workspace], bool]


class Sharding(NamedTuple):
    """How the shards of a stage divide its images."""

    agreed: Callable[[Workspace], Provenance]
    """What they must have in common besides the stage's provenance, such as the list that they divide."""
    block: Callable[[Workspace], int] = lambda workspace: 1
    """The size of a batch, where an image's neighbours in one can change the last bits of its result."""


class Change(NamedTuple):
    """A reason to run a stage again that its record cannot show."""

    reason: str
    splits: Iterable[str] = ()
    """Those whose share of the artifact is sure to change."""


class Stage(ABC):
    """A stage's declaration. Its one instance is the stage's public function.

    The work is in `work.py` beside it, which is imported only when the stage runs. That has
    `run(context)`, or for a stage with `sharding`, `run_shard(context, share)` and `join(context, rows)`.
    """

    output: ClassVar[Artifact]
    views: ClassVar[Sequence[Artifact]] = ()
    kind: ClassVar[Literal["cpu", "inference", "extraction", "training"]] = "cpu"
    """All but "cpu" can use a GPU. The last two are expensive, and are never replaced without `--force`."""
    flags: ClassVar[Sequence[Flag]] = ()
    Settings: ClassVar[type[Section] | None] = None
    """Settings of its own, in a section that is named after its output."""
    sharding: ClassVar[Sharding | None] = None
    revisions: ClassVar[Sequence[Revision]] = ()
    memory_setting: ClassVar[str] = ""
    """What to lower when it runs out of memory."""

    def __init__(self) -> None:
        self.__name__ = self.__qualname__ = self.__module__.rpartition(".")[2]
        self.name = self.__name__.replace("_", "-")

    def __call__(
        self,
        workspace: Workspace,
        *,
        out: Path | None = None,
        force: bool = False,
        shard: Shard | None = None,
        progress: Progress = QUIET,
    ) -> Outcome:
        """Makes the artifact unless it is fresh. `force` redoes fresh work, or replaces a checkpoint."""
        from .running import run_stage

        return run_stage(self, workspace, Path(out) if out else None, force, shard, progress)

    def __reduce__(self) -> str:
        return self.__name__  # Like a function, it is pickled by its name.

    def __repr__(self) -> str:
        return f"<stage {self.name}>"

    @abstractmethod
    def inputs(self, workspace: Workspace) -> list[Input]:
        """What it reads of other stages' artifacts."""

    @abstractmethod
    def params(self, workspace: Workspace) -> Provenance:
        """The settings that shape its output, and the digests of the user's files that it reads."""

    def unused(self, workspace: Workspace) -> str | None:
        """Why these settings have no use for it, if they have none."""
        return None

    def skipped(self, workspace: Workspace) -> bool:
        """Whether `capt run` leaves it out. It may still be run alone."""
        return self.unused(workspace) is not None

    def given(self, workspace: Workspace) -> bool:
        """Whether its output was made elsewhere."""
        return workspace.given(self.output.name) is not None

    def changes(self, workspace: Workspace) -> Iterable[Change]:
        """Asked only if its record matches."""
        return ()

    def vanished(self, workspace: Workspace) -> list[str]:
        """What else it was made from that can no longer be read."""
        return []

    def unrecorded(self, workspace: Workspace) -> Sequence[object]:
        """What else tells its work from another run's, for planning before its inputs exist."""
        return []

    def foresee(self, workspace: Workspace) -> Workspace | None:
        """If its work is cheap enough to do while planning: the workspace as it will then be."""
        return None

    def downloads(self, workspace: Workspace) -> list[Download]:
        return []

    def preflight(self, workspace: Workspace) -> None:  # noqa: B027
        """Before a run's first stage: refuses what this one would fail on, such as a missing program."""

    def check_dataset(self, workspace: Workspace) -> None:  # noqa: B027
        """The same for the dataset, if that is known by then."""

    def check(self, workspace: Workspace) -> None:  # noqa: B027
        """Just before it runs: refuses what its inputs' own checks cannot see."""

    def ready(self, workspace: Workspace, progress: Progress) -> bool:
        """Once it is due: fetches what it must see to know its provenance. → whether there is such a thing"""
        return False

    def path(self, workspace: Workspace) -> Path:
        return workspace.path(self.output.name)

    def work(self) -> ModuleType:
        return import_module(".work", self.__module__)

    def provenance(self, workspace: Workspace) -> Provenance:
        """What it would record if it ran now."""
        params, reads = self.params(workspace), self.inputs(workspace)
        settings, digests = params.settings, dict(params.inputs)
        for each in [each for each in reads if not each.per_image]:
            digests[each.key] = None
            with suppress(InputError):
                digests[each.key] = each.digest(workspace)
        if any(each.per_image for each in reads):
            # Parts are named after their provenance, so one that means the same keeps its spelling.
            with suppress(InputError):
                held = hdf5.read_head(self.path(workspace), self.output.format)[0].settings
                settings = settings if setting_differences(held, settings) else held
        return Provenance(settings, digests)

    def shared_provenance(self, workspace: Workspace) -> Provenance:
        """What all the shards of one set have in common."""
        own = self.provenance(workspace)
        more = self.sharding.agreed(workspace) if self.sharding else Provenance()
        return Provenance(own.settings | more.settings, own.inputs | more.inputs)


def describe(key: str) -> str:
    """An input of a record, in words."""
    name, _, split = key.partition(".")
    artifact = pipeline.artifacts().get(name)
    if artifact is None or split not in ("", "train", "val", "test", "ids"):
        return key
    return " ".join(filter(None, ["the", split.replace("ids", "chosen"), artifact.title or name]))
