"""How captions and nodes of unequal number and length are laid out in tensors.

Everything here is worked out on the host, so that a model never has to ask a device for a size.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import pad

T = TypeVar("T")
PerImage = Sequence[Sequence[Sequence[int]]]
"""For each image, a list of numbers for each of its captions."""

IGNORED = -100
"""The target of a place that is only padding. `cross_entropy` passes over it."""


def map_tensors(change: Callable[[Tensor], Tensor], batch: T) -> T:
    """A tuple, named or not, with all its tensors changed, at any depth."""
    if isinstance(batch, Tensor):
        return cast(T, change(batch))
    if isinstance(batch, tuple):
        return cast(T, getattr(batch, "_make", tuple)(map_tensors(change, field) for field in batch))
    return batch


def to_device(batch: T, device: torch.device) -> T:
    return map_tensors(lambda tensor: tensor.to(device, non_blocking=device.type == "cuda"), batch)


def joined(arrays: Iterable[NDArray[Any] | Tensor]) -> Tensor:
    """End to end. Features that are kept on a device are tensors, and stay there."""
    first, *rest = arrays
    return (
        torch.cat([first, *cast(Any, rest)])
        if isinstance(first, Tensor)
        else torch.from_numpy(np.concatenate([first, *rest]))
    )


def bucket(size: int) -> int:
    """The next of 8, 12, 16, 24, 32, 48 and so on, so that static shapes are few."""
    power = 1 << max(size - 1, 7).bit_length()
    return power * 3 // 4 if power > 8 and size <= power * 3 // 4 else power


def sums_by(owners: Tensor, rows: Tensor, count: int) -> Tensor:
    """(count, width): the sum of each owner's rows. Each kind of device has its own way to fix the order."""
    zeros = rows.new_zeros(count, rows.shape[1])
    return zeros.index_put((owners,), rows, True) if rows.is_cuda else zeros.index_add(0, owners, rows)


class Ragged(NamedTuple):
    """Where a flat list of items, image after image, lies in a padded (images, most) grid."""

    slots: Tensor
    mask: Tensor

    @classmethod
    def of(cls, counts: Sequence[int]) -> "Ragged":
        mask = torch.arange(max(counts)) < torch.tensor(counts)[:, None]
        return cls(mask.flatten().nonzero()[:, 0], mask)

    def pad(self, items: Tensor) -> Tensor:
        """(items, width) → (images, most, width), with zeros for padding."""
        if len(items) == self.mask.numel():
            return items.view(*self.mask.shape, items.shape[1]) * self.mask[:, :, None]
        grid = items.new_zeros(self.mask.numel(), items.shape[1]).index_copy(0, self.slots, items)
        return grid.view(*self.mask.shape, items.shape[1])

    def filled(self) -> tuple["Ragged", Tensor]:
        """For static shapes: a bucket wide, with an item in every cell. → it, and the real items' places"""
        images, most = self.mask.shape
        mask = pad(self.mask, (0, bucket(most) - most))
        return Ragged(torch.arange(images * bucket(most)), mask), mask.flatten().nonzero()[:, 0]

    def spread(self, items: Tensor, places: Tensor) -> Tensor:
        """For a `filled` layout: the items in their places, and zeros as the rest."""
        grid = items.new_zeros(len(self.slots), *items.shape[1:])
        return grid.index_copy_(0, to_device(places, items.device), items)

    @property
    def real(self) -> Tensor:
        """(items,): false for those that only fill a cell."""
        return self.mask.flatten()[self.slots]


class Rows(NamedTuple):
    """The captions being written. Each has a slot in an (images, per_image) grid, so that all the captions,
    samples or beams of an image read one copy of it."""

    slots: Tensor
    images: Tensor
    per_image: int
    room: int = 0
    """With static shapes, the most steps that there will be. Every slot then has a row, in order."""

    @classmethod
    def of(cls, slots: Tensor, per_image: int, room: int = 0) -> "Rows":
        return cls(slots, slots // per_image, per_image, room)

    def first(self, count: int) -> "Rows":
        return Rows(self.slots[:count], self.images[:count], self.per_image, self.room)


class PackedCaptions(NamedTuple):
    """Real tokens only, step after step. The longest captions come first, so the batch just shrinks."""

    rows: Rows
    sizes: list[int]
    """How many captions are still going at each step."""
    inputs: Tensor
    targets: Tensor
    owners: Tensor
    """Which caption, in the order given, each token belongs to."""
    steps: Tensor

    @classmethod
    def of(cls, images: PerImage, bos: int) -> "PackedCaptions":
        """From the token ids of each image's captions."""
        grid = Ragged.of([len(captions) for captions in images])
        captions = [caption for image in images for caption in image]
        lengths = torch.tensor([len(caption) for caption in captions])
        longest_first = lengths.argsort(descending=True, stable=True)
        going = torch.arange(int(lengths.max()))[:, None] < lengths[longest_first]  # (steps, captions)
        steps, ranks = going.nonzero(as_tuple=True)
        owners = longest_first[ranks]
        tokens = padded([[bos, *caption] for caption in captions])
        rows = Rows.of(grid.slots[longest_first], grid.mask.shape[1])
        return cls(
            rows, going.sum(1).tolist(), tokens[owners, steps], tokens[owners, steps + 1], owners, steps
        )

    @classmethod
    def padded(cls, images: PerImage, bos: int, steps: int) -> "PackedCaptions":
        """For static shapes: no caption ever ends. The images must have equally many, which may be empty."""
        captions = [caption for image in images for caption in image]
        count, targets = len(captions), padded(captions, steps, IGNORED).T
        inputs = pad(targets[:-1], (0, 0, 1, 0), value=bos).masked_fill(targets == IGNORED, bos)
        rows, places = Rows.of(torch.arange(count), len(images[0]), steps), torch.arange(steps * count)
        return cls(
            rows, [count] * steps, inputs.flatten(), targets.flatten(), places % count, places // count
        )

    @property
    def slots(self) -> Tensor:
        """For each token, the slot of its caption."""
        return torch.cat([self.rows.slots[:size] for size in self.sizes])

    def alongside(self, values: Sequence[Sequence[int]]) -> Tensor:
        """A value for each token of each caption, such as its tag, in the order of `targets`."""
        return padded(values, len(self.sizes), IGNORED)[self.owners, self.steps]


def padded(sequences: Sequence[Sequence[int]], least_length: int = 0, padding: int = 0) -> Tensor:
    grid = np.full((len(sequences), max(least_length, *map(len, sequences))), padding, np.int64)
    for row, sequence in zip(grid, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(grid)
