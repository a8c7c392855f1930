from collections import Counter
from itertools import product

import plain
import pytest
import torch

from capt.core.models.captioner import Ensemble, EnsembleBatch
from capt.core.models.layers.layout import PackedCaptions
from capt.core.models.photographs.graph_encoder import PhotoBatch
from capt.core.models.search import GREEDY, BeamSearch, Sampling, sample, scheduled_sampling
from capt.core.text.tokenizer import END, UNKNOWN

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


def talkative(seed, **shape):
    """A model with strong opinions, which does not always prefer the shortest caption."""
    model = plain.a_captioner(seed=seed, spread=0.9, **shape)
    model.head.f_word[-1].bias[END] -= 1.5
    return model


def repeats(words, n):
    runs = [tuple(words[i : i + n]) for i in range(len(words) - n + 1)]
    return n > 0 and len(set(runs)) < len(runs)


@pytest.mark.parametrize("seed", range(3))
def test_a_wide_beam_finds_what_exhaustive_search_finds(seed):
    model, (images, graphs) = talkative(seed, words=5), plain.some_photos(seed, [(4, 3), (2, 0)])
    every = [list(words) for length in (1, 2, 3) for words in product([2, 3, 4], repeat=length)]
    for image, photo in enumerate(zip(images, graphs, strict=True)):
        scored = [(plain.log_probability(model, *photo, [*words, END]).item(), words) for words in every]
        for penalty, no_repeat in [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]:
            score, words = max(
                (s / (len(w) + 1) ** penalty, w) for s, w in scored if not repeats(w, no_repeat)
            )
            found = BeamSearch(40, plain.tokenizer(3), penalty, no_repeat)(
                model, PhotoBatch.of(images, graphs)
            )[image][0]
            assert (found.words, found.score) == (words, pytest.approx(score, abs=1e-4))


