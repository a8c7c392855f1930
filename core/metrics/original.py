"""pycocoevalcap's own tokenizer and scorers, for those who must be able to say that they ran them."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..errors import CaptError
from .java import run_java, shipped
from .ngrams import Floats

_LINE_BREAKS = re.compile("[\n\r\v\f\x85\u2028\u2029]")


def tokenize_in_java(captions: Sequence[str], time_limit: float) -> list[str]:
    """What pycocoevalcap's `PTBTokenizer` runs, less its file in site-packages and its trouble with lines."""
    if not captions:
        return []
    program = ["edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]
    jar = shipped("tokenizer/stanford-corenlp-3.4.1.jar", "The pycocoevalcap engine")
    from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS

    given = [_LINE_BREAKS.sub(" ", caption) for caption in captions]
    lines = run_java("The Java tokenizer", ["-cp", jar, *program], time_limit, given).split("\n")[:-1]
    if len(lines) != len(given):
        raise CaptError(
            f"The Java tokenizer made {len(lines):,} lines of {len(given):,} captions, which would shift "
            "their scores. Use --engine capt."
        )
    return [" ".join(word for word in line.rstrip().split(" ") if word not in PUNCTUATIONS) for line in lines]


def original_bleu(captions: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[Floats, Floats]:
    """Each image's statistics, and the corpus's scores."""
    from pycocoevalcap.bleu.bleu_scorer import BleuScorer

    scorer = BleuScorer()
    for caption, texts in zip(captions, references, strict=True):
        scorer += (caption, texts)
    totals, _ = scorer.compute_score(option="closest")
    rows = [
        [*row["correct"], *row["guess"], scorer._single_reflen(row["reflen"], "closest", row["testlen"])]
        for row in scorer.ctest
    ]
    return np.array(rows, np.float64), np.array(totals)


def original_rouge(captions: Sequence[str], references: Sequence[Sequence[str]]) -> Floats:
    from pycocoevalcap.rouge.rouge import Rouge

    return np.array(Rouge().compute_score(*_by_image(captions, references))[1])


def original_cider(captions: Sequence[str], references: Sequence[Sequence[str]]) -> Floats:
    from pycocoevalcap.cider.cider import Cider

    if not any(chain.from_iterable(references)):  # it would take the maximum of no frequencies
        return np.zeros(len(captions))
    return np.array(Cider().compute_score(*_by_image(captions, references))[1])


def _by_image(
    captions: Sequence[str], references: Sequence[Sequence[str]]
) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    return dict(enumerate(map(list, references))), dict(enumerate([caption] for caption in captions))
