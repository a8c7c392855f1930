"""Seeded corpora with the captions that trouble a metric: empty, one word, repeated and very long."""

import random

WORDS = ["a", "the", "dog", "dogs", "cat", "man", "runs", "running", "on", "red", "sofa", "couch", "3 1/2"]


def random_corpus(seed, images=None, longest=150):
    rng = random.Random(seed)

    def text():
        length = rng.choice([0, 1, 1, 2, 3, 5, 8, 8, 12, 12, 12, longest])
        words = rng.sample(WORDS, rng.choice([1, 2, len(WORDS), len(WORDS)]))
        return " ".join(rng.choices(words, k=length))

    references = [[text() for _ in range(rng.randint(1, 5))] for _ in range(images or rng.randint(1, 12))]
    references[0].append("a dog runs")  # pycocoevalcap fails where no reference has a word
    return [rng.choice(texts) if rng.random() < 0.2 else text() for texts in references], references