def test_the_n_best_of_a_wide_beam_are_those_of_exhaustive_search():
    model, (images, graphs) = talkative(1, words=5), plain.some_photos(1, [(4, 3)])
    every = [list(words) for length in (1, 2, 3) for words in product([2, 3, 4], repeat=length)]
    scored = [(plain.log_probability(model, images[0], graphs[0], [*w, END]).item(), w) for w in every]
    for penalty, n in [(0, 5), (1, 5), (1, 50)]:
        beam = BeamSearch(40, plain.tokenizer(3), penalty)
        expected = sorted(scored, key=lambda each: -each[0] / (len(each[1]) + 1) ** penalty)[:n]
        found = beam(model, PhotoBatch.of(images, graphs), n)[0]
        assert [each.words for each in found] == [words for _, words in expected]
        assert list(map(beam.log_probability, found)) == pytest.approx([s for s, _ in expected], abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_asking_for_more_captions_does_not_change_the_best(seed):
    model, batch, beam = (
        talkative(seed),
        PhotoBatch.of(*plain.some_photos(seed)),
        BeamSearch(3, plain.tokenizer(6), 0.7),
    )
    assert [found[0].words for found in beam(model, batch, 3)] == [b.words for (b,) in beam(model, batch)]


@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_narrow_beam_is_the_textbook_one(width):
    model, (images, graphs) = talkative(4, words=7), plain.some_photos(4)
    found = BeamSearch(width, plain.tokenizer(4), length_penalty=1)(model, PhotoBatch.of(images, graphs))
    for photo, (best,) in zip(zip(images, graphs, strict=True), found, strict=True):
        beams, ended = [(0.0, [])], []
        for length in range(5):
            allowed = [END] * (length > 0) + list(range(2, 7)) * (length < 4)
            grown = [
                (score + chances[word].item(), [*words, word])
                for score, words in beams
                for chances in [plain.logits(model, *photo, [*words, END])[0][-1].log_softmax(0)]
                for word in allowed
            ]
            kept = sorted(grown, reverse=True)[:width]
            ended += [(score / len(words), words[:-1]) for score, words in kept if words[-1] == END]
            beams = [beam for beam in kept if beam[1][-1] != END]
        assert best.words == max(ended)[1]


@pytest.mark.parametrize("seed", range(3))
def test_batched_decoding_equals_one_image_at_a_time(seed):
    model, (images, graphs) = talkative(seed, tags="II"), plain.some_photos(seed)
    beam = BeamSearch(3, plain.tokenizer(6), length_penalty=1)
    together = beam(model, PhotoBatch.of(images, graphs))
    alone = [
        beam(model, PhotoBatch.of([image], [graph]))[0] for image, graph in zip(images, graphs, strict=True)
    ]
    assert [best.words for (best,) in together] == [best.words for (best,) in alone]
    assert [best.score for (best,) in together] == pytest.approx([best.score for (best,) in alone], abs=1e-4)


@pytest.mark.parametrize(
    ("favourite", "bias", "length"), [(END, 50, 1), (END, -50, None), (UNKNOWN, 50, None)]
)
def test_there_is_always_a_caption_and_never_the_unknown_token(favourite, bias, length):
    model, batch = plain.a_captioner(), PhotoBatch.of(*plain.some_photos())
    model.head.f_word[-1].bias[favourite] = bias
    captions = [best.words for (best,) in BeamSearch(3, plain.tokenizer(5))(model, batch)]
    drawn = (
        sample(model, batch, torch.tensor([0, 0.5, 1]).view(1, 3, 1).expand(4, 3, 6), plain.tokenizer())
        .flatten(0, 1)
        .tolist()
    )
    assert all(words and min(words) > UNKNOWN and len(words) == (length or len(words)) for words in captions)
    assert all(tokens[0] != END and UNKNOWN not in tokens for tokens in drawn)


def test_samples_follow_the_models_distribution():
    model, (images, graphs) = plain.a_captioner(words=5, seed=1), plain.some_photos(sizes=[(3, 2)])
    uniforms = torch.rand(1, 20_000, 2, generator=torch.Generator().manual_seed(0))
    counts = Counter(
        map(tuple, sample(model, PhotoBatch.of(images, graphs), uniforms, plain.tokenizer())[0].tolist())
    )
    for first, second in product([2, 3, 4], [0, 2, 3, 4]):
        chances = plain.logits(model, images[0], graphs[0], [first, second])[0].exp()
        expected = (
            chances[0, first] / chances[0, 2:].sum() * chances[1, second] / chances[1, [0, 2, 3, 4]].sum()
        )
        assert counts[first, second] / 20_000 == pytest.approx(expected.item(), abs=0.01)


@pytest.mark.parametrize(("temperature", "top_p"), [(0.5, 1), (2, 0.7), (1e-30, 1)])
def test_temperature_and_top_p_reshape_the_distribution(temperature, top_p):
    model, (images, graphs) = plain.a_captioner(words=8, seed=1), plain.some_photos(sizes=[(3, 2)])
    uniforms = torch.linspace(0, 1, 2000).view(1, -1, 1).expand(1, -1, 2)
    drawn = Sampling(plain.tokenizer(1), temperature, top_p)(model, PhotoBatch.of(images, graphs), uniforms)[
        0
    ]
    chances = (plain.logits(model, images[0], graphs[0], [END])[0][0, 2:].double() / temperature).softmax(0)
    nucleus = {}
    for chance, word in sorted(zip(chances.tolist(), range(2, 8), strict=True), reverse=True):
        if sum(nucleus.values()) < top_p:
            nucleus[word] = chance
    counts = Counter(word for found in drawn for word in found.words)
    assert counts.keys() == nucleus.keys()
    for word, chance in nucleus.items():
        assert counts[word] / 2000 == pytest.approx(chance / sum(nucleus.values()), abs=0.002)


def test_samples_block_repeats_and_carry_the_models_own_log_probability():
    model, (images, graphs) = talkative(0, words=6), plain.some_photos(sizes=[(3, 2)])
    batch, uniforms = PhotoBatch.of(images, graphs), torch.rand(1, 20, 7, generator=torch.manual_seed(0))
    assert any(
        repeats(found.words, 2) for found in Sampling(plain.tokenizer(6), 2)(model, batch, uniforms)[0]
    )
    for words, score in Sampling(plain.tokenizer(6), 2, no_repeat=2)(model, batch, uniforms)[0]:
        assert not repeats(words, 2) and 0 < len(words) <= 6
        expected = plain.log_probability(model, images[0], graphs[0], [*words, END]).item()
        assert score == pytest.approx(expected, abs=1e-4)


def test_the_greedy_lot_gives_the_caption_of_a_beam_of_one():
    model, batch = talkative(2), PhotoBatch.of(*plain.some_photos())
    drawn = sample(model, batch, torch.full((4, 1, 7), GREEDY), plain.tokenizer())[:, 0].tolist()
    greedy = [[word for word in plain.tokenizer(6).as_caption(tokens) if word != END] for tokens in drawn]
    assert greedy == [best.words for (best,) in BeamSearch(1, plain.tokenizer(6))(model, batch)]


def test_only_a_sample_that_ended_keeps_its_end_token():
    assert plain.tokenizer(3).as_caption([4, 5, 0, 0]) == [4, 5, END]
    assert plain.tokenizer(3).as_caption([4, 5, 6, 0]) == [4, 5, 6, END]
    assert plain.tokenizer(3).as_caption([4, 5, 6, 7]) == [4, 5, 6]


def test_an_ensemble_averages_probabilities():
    members, (images, graphs) = [talkative(0), talkative(1, graph=False, tags="none")], plain.some_photos()
    batch = EnsembleBatch((PhotoBatch.of(images, graphs), PhotoBatch.of(images, None)))
    best = BeamSearch(2, plain.tokenizer(4), length_penalty=1)(Ensemble(members), batch)[0][0]
    caption = [*best.words, END]
    chances = sum(plain.logits(model, images[0], graphs[0], caption)[0].softmax(1) for model in members) / 2
    assert best.score == pytest.approx(chances[range(len(caption)), caption].log().mean().item(), abs=1e-4)


def test_scheduled_sampling_feeds_the_model_its_own_words_where_the_lot_says():
    model, (images, graphs) = talkative(0), plain.some_photos(sizes=[(3, 2)])
    uniforms = torch.tensor([[0.1, GREEDY], [0.9, GREEDY], [0.1, GREEDY], [0.9, GREEDY]])
    mixed = scheduled_sampling(
        model,
        PhotoBatch.of(images, graphs),
        PackedCaptions.of([[[5, 1, 7, 0]]], END),
        uniforms,
        0.5,
        plain.tokenizer(),
    )
    own = 2 + plain.logits(model, images[0], graphs[0], [5, 1])[0][1, 2:].argmax().item()
    assert mixed.tolist() == [END, 5, own, 7]
