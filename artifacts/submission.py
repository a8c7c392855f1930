"""`slurm/<number>/` in a run directory: one submission's frozen settings, its jobs, and what they leave."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .storage.files import read_document, write_json
from .storage.record import Format
from .sweep_file import SweepFile

FROZEN = Format("capt.submission", 1, "submit", (".json",))
JOBS = Format("capt.jobs", 1, "submit", (".json",))


@dataclass(frozen=True)
class Task:
    """What one job is to do."""

    stage: str
    """Or "table", with which a sweep ends."""
    cell: str | None = None
    shards: int = 1


@dataclass(frozen=True)
class Frozen:
    """All that the jobs know. It is never written again, and they read no pipeline file."""

    working_directory: str
    recipe: str
    recipe_text: str
    overrides: dict[str, Any] = field(default_factory=dict)
    once: dict[str, Any] = field(default_factory=dict)
    sweep: SweepFile | None = None
    donors: list[str] = field(default_factory=list)
    tasks: dict[str, Task] = field(default_factory=dict)
    """By the job's name."""
    replaceable: dict[str, list[str]] = field(default_factory=dict)
    """What --force gave up: fingerprints of the work that was there, by cell and stage."""


@dataclass(frozen=True)
class Submitted:
    name: str
    id: str
    cluster: str | None
    task: Task
    logs: list[str]
    """One for each shard."""


@dataclass(frozen=True)
class Jobs:
    user: int
    jobs: list[Submitted]


@dataclass(frozen=True)
class Submission:
    folder: Path

    @classmethod
    def latest(cls, directory: Path) -> "Submission | None":
        """The last that got as far as a job."""
        folders = [cls.numbered(directory, number) for number in reversed(_numbers(directory))]
        return next((each for each in folders if (each.folder / "jobs.json").is_file()), None)

    @classmethod
    def following(cls, directory: Path) -> "Submission":
        return cls.numbered(directory, max(_numbers(directory), default=0) + 1)

    @classmethod
    def numbered(cls, directory: Path, number: int | str) -> "Submission":
        return cls(directory / "slurm" / str(number))

    @property
    def directory(self) -> Path:
        """The run's, or the sweep's."""
        return self.folder.parents[1]

    def script(self, name: str) -> Path:
        return self.folder / f"{name}.sbatch"

    def note(self, name: str, shard: int | None, suffix: str) -> Path:
        """A file that a job, or one task of an array, writes about itself."""
        return self.folder / (name + ("" if shard is None else f".{shard}") + suffix)

    def frozen(self) -> Frozen:
        return read_document(self.folder / "settings.json", FROZEN, Frozen)[0]

    def freeze(self, frozen: Frozen) -> None:
        _write(self.folder / "settings.json", FROZEN, frozen)

    def jobs(self) -> Jobs:
        return read_document(self.folder / "jobs.json", JOBS, Jobs)[0]

    def record(self, jobs: Jobs) -> None:
        _write(self.folder / "jobs.json", JOBS, jobs)


def _numbers(directory: Path) -> list[int]:
    return sorted(int(folder.name) for folder in directory.glob("slurm/*") if folder.name.isdecimal())


def _write(path: Path, format: Format, value: Frozen | Jobs) -> None:
    write_json(path, {"format": format.name, "version": format.version, **asdict(value)}, format, indent=2)
