"""A number for each token of each caption of each image, in flat arrays and not as Python's objects."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any


class IdLists(Sequence[list[list[int]]]):
    def __init__(self, images: Iterable[Iterable[Iterable[int]]]) -> None:
        self.ids, self.caption_ends, self.image_ends = array("i"), array("q", [0]), array("q", [0])
        for captions in images:
            for caption in captions:
                self.ids.extend(caption)
                self.caption_ends.append(len(self.ids))
            self.image_ends.append(len(self.caption_ends) - 1)

    def __len__(self) -> int:
        return len(self.image_ends) - 1

    def __getitem__(self, image: Any) -> Any:
        image = range(len(self))[image]
        ends = self.caption_ends[self.image_ends[image] : self.image_ends[image + 1] + 1]
        return [self.ids[start:end].tolist() for start, end in pairwise(ends)]
