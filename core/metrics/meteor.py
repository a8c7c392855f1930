"""METEOR 1.5 (Denkowski and Lavie 2014). Its jar aligns each caption; the pooling is done here."""

from collections.abc import Sequence

import numpy as np

from ..errors import CaptError
from .corpus import Corpus
from .java import find_java, run_java, shipped
from .measure import Measure
from .metric import Metric
from .ngrams import Floats

# The parameters for English, and the weights of exact, stem, synonym and paraphrase matches.
ALPHA, BETA, GAMMA, DELTA = 0.85, 0.2, 0.6, 0.75
MATCH_WEIGHTS = np.array([1.0, 0.6, 0.8, 0.6])

# The jar's statistics. Each pair is the caption's and the reference's.
_LENGTHS, _FUNCTION_WORDS, _MATCHES = slice(0, 2), slice(2, 4), slice(4, 20)
_CHUNKS, _MATCHED = 20, slice(21, 23)
_COLUMNS = 23
_JAR = "meteor/meteor-1.5.jar"


class Meteor(Metric):
    names = ("METEOR",)
    version = "1.5"

    def preflight(self) -> None:
        find_java("METEOR")
        shipped(_JAR, "METEOR")

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        corpus.progress.note(f"Running METEOR on {len(captions):,} images.")
        texts, references = corpus.tokens(captions), corpus.reference_tokens
        if corpus.tokenizer.characters:  # The jar would match each letter of a Hindi word by itself.
            from .scripts import in_ascii

            texts, *references = (list(map(in_ascii, each)) for each in (texts, *references))
        return [Measure.pooled(self.names, _statistics(texts, references, self.options.time_limit), _pool)]


def _statistics(captions: Sequence[str], references: Sequence[Sequence[str]], time_limit: float) -> Floats:
    """Takes tokenised text."""
    requests = [
        " ||| ".join(["SCORE", *(text.replace("|||", "") for text in (*texts, caption))])
        for caption, texts in zip(captions, references, strict=True)
    ]
    # Left to find its paraphrases by itself, the jar fails in a path with a space.
    paraphrases = shipped("meteor/data/paraphrase-en.gz", "METEOR")
    options = ["-", "-", "-stdio", "-l", "en", "-norm", "-a", str(paraphrases)]
    arguments = ["-Xmx2G", "-jar", str(shipped(_JAR, "METEOR")), *options]
    answers = [line.split() for line in run_java("METEOR", arguments, time_limit, requests).splitlines()]
    # Java itself may print to the same stream, as it does when a container's limits puzzle it.
    rows = [row for row in answers if len(row) == _COLUMNS and row[0][0].isdigit()]
    statistics = np.array(rows, np.float64)
    if len(statistics) != len(requests):
        raise CaptError(
            f"METEOR answered for {len(statistics):,} of {len(requests):,} captions. Check that Java works."
        )
    # A caption that matches a reference whole and in order is not fragmented at all.
    whole = (statistics[:, _MATCHED] == statistics[:, _LENGTHS]).all(axis=1) & (statistics[:, _CHUNKS] == 1)
    statistics[whole, _CHUNKS] = 0
    return statistics


def _pool(sums: Floats) -> Floats:
    matches = sums[:, _MATCHES].reshape(-1, 4, 2, 2)  # [rows, kind of match, content or function, side]
    matched = np.einsum("rkws,k,w->rs", matches, MATCH_WEIGHTS, [DELTA, 1 - DELTA])
    function_words = sums[:, _FUNCTION_WORDS]
    lengths = DELTA * (sums[:, _LENGTHS] - function_words) + (1 - DELTA) * function_words
    with np.errstate(invalid="ignore"):  # no match at all is 0 / 0, and scores 0
        precision, recall = (matched / lengths).T
        mean = precision * recall / (ALPHA * precision + (1 - ALPHA) * recall)
        fragmentation = sums[:, _CHUNKS] / sums[:, _MATCHED].mean(axis=1)
    scores: Floats = np.nan_to_num(mean * (1 - GAMMA * fragmentation**BETA))
    return scores[:, None]
