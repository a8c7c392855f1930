"""What the metrics hide: captions that stop short, repeat each other, or are copied from the training set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..errors import InputError
from .arguments import as_captions
from .language import ScoringTokenizer

# Words that need another after them. `up`, `down` and `by` are not here: "a train passing by" is whole.
BAD_ENDINGS = frozenset(
    """a an the and or but of with in on at to for from into onto upon against while is are am its
    their""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Diagnostics:
    """Shares are of all captions, from 0 to 1. Captions are compared as tokens."""

    bad_endings: float
    empty: float
    mean_length: float
    words_used: int
    distinct_captions: float
    copied_from_training: float | None


def diagnose(
    captions: Sequence[str], training: Iterable[str] | None = None, tokenizer: ScoringTokenizer | None = None
) -> Diagnostics:
    """Takes raw captions, and those that the system was trained on if they are known.

    Give the `tokenizer` of the Scorer, or one is chosen to suit the captions.
    """
    if not (captions := as_captions(captions)):
        raise InputError("`captions` must hold one or more captions.")
    tokenizer = tokenizer or ScoringTokenizer.suited_to(captions)
    texts = tokenizer(captions)
    learned = [] if training is None else as_captions(training, "training", ordered=False)
    words = [text.split() for text in texts]
    distinct = set(texts)
    copied = distinct.intersection(tokenizer(learned)) - {""}
    return Diagnostics(
        bad_endings=sum(text.rpartition(" ")[2] in BAD_ENDINGS for text in texts) / len(texts),
        empty=texts.count("") / len(texts),
        mean_length=sum(map(len, words)) / len(texts),
        words_used=len(set().union(*words)),
        distinct_captions=len(distinct) / len(texts),
        copied_from_training=None if training is None else sum(text in copied for text in texts) / len(texts),
    )
