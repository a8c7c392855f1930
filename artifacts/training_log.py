"""A trainer's log: JSON Lines with a row for each step and each epoch, and the same as TensorBoard events."""

import json
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.training.state import Epoch, Step
from .storage.files import write_text
from .storage.record import Format

Row = dict[str, Any]

LOG = Format("capt.log", 1, "run", (".jsonl",), lambda _, head: b'{"kind": "'.startswith(head[:10]))

_EVENTS = "events.out.tfevents.{}.capt"


def log_path(model: Path) -> Path:
    """`xe.h5` logs to `logs/xe.jsonl`, and its events go to the folder `logs/xe`."""
    return model.parent / "logs" / f"{model.stem}.jsonl"


def step_row(step: Step) -> Row:
    optimiser = {"learning_rate": step.learning_rate, "gradient_norm": step.gradient_norm}
    return _row("step", step.epoch, step.number) | {"training": step.measures, "optimiser": optimiser}


def epoch_row(epoch: Epoch, step: int) -> Row:
    return _row("epoch", epoch.number, step) | {"training": epoch.training, "validation": epoch.validation}


def _row(kind: str, epoch: int, step: int) -> Row:
    return {"kind": kind, "epoch": epoch, "step": step, "time": round(time.time(), 3)}


def scalars_of(row: Row) -> dict[str, float]:
    """Under the names that dashboards show."""
    titles = {"training": "epoch" if row["kind"] == "epoch" else "training"}
    return {
        f"{titles.get(group, group)}/{name}": value
        for group in ("training", "optimiser", "validation")
        for name, value in row.get(group, {}).items()
    }


def read_rows(path: Path) -> Iterator[Row]:
    """The rows that are whole. A process that was killed may have left half of one."""
    with suppress(FileNotFoundError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, RecursionError):
                match row := json.loads(line):
                    case {"kind": "step" | "epoch", "epoch": int(), "step": int(), "time": float() | int()}:
                        yield row


class LinesWriter:
    """Starts the file again with `rows`, and adds to it."""

    def __init__(self, path: Path, rows: Iterable[Row], keep_previous: bool) -> None:
        write_text(path, "".join(map(_line, rows)), LOG, keep_previous)
        self._file = path.open("ab", buffering=0)  # for `tail -f`

    def add(self, row: Row) -> None:
        self._file.write(_line(row).encode())

    def sync(self) -> None:
        os.fsync(self._file.fileno())

    def close(self, finished: bool) -> None:
        self._file.close()


def _line(row: Row) -> str:
    return json.dumps(row) + "\n"


class EventsWriter:
    """The same for TensorBoard. The file gets a new name, since a running TensorBoard remembers its place
    in each. This uses none of torch's `SummaryWriter`, whose thread would hide a failure to write."""

    def __init__(self, folder: Path, rows: Iterable[Row]) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        folder.mkdir(exist_ok=True)
        for earlier in folder.glob(_EVENTS.format("*")):
            earlier.unlink()
        self._event = Event
        self._records = RecordWriter((folder / _EVENTS.format(time.time_ns())).open("wb", buffering=0))
        self._records.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        event = self._event(wall_time=row["time"], step=row["step"])
        for name, value in scalars_of(row).items():
            event.summary.value.add(tag=name, simple_value=value)
        self._records.write(event.SerializeToString())

    def sync(self) -> None:
        """Nothing is lost with these, since a resumed run writes them again from the lines."""

    def close(self, finished: bool) -> None:
        self._records.close()
