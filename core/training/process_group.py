"""The processes that train one model together. This is a group of one, which has nobody to talk to."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TypeVar

from torch import Tensor, nn

from ..errors import CaptError
from ..hardware import Hardware, choose_hardware
from ..signals import stop_requests

A = TypeVar("A")
B = TypeVar("B")


class ProcessLost(CaptError):
    """Another process has died, or cannot be reached."""


class ProcessGroup:
    """All its processes make the same calls in the same order. Only rank 0 writes and prints."""

    rank, size = 0, 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def share(self, items: Sequence[A]) -> Sequence[A]:
        """This process's run of the items. With fewer items than processes, some get none."""
        each, extra = divmod(len(items), self.size)
        start = self.rank * each + min(self.rank, extra)
        return items[start : start + each + (self.rank < extra)]

    def shared_out(
        self, work: Callable[[Sequence[A]], Generator[B, None, None]], items: Sequence[A]
    ) -> list[B]:
        """`list(work(items))`, where `work` gives a result for each item. A stop cuts it short."""
        mine, results = self.share(items), []
        with stop_requests() as stop, closing(work(mine)) as coming:
            for result in coming:
                results.append(result)
                if len(results) < len(mine):
                    stop.check()
        return [result for each in self.all_gather(results) for result in each]

    def all_gather(self, value: A) -> list[A]:
        """The value of each process, by rank."""
        return [value]

    def broadcast(self, make: Callable[[], A]) -> A:
        """What `make` gives in rank 0, which alone calls it."""
        return make()

    def all_reduce(
        self, parameters: Sequence[nn.Parameter], measures: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """Leaves each parameter with the sum of the processes' gradients. → the sums of their measures"""
        return measures

    def hardware(self, device: str, precision: str) -> Hardware:
        return choose_hardware(device, precision)

    @contextmanager
    def jointly(self, task: Callable[["ProcessGroup"], object]) -> Iterator[None]:
        """The others do `task` while rank 0 does the block. An error in any process ends it in all."""
        yield


SINGLE_PROCESS = ProcessGroup()
