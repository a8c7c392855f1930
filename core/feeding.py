"""Getting batches onto a GPU while it works on earlier ones."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TypeVar

import torch
from torch import Tensor

from .models.layers.layout import map_tensors, to_device
from .prefetch import prefetched

A = TypeVar("A")
B = TypeVar("B")


def fed(load: Callable[[A], B], items: Iterable[A], workers: int, device: torch.device) -> Iterator[B]:
    """`map(load, items)`, on the device. For CUDA, the workers copy from pinned memory on a stream apart."""
    if device.type != "cuda":
        yield from (to_device(batch, device) for batch in prefetched(load, items, workers))
        return
    copying, computing = _copying_stream(device), torch.cuda.current_stream(device)

    def moved(tensor: Tensor) -> Tensor:
        there = tensor.contiguous().pin_memory().to(device, non_blocking=True) if tensor.is_cpu else tensor
        there.record_stream(computing)  # Or its memory could be used again while the model still reads it.
        return there

    def sent(item: A) -> B:
        torch.cuda.set_device(device)  # A new thread begins on the first GPU, which may be another's.
        with torch.cuda.stream(copying):
            batch = map_tensors(moved, load(item))
        copying.synchronize()  # Only this worker waits.
        return batch

    yield from prefetched(sent, items, workers)


@cache
def _copying_stream(device: torch.device) -> torch.cuda.Stream:
    """torch deals out a few streams in turn, so one for each epoch would come to be a CUDA graph's too."""
    return torch.cuda.Stream(device)
