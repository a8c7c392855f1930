"""OCR's two networks behind a cache on disk, keyed by their inputs, for work on what comes after them.

read_page = PageReader(CachedNetworks(folder))
"""

import hashlib
import os
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from capt.core.reading.ocr.networks import Frames, Networks, Pixels


class CachedNetworks(Networks):
    """Processes may share a folder. It is `$CAPT_OCR_CACHE` unless given, or else .cache/ocr."""

    def __init__(self, folder: Path | str | None = None, threads: int | None = None) -> None:
        super().__init__(threads)
        self._folder = Path(folder or os.environ.get("CAPT_OCR_CACHE", ".cache/ocr"))
        self._folder.mkdir(parents=True, exist_ok=True)

    def detect(self, pixels: Pixels) -> NDArray[np.uint8]:
        file = self._file(pixels, "detected")
        if not file.exists():
            _write(file, zlib.compress(super().detect(pixels).tobytes(), 1))
        return np.frombuffer(zlib.decompress(file.read_bytes()), np.uint8).reshape(pixels.shape[:2])

    def recognise(self, strip: Pixels) -> Frames:
        file = self._file(strip, "read")
        if not file.exists():
            frames = super().recognise(strip)
            _write(file, frames.characters.astype("U1").tobytes() + frames.odds.tobytes())
        return _frames(file.read_bytes())

    def _file(self, pixels: Pixels, kind: str) -> Path:
        digest = hashlib.sha1(repr(pixels.shape).encode() + pixels.tobytes()).hexdigest()
        return self._folder / f"{digest}.{kind}"


def _frames(data: bytes) -> Frames:
    characters, odds = np.frombuffer(data, np.uint32).reshape(2, -1, 5)
    return Frames(characters.view("U1"), odds.view(np.float32))


def _write(file: Path, data: bytes) -> None:
    unfinished = file.with_suffix(f".{os.getpid()}")
    unfinished.write_bytes(data)
    unfinished.replace(file)
