"""How often captions name objects that are not in the image.

The method is that of CHAIR (Rohrbach et al. 2018). The nouns are capt's own, so the figures are not CHAIR's.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..text.lexicon import Lexicon, builtin_lexicon
from .corpus import Corpus
from .measure import Measure
from .metric import Metric
from .tokenizer import tokenize

_PLURALS = [("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("men", "man"),
            ("children", "child"), ("mice", "mouse"), ("geese", "goose"), ("oxen", "ox")]  # fmt: skip
# In "baby elephant" and "passenger train" the first word names nobody.
_ALSO_ADJECTIVES = frozenset(["adult", "baby", "female", "male", "mother", "passenger"])


class _Mentions:
    def __init__(self, lexicon: Lexicon) -> None:
        plurals = {
            noun.removesuffix(singular) + plural: name
            for noun, name in lexicon.classes.items()
            for plural, singular in _PLURALS
            if noun.endswith(singular)
        }
        classes = plurals | dict(lexicon.classes)
        self._classes = {tuple(noun.split()): name for noun, name in classes.items()}
        self._longest = max(map(len, self._classes))

    def __call__(self, caption: str) -> Iterator[str]:
        """The class of each noun. The longest name wins, so that a hot dog is no dog."""
        words = tuple(tokenize(caption).replace("-", " ").split())
        while words:
            noun = self._noun_at_start(words)
            if noun and not (noun[-1] in _ALSO_ADJECTIVES and self._noun_at_start(words[len(noun) :])):
                yield self._classes[noun]
            words = words[len(noun) or 1 :]

    def _noun_at_start(self, words: tuple[str, ...]) -> tuple[str, ...]:
        starts = (words[:length] for length in range(self._longest, 0, -1))
        return next((start for start in starts if start in self._classes), ())


class Hallucination(Metric):
    """The share of captions that name a false object, and the share of named objects that are false.

    An object is in an image if it is annotated, or if a reference names it.
    """

    names = ("Hallucinating_captions", "Hallucinated_objects")
    needs = ("references", "objects")

    def measure(self, captions: Sequence[str], corpus: Corpus) -> list[Measure]:
        mentions = _Mentions(lexicon := builtin_lexicon())
        named, false = np.zeros(len(captions)), np.zeros(len(captions))
        for image, caption in enumerate(captions):
            annotated = {lexicon.class_of(name.lower()) for name in corpus.objects[image]}
            present = annotated.union(*map(mentions, corpus.references[image]))
            classes = list(mentions(caption))
            named[image], false[image] = len(classes), sum(name not in present for name in classes)
        return [Measure.mean(self.names[0], np.sign(false)), Measure.ratio(self.names[1], false, named)]
