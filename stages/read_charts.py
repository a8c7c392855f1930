"""`caption` with no model: reads each chart, and says what is certain of it."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from ..artifacts.caption_rows import ChartRow
from ..artifacts.storage.record import Provenance
from ..core.cores import usable_cores
from ..core.errors import InputError
from ..core.processes import in_processes
from ..core.reading.decoding import faults_as_unreadable
from ..core.reading.reader import shared_reader
from ..core.vision.images import UnreadableImage
from .caption_io.chart_rows import BLANK, UNMEASURED, chart_row, no_chart
from .caption_io.image_files import chart_image, image_names

Name = str | os.PathLike[str]
T = TypeVar("T")

_READER = "reader-0.2.0"
"""It changes with what the reader says, and not with capt's version: another's rows are not added to."""
_WORTH_A_PROCESS = 2
"""So many charts repay the loading of the networks."""


class ChartCaptioner:
    """Alt text for charts from any source. It needs no model, no download and no torch."""

    def __init__(self, max_chars: int | None = None, workers: int | None = None) -> None:
        """`workers` is the most processes to use. Unset: one for each core."""
        for flag, number in {"--max-chars": max_chars, "--workers": workers}.items():
            if number is not None and number < 1:
                raise InputError(f"{flag} must be at least 1.")
        self._max_chars, self._workers = max_chars, workers or usable_cores()

    def caption(self, images: Name | Iterable[Name]) -> Iterator[ChartRow]:
        """A row for each file, and for each image in each folder, in order and as they are done."""
        return self._each(_row, images)

    def figures(self, images: Name | Iterable[Name]) -> Iterator[ChartRow | str]:
        """The same, but a picture that is no figure gives only its name."""
        return self._each(_row_of_figure, images)

    def _each(self, read: Callable[..., T], images: Name | Iterable[Name]) -> Iterator[T | ChartRow]:
        given = [images] if isinstance(images, str | os.PathLike) else images
        names = list(image_names(os.fspath(name) for name in given))
        processes = max(min(self._workers, len(names) // _WORTH_A_PROCESS), 1)
        work = partial(read, max_chars=self._max_chars, threads=max(self._workers // processes, 1))
        with in_processes(partial(_or_error, read=work), names, processes) as rows:
            yield from rows

    def provenance(self) -> Provenance:
        """All that shapes a row, apart from its image."""
        return Provenance({"--max-chars": self._max_chars}, {"model": _READER})


def _row(name: str, max_chars: int | None, threads: int) -> ChartRow:
    return chart_row(name, shared_reader(threads)(chart_image(name)), max_chars)


def _row_of_figure(name: str, max_chars: int | None, threads: int) -> ChartRow | str:
    image = chart_image(name)
    if image.getcolors(1):  # Whatever a model saw in it would be invented.
        return no_chart(name, BLANK)
    if (readings := shared_reader(threads).if_figure(image)) is None:
        return name
    return chart_row(name, readings, max_chars) if readings else no_chart(name, UNMEASURED)


def _or_error(name: str, read: Callable[[str], T]) -> T | ChartRow:
    try:
        with faults_as_unreadable():
            return read(name)
    except UnreadableImage as reason:
        return ChartRow(name, "error", reason=str(reason))
