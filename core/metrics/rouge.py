"""ROUGE-L (Lin 2004) as COCO defines it: the best precision and the best recall over the references."""

from collections.abc import Sequence

from .corpus import Corpus
from .measure import Measure
from .metric import Metric
from .original import original_rouge

BETA = 1.2


class Rouge(Metric):
    names = ("ROUGE_L",)

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        texts = corpus.tokens(captions), corpus.reference_tokens
        scores = list(map(_score, *texts)) if self.options.engine == "capt" else original_rouge(*texts)
        return [Measure.mean("ROUGE_L", scores)]


def _score(caption: str, references: Sequence[str]) -> float:
    # Unlike BLEU and CIDEr, this splits at plain spaces only: `3 1/2` is one word, and so is no text at all.
    words = caption.split(" ")
    places: dict[str, int] = {}
    for place, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << place
    precision = recall = 0.0
    for reference in references:
        theirs = reference.split(" ")
        common = _longest_common(places, len(words), theirs)
        precision, recall = max(precision, common / len(words)), max(recall, common / len(theirs))
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision) if recall else 0.0


def _longest_common(places: dict[str, int], length: int, other: Sequence[str]) -> int:
    """The length of the longest common subsequence, with a row of the usual table held in one integer.

    `places` has a bit for each place where a word stands. The row has a 0 wherever its value steps up.
    """
    row = everywhere = (1 << length) - 1
    for word in other:
        if word in places:
            matched = row & places[word]
            row = (row + matched) | (row - matched)
    return length - (row & everywhere).bit_count()
