"""Getting batches onto a GPU while it works on earlier ones."""

from collections.abc import Callable, Iterable, Iterator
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
    copying, computing = torch.cuda.Stream(device), torch.cuda.current_stream(device)

    def moved(tensor: Tensor) -> Tensor:
        there = tensor.pin_memory().to(device, non_blocking=True) if tensor.is_cpu else tensor
        there.record_stream(computing)  # Or its memory could be used again while the model still reads it.
        return there

    def sent(item: A) -> B:
        with torch.cuda.stream(copying):
            batch = map_tensors(moved, load(item))
        copying.synchronize()  # Only this worker waits.
        return batch

    yield from prefetched(sent, items, workers)
