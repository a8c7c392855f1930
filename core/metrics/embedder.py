"""Embeds what is scored. A picture or a reference is embedded once, however many commands score it."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from ..hardware import choose_hardware, true_float32
from ..prefetch import batched
from ..progress import QUIET, Progress
from ..vision.contrastive import load_contrastive
from ..vision.hub import network_digest
from .corpus import picture_digests, read_picture
from .embedding_cache import EmbeddingCache

T = TypeVar("T")
Rows = NDArray[np.float32]

_BATCH = 32
_PER_FILE = 256
"""A command that is stopped loses at most so many."""


class Embedder:
    """Works in float32 on every device, so that scores do not depend on the machine."""

    def __init__(self, name: str, setting: str, device: str) -> None:
        self._model, self._device = load_contrastive(name, setting), choose_hardware(device, "float32").device
        processor = self._model.processor
        self.digest = network_digest(self._model.network, processor.tokenizer, processor.image_processor)
        self._model.network.to(self._device)
        self._cache = EmbeddingCache(self.digest)
        self._last: dict[str, Rows] = {}

    def pictures(self, files: Sequence[Path], progress: Progress) -> Rows:
        keys = picture_digests(files)
        return self._kept(keys, dict(zip(keys, files, strict=True)), self._pictures, "pictures", progress)

    def references(self, texts: Sequence[str], progress: Progress) -> Rows:
        keys = [f"text-{hashlib.sha256(ascii(text).encode()).hexdigest()}" for text in texts]
        return self._kept(keys, dict(zip(keys, texts, strict=True)), self._texts, "references", progress)

    def captions(self, texts: Sequence[str], progress: Progress = QUIET) -> Rows:
        """The last call's are remembered, for the next metric of the same system."""
        self._last = {text: self._last[text] for text in texts if text in self._last}
        if new := sorted(set(texts) - self._last.keys(), key=lambda text: (len(text), text)):
            with progress.task("embed", len(new), "captions") as advance:
                for batch in batched(new, _BATCH):
                    self._last |= zip(batch, self._texts(batch), strict=True)
                    advance(len(batch))
        return np.stack([self._last[text] for text in texts])

    def _kept(
        self,
        keys: Sequence[str],
        items: Mapping[str, T],
        embed: Callable[[Sequence[T]], Rows],
        unit: str,
        progress: Progress,
    ) -> Rows:
        known = dict(self._cache.read(items))
        if new := [key for key in items if key not in known]:
            with progress.task("embed", len(items), unit, done=len(known)) as advance:
                for part in batched(new, _PER_FILE):
                    for batch in batched(part, _BATCH):
                        known |= zip(batch, embed([items[key] for key in batch]), strict=True)
                        advance(len(batch))
                    self._cache.add({key: known[key] for key in part}, progress)
        return np.stack([known[key] for key in keys])

    def _pictures(self, files: Sequence[Path]) -> Rows:
        with true_float32(self._device):
            return self._model.embed_pictures(map(read_picture, files))

    def _texts(self, texts: Sequence[str]) -> Rows:
        with true_float32(self._device):
            return self._model.embed_texts(texts)


_IN_USE: WeakValueDictionary[tuple[str, str], Embedder] = WeakValueDictionary()


def shared_embedder(name: str, setting: str, device: str) -> Embedder:
    """Metrics and rewards that use the same model at the same time share one copy."""
    return _IN_USE.get((name, device)) or _IN_USE.setdefault((name, device), Embedder(name, setting, device))
