"""Embeddings that are kept between commands, each under a digest of what was embedded.

A file is written once and never changed, so any number of processes can share a folder, also over NFS.
"""

import uuid
from collections.abc import Collection, Mapping
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np
import platformdirs
from numpy.typing import NDArray

from ..progress import Progress

Embeddings = Mapping[str, NDArray[np.float32]]


class EmbeddingCache:
    def __init__(self, model_digest: str) -> None:
        self.folder = platformdirs.user_cache_path("capt") / "embeddings" / model_digest
        self._writable = True

    def read(self, wanted: Collection[str]) -> Embeddings:
        """Those that it has. What a damaged file held is embedded again."""
        found: dict[str, NDArray[np.float32]] = {}
        for path in sorted(self.folder.glob("*.npz")):
            with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), path.open("rb") as file:
                stored = np.load(file)
                if places := {key: n for n, key in enumerate(stored["keys"].tolist()) if key in wanted}:
                    found |= zip(places, stored["rows"][list(places.values())], strict=True)
        return found

    def add(self, embeddings: Embeddings, progress: Progress) -> None:
        if not self._writable:
            return
        partial = self.folder / f"{uuid.uuid4().hex}.partial"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                np.savez(file, keys=list(embeddings), rows=list(embeddings.values()))
            partial.replace(partial.with_suffix(".npz"))
        except OSError as error:
            self._writable = False
            progress.warn(f"Embeddings cannot be kept in {self.folder} ({error.strerror}), so none are.")
            with suppress(OSError):
                partial.unlink()
