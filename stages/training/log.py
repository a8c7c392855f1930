"""Keeps a trainer's log in step with its saved state, so that resuming repeats no row and skips none."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from ...artifacts.trackers import Tracker
from ...artifacts.training_log import EventsWriter, LinesWriter, Row, epoch_row, read_rows, step_row
from ...core.errors import counted, first_line
from ...core.progress import Progress
from ...core.training.state import Epoch, Position, Step


class TrainingLog:
    """Rows wait in memory until it is opened. A log that cannot be written never ends the training."""

    def __init__(
        self,
        path: Path,
        steps_per_epoch: int,
        progress: Progress,
        tracker: Callable[[list[Row]], Tracker] | None = None,
    ) -> None:
        self._tracker = tracker
        self._path, self._steps_per_epoch, self._progress = path, steps_per_epoch, progress
        self._waiting: list[Row] | None = []
        self._writers: dict[Path | str, LinesWriter | EventsWriter | Tracker] = {}

    def __call__(self, event: Step | Epoch) -> None:
        row = step_row(event) if isinstance(event, Step) else self._epoch_row(event)
        if self._waiting is not None:
            self._waiting.append(row)
        for path, writer in list(self._writers.items()):
            with self._or_warn(path):
                writer.add(row)

    def _epoch_row(self, epoch: Epoch) -> Row:
        return epoch_row(epoch, epoch.number * self._steps_per_epoch)

    def resume(self, position: Position) -> None:
        """Drops the rows after the saved position, since those steps are about to be taken again."""
        taken = position.epochs_done * self._steps_per_epoch + position.step
        found: dict[tuple[str, int], Row] = {}
        with suppress(OSError):
            found = {(row["kind"], row["step"]): row for row in read_rows(self._path)}
        steps = [found["step", step] for step in range(1, taken + 1) if ("step", step) in found]
        # The state holds every epoch's measures, so of their rows only the times are needed.
        epochs = [
            row | {"time": found.get(("epoch", row["step"]), row)["time"]}
            for row in map(self._epoch_row, position.history)
        ]
        if lacking := taken - len(steps):
            self._progress.warn(f"{self._path} lacks the rows of {counted(lacking, 'earlier step')}.")
        self._waiting = sorted([*steps, *epochs], key=lambda row: row["step"])
        self.open(keep_previous=False)

    def open(self, keep_previous: bool) -> None:
        """Replaces the files with the rows so far, unless that has been done."""
        if (rows := self._waiting) is None:
            return
        self._waiting = None
        with self._or_warn(self._path):
            self._writers[self._path] = LinesWriter(self._path, rows, keep_previous)
        if self._writers and find_spec("tensorboard"):
            with self._or_warn(folder := self._path.with_suffix("")):
                self._writers[folder] = EventsWriter(folder, rows)
        if self._tracker:
            with self._or_warn(name := "of tracking.service"):
                self._writers[name] = self._tracker(rows)

    def sync(self) -> None:
        """Before a state is saved, so that no state is ever ahead of its log."""
        for path, writer in list(self._writers.items()):
            with self._or_warn(path):
                writer.sync()

    def close(self, finished: bool) -> None:
        for path, writer in self._writers.items():
            try:
                writer.close(finished)
            except Exception as error:
                self._progress.warn(f"The log {path} may lack its last rows: {first_line(error)}.")

    @contextmanager
    def _or_warn(self, path: Path | str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # A TensorBoard that does not match its protobuf raises nearly anything.
            if writer := self._writers.pop(path, None):
                with suppress(Exception):
                    writer.close(finished=False)
            self._progress.warn(f"Training goes on without the log {path}: {first_line(error)}.")
