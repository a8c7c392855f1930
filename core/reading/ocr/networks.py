"""The two networks that come in rapidocr's wheel: one sees where text is, and one reads a line of it.

They are run directly: rapidocr's own pipeline enlarges every picture and pads every line, which costs time.
So does a batch, on a CPU, for it pads its lines to the longest.
"""

import os
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...cores import usable_cores
from ...errors import CaptError

Pixels = NDArray[Any]

STRIP_HEIGHT = 48
FRAME = 8
"""The recogniser gives its odds once in so many columns of a strip."""
_STRIDE = 32
_GUESSES = 5


class Frames(NamedTuple):
    """The likeliest characters at each step along a strip, the best first. "" is no character."""

    characters: NDArray[np.str_]
    odds: NDArray[np.float32]


class Networks:
    """Each is loaded when first needed, so a process may fork before that. Threads may share them."""

    def __init__(self, threads: int | None = None) -> None:
        asked = os.environ.get("OMP_NUM_THREADS", "")
        threads = threads or (int(asked) if asked.isdecimal() else 0) or usable_cores()
        self._threads = min(threads, usable_cores())

    def loaded(self) -> Self:
        """Loads them now, so that a broken installation shows at once."""
        _ = self._detector, self._alphabet
        return self

    def detect(self, pixels: Pixels) -> NDArray[np.uint8]:
        """For each pixel, the odds out of 255 that it is in the core of a line of text."""
        height, width = pixels.shape[:2]
        # Padding to the network's stride spares small letters a blurring resize.
        padded = np.pad(pixels, [(0, -height % _STRIDE), (0, -width % _STRIDE), (0, 0)], "edge")
        odds: NDArray[np.float32] = _run(self._detector, padded)[0, :height, :width]
        return (odds * 255).round().astype(np.uint8)

    def recognise(self, strip: Pixels) -> Frames:
        """The strip is a level line of text, `STRIP_HEIGHT` high."""
        odds = _run(self._recogniser, strip)
        steps, best, their_odds = np.arange(len(odds)), [], []
        for _ in range(_GUESSES):
            best.append(odds.argmax(axis=1))
            their_odds.append(odds[steps, best[-1]])
            odds[steps, best[-1]] = -1
        return Frames(self._alphabet[np.stack(best, axis=1)], np.stack(their_odds, axis=1))

    @cached_property
    def _detector(self) -> Any:
        return self._load("det")

    @cached_property
    def _recogniser(self) -> Any:
        return self._load("rec")

    @cached_property
    def _alphabet(self) -> NDArray[np.str_]:
        characters = self._recogniser.get_modelmeta().custom_metadata_map["character"]
        return np.array(["", *characters.rstrip("\n").split("\n"), " "])

    def _load(self, kind: str) -> Any:
        package = find_spec("rapidocr")
        file = Path(package.origin or "" if package else "").parent / "models" / f"PP-OCRv6_{kind}_small.onnx"
        if not file.is_file():
            raise CaptError(f"The network {file} is missing. `pip install 'rapidocr==3.10.*'` brings it.")
        return self.session(file)

    def session(self, file: Path) -> Any:
        """Any ONNX network, on as many threads as these."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime  # type: ignore[import-untyped]

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = self._threads, 4
        options.enable_mem_pattern = False  # No two inputs have one shape.
        return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def _run(network: Any, pixels: Pixels) -> NDArray[np.float32]:
    planes = pixels[..., ::-1].transpose(2, 0, 1)[None].astype(np.float32, order="C") / 127.5 - 1
    odds: NDArray[np.float32] = network.run(None, {"x": planes})[0][0]
    return odds
