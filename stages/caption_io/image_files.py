"""From the names that a user gives to the bytes of image files."""

import io
import os
import re
import stat
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import Image

from ...artifacts.dataset import Box, Dataset, Entry
from ...artifacts.image_folder import is_image_name, walk
from ...artifacts.limits import FILE_BYTES
from ...artifacts.tables.names import is_page_name
from ...core.errors import counted, listing
from ...core.progress import QUIET, Progress
from ...core.reading.decoding import decode_chart
from ...core.vision.images import UnreadableImage

_NO_PICTURES = re.compile(
    r"\.(?:txt|caption|jsonl?|ndjson|[ct]sv|md|toml|ya?ml|xm[lp]|log|db|ini|h5|np[yz]|py|r|tex)$",
    re.IGNORECASE,
)
"""What lies beside pictures. Any other file may be one, for all that capt knows."""


def image_names(inputs: Iterable[str], progress: Progress = QUIET) -> Iterator[str]:
    """A folder stands for the images beneath it, in order. One with none stays, to get its row."""
    for name in inputs:
        yield from (_beneath(name, progress) if os.path.isdir(name) else []) or [name]  # noqa: PTH112


def _beneath(folder: str, progress: Progress) -> list[str]:
    files = sorted(walk(Path(folder)))
    images = [str(Path(folder, file)) for file in files if is_image_name(file)]
    if images and (others := _passed_over(files)):
        progress.warn(f"{folder} has no row for {others}. Save any that is a picture as PNG or JPEG.")
    return images


def _passed_over(files: Iterable[str]) -> str:
    others = [file for file in files if not is_image_name(file) and not _NO_PICTURES.search(file)]
    others = [file for file in others if not is_page_name(Path(file).name)]
    kinds = Counter(Path(file).suffix.lower() or "with no suffix" for file in others)
    counts = listing((f"{count:,} {kind}" for kind, count in kinds.most_common()), 10)
    return f"{counted(len(others), 'file')} ({counts}): {listing(others, 10)}" if others else ""


def read_image(name: str) -> bytes:
    with open_image(name) as file:
        return file.read()


def chart_image(name: str) -> Image.Image:
    """As the reader looks at it. The file is not held in memory, since it may be as large as its pixels."""
    with open_image(name) as file:
        return decode_chart(file)


@contextmanager
def open_image(name: str) -> Iterator[io.BufferedReader]:
    """Whatever keeps it from being read is an `UnreadableImage`."""
    try:
        status = Path(name).stat()
        mode, size = status.st_mode, status.st_size
        if stat.S_ISDIR(mode):
            next(Path(name).iterdir(), None)  # It may be one that cannot be read.
            others = _passed_over(sorted(walk(Path(name))))
            raise UnreadableImage(f"it is a folder with no images in it{others and f', but {others}'}")
        if not stat.S_ISREG(mode):
            raise UnreadableImage("it is not an ordinary file")
        if size > FILE_BYTES:
            raise UnreadableImage(f"it holds {size / 2**30:,.1f} GiB, which is too much for an image")
        with Path(name).open("rb") as file:
            yield file
    except (FileNotFoundError, NotADirectoryError, ValueError):
        raise UnreadableImage("it does not exist") from None
    except OSError as error:
        raise UnreadableImage(f"it could not be read ({error.strerror})") from None


class GivenBoxes:
    """The boxes that a dataset has for an image, which is known by its content."""

    def __init__(self, dataset: Dataset, path: Path) -> None:
        self._root, self._path = dataset.root, path
        self._by_size: dict[int, list[Entry]] = defaultdict(list)
        for entry in dataset.entries:
            with suppress(OSError):
                self._by_size[(dataset.root / entry.file).stat().st_size].append(entry)

    def __call__(self, data: bytes) -> list[Box]:
        for entry in self._by_size.get(len(data), []):
            if read_image(str(self._root / entry.file)) == data:
                return entry.boxes
        raise UnreadableImage(
            f"the model finds no boxes itself, and {self._path} does not have this image. "
            "Give a --dataset that does, or train on a detector's boxes or a grid"
        )
