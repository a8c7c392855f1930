"""SPICE (Anderson et al. 2016), through its jar."""

import json
import os
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..download import Download
from .corenlp import find_jars, jars_download
from .corpus import Corpus
from .java import find_java, run_java, shipped
from .language import ScoringTokenizer
from .measure import Measure
from .metric import Metric

_PARTS = {"SPICE": "All"} | {f"SPICE_{part}": part for part in ("Object", "Attribute", "Relation")}
_SLOW_LENGTH = 80
"""Parsing takes cubic time, so captions with more words than this get a warning."""


class Spice(Metric):
    """A part is undefined for an image whose references have no tuple of its kind."""

    names = tuple(_PARTS)
    version = "1.0+corenlp-3.6.0"

    def preflight(self) -> None:
        find_java("SPICE")
        spice_class_path(self.options.corenlp_dir)

    def downloads(self) -> list[Download]:
        return [jars_download(self.options.corenlp_dir, self.options.time_limit)]

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        texts, references, progress = corpus.tokens(captions), corpus.reference_tokens, corpus.progress
        progress.note(f"Running SPICE on {len(texts):,} images, which parses every caption.")
        if ScoringTokenizer.suited_to(chain.from_iterable(references)).characters:
            progress.warn("SPICE parses English only, and the references are in another script.")
        longest = max(text.count(" ") + 1 for text in chain(texts, *references))
        if longest > _SLOW_LENGTH:
            progress.warn(f"A caption has {longest:,} words. SPICE can take minutes over each such one.")
        class_path = spice_class_path(self.options.corenlp_dir)
        answers = _ask(texts, references, class_path, self.options.time_limit, "-subset")
        scores = [answer["scores"] for answer in answers]
        return [Measure.mean(name, [each[part]["f"] for each in scores]) for name, part in _PARTS.items()]


def spice_class_path(corenlp_dir: Path | None) -> str:
    """The jar's manifest adds the libraries that lie beside it."""
    jars = [*find_jars(corenlp_dir), shipped("spice/spice-1.0.jar", "SPICE")]
    return os.pathsep.join(map(str, jars))


def scene_tuples(captions: Sequence[str], class_path: str, time_limit: float) -> list[list[list[str]]]:
    """What SPICE's parser (Schuster et al. 2015) finds in each caption: objects, attributes and relations."""
    answers = _ask(captions, [["a"]] * len(captions), class_path, time_limit, "-detailed")
    return [[found["tuple"] for found in answer["test_tuples"]] for answer in answers]


def _ask(
    captions: Sequence[str], references: list[list[str]], class_path: str, time_limit: float, option: str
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
