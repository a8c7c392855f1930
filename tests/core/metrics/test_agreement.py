"""BLEU, ROUGE-L and CIDEr-D against pycocoevalcap's own Python."""

import random

import numpy as np
import pytest
from published_scores import EXPECTED, NAMES, captions_and_references
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge
from random_captions import random_corpus

from capt.core.errors import InputError
from capt.core.metrics import BleuReward, CiderReward, Scorer, cider_d, tokenize


def by_image(captions, references, tokens=tokenize):
    theirs = {image: [tokens(text) for text in texts] for image, texts in enumerate(references)}
    return theirs, {image: [tokens(caption)] for image, caption in enumerate(captions)}


@pytest.mark.parametrize("system", EXPECTED)
def test_real_systems_get_pycocoevalcaps_scores(shared, system):
    captions, references = captions_and_references(shared, system)
    assert Scorer(references).score(captions).metrics == pytest.approx(EXPECTED[system], abs=1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_empty_short_repeated_and_long_captions_get_pycocoevalcaps_scores(seed):
    captions, references = random_corpus(seed)
    inputs = by_image(captions, references)
    bleu, bleu_each = Bleu().compute_score(*inputs, verbose=0)
    rouge, rouge_each = Rouge().compute_score(*inputs)
    cider, cider_each = Cider().compute_score(*inputs)

    scores = Scorer(references).score(captions)

    assert scores.metrics == pytest.approx(dict(zip(NAMES, [*bleu, rouge, cider], strict=True)), abs=1e-9)
    np.testing.assert_allclose(
        list(scores.per_image.values()), [*bleu_each, rouge_each, cider_each], atol=1e-9
    )
    assert cider_d(captions, references) == pytest.approx(cider, abs=1e-9)


def test_text_with_no_words_at_all_can_be_scored():
    metrics = Scorer([["."], ["", "!"]]).score(["", "?"]).metrics
    assert (metrics["Bleu_4"], metrics["CIDEr"]) == (0, 0)


@pytest.mark.parametrize("seed", range(10))
def test_frequencies_from_a_corpus_give_a_subset_the_scores_it_has_in_the_corpus(seed):
    captions, references = random_corpus(seed, images=30)
    _, in_corpus = Cider().compute_score(*by_image(captions, references))
    alone = Scorer(references[:3], ["cider"], corpus=references).score(captions[:3])
    np.testing.assert_allclose(alone.per_image["CIDEr"], in_corpus[:3], atol=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_the_reward_is_cider_on_ids_for_any_batch(seed):
    rng = random.Random(seed)

    def caption(vocabulary):
        return [*rng.choices(vocabulary, k=rng.randint(0, 9)), 0]

    known = [1, 2, 3, 70_000, 400_000]
    references = [[caption(known) for _ in range(rng.randint(1, 5))] for _ in range(25)]
    samples = [[caption([*known, 9, 500_000]) for _ in references], [[] for _ in references]]
    samples.append([texts[0] for texts in references])
    expected = [
        Cider().compute_score(*by_image(captions, references, lambda ids: " ".join(map(str, ids))))[1]
        for captions in samples
    ]
    batch = [(rng.randrange(3), rng.randrange(25)) for _ in range(20)]

    rewards = CiderReward(references).score([i for _, i in batch], [samples[k][i] for k, i in batch])

    np.testing.assert_allclose(rewards, [expected[k][i] for k, i in batch], atol=1e-9)


def test_the_bleu_reward_is_each_captions_own_bleu_4():
    rng = random.Random(0)

    def caption():
        return [*rng.choices([1, 2, 400_000], k=rng.randint(0, 14)), 0]

    references = [[caption() for _ in range(rng.randint(1, 5))] for _ in range(25)]
    images = rng.choices(range(25), k=40)
    captions = [[], references[images[1]][0], *(caption() for _ in images[2:])]
    pairs = by_image(captions, [references[image] for image in images], lambda ids: " ".join(map(str, ids)))
    expected = Bleu().compute_score(*pairs, verbose=0)[1][3]

    np.testing.assert_allclose(BleuReward(references).score(images, captions), expected, atol=1e-9)
    assert np.mean(expected) > 0.1


@pytest.mark.parametrize(
    ("references", "captions", "message"),
    [
        ([["a dog"], ["a cat"]], ["a dog"], "1 captions do not pair with 2 images"),
        (["a dog"], ["a dog"], "a list of one or more captions"),
        ([["a dog"], []], ["a dog", "a cat"], "a list of one or more captions"),
        ([], [], "one or more images"),
    ],
)
def test_lists_of_the_wrong_shape_are_refused(references, captions, message):
    with pytest.raises(InputError, match=message):
        cider_d(captions, references)
