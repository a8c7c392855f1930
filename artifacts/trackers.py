"""A trainer's log in Weights & Biases or MLflow, through their clients, wherever those are set to write."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .storage.record import digest_of
from .training_log import Row, scalars_of

_SEND_SECONDS, _MLFLOW_BATCH = 10, 900
_SENT_TAG = "capt.sent"


class TrackedRun(NamedTuple):
    project: str
    group: str
    """The run directory, which all its trainers share."""
    trainer: str
    settings: Mapping[str, Any]

    @property
    def name(self) -> str:
        return f"{self.group}/{self.trainer}"


class Tracker(ABC):
    """A training is known by its log's first row, so it is one run there however often it is resumed."""

    def __init__(self, run: TrackedRun, rows: Iterable[Row]) -> None:
        self._run = run
        self._sent: int | None = None
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        if self._sent is None:
            self._sent = self._start(digest_of([self._run.trainer, row])[:16])
        if _place(row) > self._sent:
            self._send(row)

    @abstractmethod
    def _start(self, id: str) -> int:
        """→ the place of the last row that the run has already"""

    @abstractmethod
    def _send(self, row: Row) -> None: ...

    def sync(self) -> None:  # noqa: B027
        """Sends what waits."""

    @abstractmethod
    def close(self, finished: bool) -> None: ...


def _place(row: Row) -> int:
    """An epoch's row follows that of its last step."""
    return int(2 * row["step"] + (row["kind"] == "epoch"))


class WandbTracker(Tracker):
    _client: Any = None

    def _start(self, id: str) -> int:
        import wandb

        run = self._run
        self._client = wandb.init(
            project=run.project,
            group=run.group,
            job_type=run.trainer,
            name=run.name,
            id=id,
            resume="allow",
            reinit="create_new",
            config=dict(run.settings),
            settings=wandb.Settings(console="off", quiet=True),
        )
        return int(2 * self._client.step - 1)

    def _send(self, row: Row) -> None:
        self._client.log(scalars_of(row), step=row["step"], commit=row["kind"] == "epoch")

    def close(self, finished: bool) -> None:
        if self._client:
            self._client.finish(exit_code=int(not finished))


class MlflowTracker(Tracker):
    _id = ""

    def _start(self, id: str) -> int:
        from mlflow import MlflowClient
        from mlflow.entities import Param

        self._client, run = MlflowClient(), self._run
        self._waiting: list[Any] = []
        self._last, self._sent_at = -1, time.monotonic()
        found = self._client.get_experiment_by_name(run.project)
        experiment = found.experiment_id if found else self._client.create_experiment(run.project)
        for earlier in self._client.search_runs([experiment], f"tags.`capt.id` = '{id}'"):
            self._id = earlier.info.run_id
            self._client.update_run(self._id, "RUNNING")
            return int(earlier.data.tags.get(_SENT_TAG, -1))
        tags = {"capt.id": id, "capt.run": run.group}
        self._id = self._client.create_run(experiment, tags=tags, run_name=run.name).info.run_id
        # They can never be changed there, and `epochs` may be raised.
        fixed = {key: value for key, value in run.settings.items() if not key.endswith(".epochs")}
        self._client.log_batch(self._id, params=[Param(key, str(value)) for key, value in fixed.items()])
        return -1

    def _send(self, row: Row) -> None:
        from mlflow.entities import Metric

        when, self._last = int(1000 * row["time"]), _place(row)
        self._waiting += [Metric(name, value, when, row["step"]) for name, value in scalars_of(row).items()]
        if len(self._waiting) >= _MLFLOW_BATCH or time.monotonic() - self._sent_at >= _SEND_SECONDS:
            self.sync()

    def sync(self) -> None:
        from mlflow.entities import RunTag

        if self._id and self._waiting:
            metrics, self._waiting, self._sent_at = self._waiting, [], time.monotonic()
            self._client.log_batch(self._id, metrics, tags=[RunTag(_SENT_TAG, str(self._last))])

    def close(self, finished: bool) -> None:
        if self._id:
            self.sync()
            self._client.set_terminated(self._id, "FINISHED" if finished else "KILLED")


TRACKERS: dict[str, type[Tracker]] = {"wandb": WandbTracker, "mlflow": MlflowTracker}
