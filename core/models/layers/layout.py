"""How captions and nodes of unequal number and length are laid out in tensors.

Everything here is worked out on the host, so that a model never has to ask a device for a size.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

T = TypeVar("T")


def to_device(batch: T, device: torch.device) -> T:
    """A tuple, named or not, with all its tensors, at any depth, on `device`."""
    if isinstance(batch, Tensor):
        return cast(T, batch.to(device))
    if isinstance(batch, tuple):
        return cast(T, getattr(batch, "_make", tuple)(to_device(field, device) for field in batch))
    return batch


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
        grid = items.new_zeros(self.mask.numel(), items.shape[1]).index_copy(0, self.slots, items)
        return grid.view(*self.mask.shape, items.shape[1])


class Rows(NamedTuple):
    """The captions being written. Each has a slot in an (images, per_image) grid, so that all the captions,
    samples or beams of an image read one copy of it."""

    slots: Tensor
    images: Tensor
    per_image: int

    @classmethod
    def of(cls, slots: Tensor, per_image: int) -> "Rows":
        return cls(slots, slots // per_image, per_image)

    def first(self, count: int) -> "Rows":
        return Rows(self.slots[:count], self.images[:count], self.per_image)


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
    def of(cls, images: Sequence[Sequence[Sequence[int]]], bos: int) -> "PackedCaptions":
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

    @property
    def slots(self) -> Tensor:
        """For each token, the slot of its caption."""
        return torch.cat([self.rows.slots[:size] for size in self.sizes])

    def alongside(self, values: Sequence[Sequence[int]]) -> Tensor:
        """A value for each token of each caption, such as its tag, in the order of `targets`."""
        return padded(values)[self.owners, self.steps]


def padded(sequences: Sequence[Sequence[int]]) -> Tensor:
    grid = np.zeros((len(sequences), max(map(len, sequences))), np.int64)
    for row, sequence in zip(grid, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(grid)
