"""An image and its captions, as other people's files give them."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from ...core.charts.chart import Chart
from ..dataset import SPLITS, Entry, ImageId, Split

LIST = "a list of names"
"""The format of a source that may only pick among the images of another."""

TEXTS = "a text file for each image"
"""The format of a folder whose images are in another."""

NO_CAPTION = ("error", "no_chart")
"""After these statuses of `capt caption` comes a reason, unless that has a column of its own."""
STATUSES = ("ok", "partial", *NO_CAPTION)

WrittenId = Annotated[
    ImageId, BeforeValidator(lambda id: int(id) if isinstance(id, float) and id.is_integer() else id)
]
"""pandas writes 42 as 42.0 in a column that once had a gap."""

_SPLIT_NAMES: dict[Split, str] = {
    "train": "train|training|restval",
    "val": "val|valid|validation|dev|development",
    "test": "test|testing",
}


@dataclass(slots=True)
class CaptionedImage:
    id: ImageId
    """The same as `file` where the format has no ids."""
    file: str
    """Empty where the format has no file names."""
    split: Split | None = None
    captions: list[str] = field(default_factory=list)
    chart: Chart | None = None
    labels: list[str] = field(default_factory=list)
    group: str = ""
    torn: bool = False
    """It was given more than one split."""
    flagged: int = 0
    """The captions that were left out because, as in VizWiz, they are marked as spam or as a stock phrase."""

    @classmethod
    def of(cls, entry: Entry) -> "CaptionedImage":
        return cls(entry.id, entry.file, entry.split, entry.captions, entry.chart, entry.labels)

    def put_in(self, split: Split | None) -> None:
        """Of two splits the later one wins, so that nothing held out is trained on."""
        if split and self.split and split != self.split:
            self.split, self.torn = max(split, self.split, key=SPLITS.index), True
        elif split:
            self.split = split


@dataclass(frozen=True)
class Source:
    images: list[CaptionedImage]
    format: str
    """What it was taken for, in words."""
    choices: Container[str] = ()
    """The fields of `ColumnOptions` that had a say in it. A flag for any other column or sheet is refused."""
    root: Path | None = None
    """Of capt's own dataset, whose files are exact paths from there."""
    pictures: Sequence[Callable[[], Iterator[tuple[str, bytes]]]] = field(default=(), compare=False)
    """Where the source holds them: for each of its files, what streams their names and contents."""


def split_named(name: str) -> Split | None:
    """The split that a cell, a sheet or a folder such as `Validation` or `train2014` stands for."""
    name = unicodedata.normalize("NFKC", name).strip(" .")
    for split, names in _SPLIT_NAMES.items():
        if re.fullmatch(rf"(?:{names})[ _-]?(?:set|\d*)", name, re.IGNORECASE):
            return split
    return None
