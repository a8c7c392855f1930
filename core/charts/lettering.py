"""Finds and reads every line of text on a chart, with the networks that come in rapidocr's wheel."""

import math
import os
import re
import threading
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from ..processes import usable_cores
from .geometry import Rectangle
from .ink import Blot, Ink, Pixels

_STRIDE = 32
_READ_HEIGHT = 48
_LEVEL = 12
"""In degrees. The detector's boxes around level or upright text are off by up to this much."""
_SURE = 0.95
_OTHER_TINT = 25
_ZERO_FOR_O = re.compile(r"\b0(?=[a-z]{3})")


@dataclass(frozen=True)
class Line:
    x: float
    y: float
    length: float
    height: float
    angle: float = 0
    """In degrees, anticlockwise."""
    text: str = ""
    confidence: float = 0

    @classmethod
    def level(cls, box: Rectangle) -> "Line":
        return cls(*box.centre, box.width, box.height)

    @property
    def axes(self) -> NDArray[np.float64]:
        """The directions along the text, and down from it."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        return np.array([[cos, -sin], [sin, cos]])

    @property
    def box(self) -> Rectangle:
        reach = np.array([self.length, self.height]) @ np.abs(self.axes) / 2
        return Rectangle.around(np.array([-reach, reach]) + np.array([self.x, self.y]))


class LineReader:
    def __init__(self) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        from rapidocr import RapidOCR

        asked = os.environ.get("OMP_NUM_THREADS", "")
        threads = min(int(asked), usable_cores()) if asked.isdecimal() and int(asked) else usable_cores()
        self._turn = threading.Lock()  # The engine remembers whether it was told to detect or to read.
        self._engine = RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_cls": False,
                # Left alone, it enlarges every picture and pads every line, which only costs time.
                "Global.use_preprocess_img": False,
                "Global.use_vertical_padding": False,
                "Det.limit_type": "max",
                "Det.limit_side_len": 4096,
                "Rec.rec_img_shape": [3, _READ_HEIGHT, _READ_HEIGHT],
                "EngineConfig.onnxruntime.intra_op_num_threads": threads,
                "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
            }
        )

    def __call__(self, ink: Ink) -> list[Line]:
        pixels = ink.without_drawing
        with self._turn:
            lines = [piece for line in self._detect(pixels) for piece in _trimmed(line, ink.blots)]
            return [self._read_either_way(pixels, line) for line in lines]

    def _detect(self, pixels: Pixels) -> list[Line]:
        # Padding to the network's stride spares small letters a blurring resize.
        padding = [(0, -size % _STRIDE) for size in pixels.shape[:2]]
        found = self._engine(np.pad(pixels, [*padding, (0, 0)], "edge"), use_det=True, use_rec=False)
        boxes = getattr(found, "boxes", None)
        return [] if boxes is None else [_line_in(np.asarray(corners, np.float64)) for corners in boxes]

    def _read_either_way(self, pixels: Pixels, line: Line) -> Line:
        """Upright text may run up or down."""
        read = self._read(pixels, line)
        if line.angle != 90 or read.confidence >= _SURE:
            return read
        return max(read, self._read(pixels, replace(line, angle=-90)), key=lambda each: each.confidence)

    def _read(self, pixels: Pixels, line: Line) -> Line:
        margin = 0 if line.angle else 0.35 * line.height
        scale = _READ_HEIGHT / (line.height + 2 * margin)
        size = np.array([max(round((line.length + 2 * margin) * scale), 16), _READ_HEIGHT])
        turn = line.axes * scale
        shift = (size - 1) / 2 - turn @ (line.x - 0.5, line.y - 0.5)
        strip = cv2.warpAffine(
            pixels,
            np.column_stack([turn, shift]),
            size.tolist(),
            flags=cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )
        read = self._engine(strip, use_det=False, use_rec=True)
        texts, scores = getattr(read, "txts", None), getattr(read, "scores", None)
        if not texts or not scores:
            return line
        return replace(
            line, text=_ZERO_FOR_O.sub("O", " ".join(texts[0].split())), confidence=float(scores[0])
        )


def _line_in(corners: NDArray[np.float64]) -> Line:
    short, long = sorted(
        [corners[1] - corners[0], corners[3] - corners[0]], key=lambda side: math.hypot(*side)
    )
    length, height = math.hypot(*long), math.hypot(*short)
    angle = (math.degrees(math.atan2(-long[1], long[0])) + 90) % 180 - 90
    upright = abs(angle) > 90 - _LEVEL
    if abs(angle) < _LEVEL or length < (1.5 if upright else 1.2) * height:  # One digit is not upright.
        return Line.level(Rectangle.around(corners))
    x, y = corners.mean(axis=0).tolist()
    return Line(x, y, length, height, 90 if upright else angle)


def _trimmed(line: Line, blots: list[Blot]) -> list[Line]:
    """A level line cut to its letters: the detector takes in a legend's samples, and joins neighbours."""
    if line.angle:
        return [line]
    box = line.box
    inside = [
        blot
        for blot in blots
        if box.left <= blot.box.centre[0] <= box.right
        and abs(blot.box.centre[1] - line.y) < 0.35 * box.height
        and blot.box.height < 1.2 * box.height  # A small legend's frame has its centre on a label.
    ]
    strokes = [blot for blot in inside if not blot.solid]
    if not strokes:
        return []
    tall = max(blot.box.height for blot in strokes)
    tint = max(strokes, key=lambda blot: blot.box.right).tint  # Samples come before their text.
    letters = [
        blot
        for word in _runs(inside, 0.4 * tall)
        if not all(blot.solid or np.linalg.norm(blot.tint - tint) > _OTHER_TINT for blot in word)
        for blot in word
    ]
    boxes = [np.array([blot.box for blot in run]).reshape(-1, 2) for run in _runs(letters, 1.15 * tall)]
    return [Line.level(Rectangle.around(corners)) for corners in boxes]


def _runs(blots: list[Blot], gap: float) -> list[list[Blot]]:
    """From left to right, cut wherever there is a gap this wide."""
    runs: list[list[Blot]] = []
    reached = -math.inf
    for blot in sorted(blots, key=lambda blot: blot.box.left):
        if blot.box.left - reached >= gap:
            runs.append([])
        runs[-1].append(blot)
        reached = max(reached, blot.box.right)
    return runs
