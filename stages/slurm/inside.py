"""What a job does on its node, with the settings that were frozen for it."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ...artifacts.checkpoints import read_state_head
from ...artifacts.run_file import read_run_file
from ...artifacts.storage.files import in_turn, read_lines, write_text
from ...artifacts.storage.parts import parts_folder
from ...artifacts.storage.record import digest_of
from ...artifacts.storage.shards import ShardSet
from ...artifacts.submission import Frozen, Submission, Task
from ...core.errors import CaptError, InputError, listing
from ...core.progress import Progress
from ...core.shard import Shard
from .. import pipeline
from ..engine.context import Outcome
from ..engine.freshness import assess
from ..engine.stage import Stage
from ..settings.configuration import Recipe
from ..sweep.plan import Sweep, SweepCell
from ..sweep.results import resampled_scores
from ..sweep.running import Worker
from ..workspace import Workspace
from .consent import has_consent

_MOST_IDLE_STOPS = 3


@dataclass(frozen=True)
class RunningJob:
    submission: Submission
    frozen: Frozen
    name: str
    shard: Shard | None

    @classmethod
    def enter(cls, folder: Path, name: str, shard: Shard | None) -> "RunningJob":
        submission = Submission(folder.resolve())
        frozen = submission.frozen()
        if name not in frozen.tasks:
            raise InputError(f"{folder} has no job {name}. Its jobs are {listing(frozen.tasks)}.")
        os.chdir(frozen.working_directory)  # Relative paths start there, wherever set-up lines have gone.
        return cls(submission, frozen, name, shard)

    @property
    def task(self) -> Task:
        return self.frozen.tasks[self.name]

    @cached_property
    def sweep(self) -> Sweep:
        if self.frozen.sweep is None:
            raise InputError(f"{self.name} in {self.submission.folder} is not a job of a sweep.")
        return Sweep.of(self.frozen.sweep, self.submission.directory, self.frozen.once, self._recipe)

    @cached_property
    def workspace(self) -> Workspace:
        if self.task.cell:
            return self.sweep.workspace(self._cell)
        directory, overrides = self.submission.directory, self.frozen.overrides
        remembered = read_run_file(directory)
        since = remembered.overrides.keys() - overrides.keys() if remembered else ()
        opened = Workspace.open(self._recipe, directory, overrides, once=self.frozen.once, forget=since)
        # What the run has been told since neither reaches this job, nor is undone by it.
        return replace(opened, newly_set=frozenset(), forgotten=frozenset())

    def run(self, progress: Progress) -> Outcome:
        stage = pipeline.stages()[self.task.stage]
        status = assess(self.workspace, stage)
        # On a stage that is fresh, force would start the work over. A shard may have another set in its way.
        needed = status.destroys or (status.due and self.shard is not None)
        force = needed and self._may_replace(self.workspace, stage)
        outcome = stage(self.workspace, force=force, shard=self.shard, progress=progress)
        if self.task.cell and stage.name == "score":
            resampled_scores(self.workspace)
        return outcome

    def share(self, progress: Progress) -> None:
        """Links into a sweep's cell what the other cells have made for it. One task of an array does it."""
        worker = Worker(self.sweep, list(map(Path, self.frozen.donors)), self._may_replace, progress)
        done = self.submission.note(self.name, None, ".shared")
        with in_turn(self.workspace.run_dir, "capt job"):
            if not done.exists():
                worker.catch_up(self._cell, pipeline.stages()[self.task.stage])
                done.touch()

    def note_stop(self) -> None:
        """Raises if to start again would be to stop at the same place again, for ever."""
        file = self.submission.note(self.name, self.shard.index if self.shard else None, ".stops")
        marks = [*(read_lines(file) if file.exists() else []), digest_of(self._work_saved())]
        write_text(file, "".join(f"{mark}\n" for mark in marks))
        if marks[-_MOST_IDLE_STOPS:] == marks[-1:] * _MOST_IDLE_STOPS:
            stage = self.task.stage if self.task.stage in pipeline.stages() else "score"
            raise CaptError(
                f"{self.name} was stopped {_MOST_IDLE_STOPS} times at the same place, so it is not requeued. "
                f"Raise slurm.{stage}.time, and submit again."
            )

    def _work_saved(self) -> list[str]:
        """It changes when work is saved, and not when the same is saved again."""
        if not (stage := pipeline.stages().get(self.task.stage)):
            return []
        out = stage.path(self.workspace)
        heads = map(read_state_head, sorted(out.parent.glob(f"{out.stem}*.state.h5")))
        folders = [parts_folder(out), *([shards.folder] if (shards := ShardSet.read(out)) else [])]
        files = sorted(file.name for folder in folders for file in folder.glob("[!.]*"))
        return [*(str(head[1]) for head in heads if head), *files]

    def _may_replace(self, workspace: Workspace, stage: Stage) -> bool:
        return has_consent(self.frozen, self.task.cell, workspace, stage)

    @property
    def _recipe(self) -> Recipe:
        return Recipe(self.frozen.recipe, self.frozen.recipe_text)

    @property
    def _cell(self) -> SweepCell:
        return next(cell for cell in self.sweep.cells() if cell.name == self.task.cell)
