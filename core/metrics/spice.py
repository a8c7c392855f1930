"""SPICE (Anderson et al. 2016), through its jar."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from .corenlp import find_jars
from .java import run_java, shipped
from .measure import Measure

PARTS = {
    "SPICE": "All",
    "SPICE_Object": "Object",
    "SPICE_Attribute": "Attribute",
    "SPICE_Relation": "Relation",
}


SLOW_LENGTH = 80
"""Parsing takes cubic time, so captions with more words than this get a warning."""


def spice_class_path(corenlp_dir: Path | None) -> str:
    """The jar's manifest adds the libraries that lie beside it."""
    jars = [*find_jars(corenlp_dir), shipped("spice/spice-1.0.jar", "SPICE")]
    return os.pathsep.join(map(str, jars))


def spice(
    captions: Sequence[str], references: Sequence[Sequence[str]], class_path: str, time_limit: float
) -> list[Measure]:
    """Takes tokenised text. A part is undefined for an image whose references have no tuple of its kind."""
    answers = _ask(captions, references, class_path, time_limit, "-subset")
    return [
        Measure.mean(name, np.array([answer["scores"][part]["f"] for answer in answers], np.float64))
        for name, part in PARTS.items()
    ]


def scene_tuples(captions: Sequence[str], class_path: str, time_limit: float) -> list[list[list[str]]]:
    """What SPICE's parser (Schuster et al. 2015) finds in each caption: objects, attributes and relations."""
    answers = _ask(captions, [["a"]] * len(captions), class_path, time_limit, "-detailed")
    return [[found["tuple"] for found in answer["test_tuples"]] for answer in answers]


def _ask(
    captions: Sequence[str],
    references: Sequence[Sequence[str]],
    class_path: str,
    time_limit: float,
    option: str,
) -> list[Any]:
    requests = [
        {"image_id": image, "test": caption, "refs": list(texts)}
        for image, (caption, texts) in enumerate(zip(captions, references, strict=True))
    ]
    with TemporaryDirectory(prefix="capt-spice-") as folder:
        given, answered = Path(folder, "captions.json"), Path(folder, "scores.json")
        given.write_text(json.dumps(requests), encoding="ascii")
        # No -cache: its database needs reflection that Java 16 and later forbid.
        program = ["-Xmx8G", "-cp", class_path, "edu.anu.spice.SpiceScorer"]
        run_java("SPICE", [*program, given, "-out", answered, option, "-silent"], time_limit)
        return sorted(json.loads(answered.read_bytes()), key=lambda answer: answer["image_id"])
