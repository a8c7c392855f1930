"""The images that are scored, with all that is known of them. Metrics share its tokens and n-grams."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..charts.chart import Chart
from ..errors import InputError, first_line
from ..progress import Progress
from .language import ScoringTokenizer, Treebank
from .ngrams import Matches, References, Texts, lay_out, match

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass
class Corpus:
    """Each list has a row for each image. Those that no metric needs may be empty."""

    references: Sequence[Sequence[str]]
    files: Sequence[Path]
    charts: Sequence[Chart | None]
    objects: Sequence[Sequence[str]]
    """The classes that are annotated."""
    background: Sequence[Sequence[str]]
    """The captions of other images, from which CIDEr takes its document frequencies. It may be empty."""
    tokenizer: ScoringTokenizer
    treebank: Treebank
    progress: Progress

    def __post_init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)
        self._captions: Sequence[str] = ()
        self._tokens: list[str] = []
        self._matches: Matches | None = None

    def image(self, row: int) -> "Image":
        """Upright and in RGB. It is read anew on each call."""
        return read_picture(self.files[row])

    @cached_property
    def reference_tokens(self) -> list[list[str]]:
        return self.tokenize(self.references)

    def tokens(self, captions: Sequence[str]) -> list[str]:
        """Each caption's tokens, with a space between them. The last system's are kept."""
        if tuple(captions) != self._captions:
            self._tokens = self.tokenizer(captions, self.treebank)
            self._captions, self._matches = tuple(captions), None
        return self._tokens

    def matches(self, captions: Sequence[str]) -> Matches:
        """The n-grams that each caption shares with its references."""
        tokens = self.tokens(captions)
        self._matches = self._matches or match(self._ids(tokens), np.arange(len(tokens)), self._reference_ids)
        return self._matches

    def tokenize(self, images: Sequence[Sequence[str]]) -> list[list[str]]:
        texts = iter(self.tokenizer(list(chain.from_iterable(images)), self.treebank))
        return [list(islice(texts, len(captions))) for captions in images]

    def ids(self, images: list[list[str]]) -> References:
        return References(self._ids(list(chain.from_iterable(images))), lay_out(list(map(len, images))))

    def _ids(self, texts: Sequence[str]) -> Texts:
        words = map(self._numbers.__getitem__, chain.from_iterable(map(str.split, texts)))
        return Texts(np.fromiter(words, np.int32), lay_out([len(text.split()) for text in texts]))

    @cached_property
    def _reference_ids(self) -> References:
        return self.ids(self.reference_tokens)


def fingerprint(images: Iterable[Sequence[str]]) -> str:
    """For signatures. It is the same for the same text in any order and any file format."""
    rows = sorted(sorted(map(str.strip, texts)) for texts in images)
    return hashlib.sha256(json.dumps(rows, separators=(",", ":")).encode()).hexdigest()[:8]


def encodable(text: str) -> str:
    """JSON can hold half of a surrogate pair, which no model's tokenizer takes."""
    return text.encode(errors="ignore").decode()


def read_picture(file: Path) -> "Image":
    from ..vision.images import PIXEL_LIMIT, UnreadableImage, decode_image  # Pillow is slow to import.

    try:
        return decode_image(_content(file), PIXEL_LIMIT)
    except UnreadableImage as error:
        raise _unusable(file, error) from None


def picture_digests(files: Sequence[Path]) -> list[str]:
    digests = {file: hashlib.sha256(_content(file)).hexdigest() for file in dict.fromkeys(files)}
    return [digests[file] for file in files]


def _content(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise _unusable(file, error) from None


def _unusable(file: Path, error: Exception) -> InputError:
    return InputError(f"{file} cannot be scored: {first_line(error)}. Replace it, or leave it out.")
