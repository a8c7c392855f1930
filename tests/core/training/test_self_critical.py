import numpy as np
import plain
import pytest
import torch
from torch.testing import assert_close

from capt.core.metrics import CiderReward
from capt.core.models.photographs.graph_encoder import PhotoBatch
from capt.core.models.search import sample
from capt.core.text.tokenizer import END, UNKNOWN, WordTokenizer
from capt.core.training.captioning import SelfCritical, gain_over_others
from capt.core.training.loop import RngKey

REFERENCES = [[[2, 3, 0], [2, 4, 0]], [[3, 3, 0]], [[4, 2, 3, 0]], [[5, 0], [5, 2, 0]]]


def objective(baseline):
    images, graphs = plain.some_photos()

    def load(examples):
        return PhotoBatch.of([images[e] for e in examples], [graphs[e] for e in examples])

    model = plain.a_captioner(words=6, dropout=0.5)
    return SelfCritical(model, plain.tokenizer(), load, dict, plain.CiderOfIds(REFERENCES), 4, 3, baseline)


@pytest.mark.parametrize("baseline", ["greedy", "mean"])
def test_the_gradient_is_reinforce_with_a_baseline(baseline):
    scst, (images, graphs) = objective(baseline), plain.some_photos()
    model, batch = scst.model, scst.load([2, 0, 3], RngKey(0, 0))
    found = plain.gradients(model, scst.measure(batch)["loss"])

    expected = 0
    for image, drawn in zip(
        [2, 0, 3], sample(model, batch.images, batch.uniforms, plain.tokenizer()).tolist(), strict=True
    ):
        captions = [plain.tokenizer(4).as_caption(tokens) for tokens in drawn]
        rewards = [scst.reward.metric.score([image], [caption])[0] for caption in captions]
        for k, caption in enumerate(captions[:3]):
            logits = plain.logits(model, images[image], graphs[image], caption)[0].clone()
            logits[:, UNKNOWN] = logits[0, END] = -torch.inf
            bar = rewards[3] if baseline == "greedy" else (sum(rewards) - rewards[k]) / 2
            expected -= (
                float(rewards[k] - bar) * logits.log_softmax(1)[range(len(caption)), caption].sum() / 9
            )
    assert found["top.weight"].abs().max() > 1e-3
    assert_close(found, plain.gradients(model, expected), atol=1e-5, rtol=1e-4)


def test_a_sample_is_not_its_own_baseline():
    assert gain_over_others(np.array([[1.0, 2.0, 6.0]])).tolist() == [[-3, -1.5, 4.5]]


def test_an_images_lots_do_not_depend_on_its_batch():
    scst = objective("mean")
    assert scst.load([1, 2], RngKey(0, 0)).uniforms[1].equal(scst.load([2], RngKey(0, 0)).uniforms[0])
    assert not scst.load([2], RngKey(0, 1)).uniforms.equal(scst.load([2], RngKey(0, 0)).uniforms)


def test_each_pass_of_an_epoch_has_its_own_lots():
    lotteries = [RngKey(0, epoch, lap=lap, laps=2) for epoch in range(2) for lap in range(2)]
    assert len({key.of_example(2).random() for key in lotteries}) == 4


def test_the_reward_counts_the_end_token_so_a_dangling_caption_loses():
    images = [["a dog", "a dog with a ball", "a dog with a stick"], ["two cats"], ["the sea"]]
    tokenizer = WordTokenizer.learn([caption for image in images for caption in image], 1, 10)
    reward = CiderReward(tokenizer.encode_references(images))
    ended, cut = tokenizer.encode("a dog with a"), tokenizer.encode("a dog with a")[:-1]
    dangling, unended, whole = reward.score([0, 0, 0], [ended, cut, tokenizer.encode("a dog with a ball")])
    assert dangling < unended < whole


def test_sampling_in_bfloat16_does_not_cut_the_weights_off_from_their_gradients():
    scst = objective("mean")
    with torch.autocast("cpu", torch.bfloat16):
        loss = scst.measure(scst.load([0, 1, 2, 3], RngKey(0, 0)))["loss"]
    without = {name for name, gradient in plain.gradients(scst.model, loss).items() if not gradient.any()}
    assert without == {name for name, _ in scst.model.named_parameters() if "f_tag" in name}
