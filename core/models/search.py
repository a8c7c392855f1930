"""Beam search and sampling, for any `Decoder`. Neither gives a banned token or an empty caption."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from ..text.tokenizer import Tokenizer
from .captioner import Decoder, Images
from .layers.layout import PackedCaptions, Rows


class Hypothesis(NamedTuple):
    words: list[int]
    score: float
    """The log-probability of the words and the end token, over any length penalty."""


@lru_cache
def _runs(ids: tuple[int, ...]) -> list[slice]:
    starts, stops = {*ids} - {id + 1 for id in ids}, {id + 1 for id in ids} - {*ids}
    return list(map(slice, sorted(starts), sorted(stops)))


def without_forbidden(logits: Tensor, tokenizer: Tokenizer, first_step: bool | Tensor) -> Tensor:
    """A float32 copy, with the banned tokens ruled out, and the end token too as a first word."""
    logits = logits.to(torch.float32, copy=True)
    unseen = logits.detach()  # by autograd: a softmax gives these words no gradient anyway
    for banned in _runs(tuple(tokenizer.banned)):  # A list would have to be copied to the device.
        unseen[:, banned] = -torch.inf
    if first_step is not False:
        end = unseen[:, tokenizer.eos]
        end.copy_(torch.where(torch.as_tensor(first_step), -torch.inf, end))
    return logits


def _allowed(logits: Tensor, so_far: Tensor, tokenizer: Tokenizer, no_repeat: int) -> Tensor:
    """Log-probabilities, with minus infinity for each word that may not follow."""
    length = so_far.shape[1]
    log_probabilities = without_forbidden(logits.float().log_softmax(1), tokenizer, first_step=length == 0)
    if length == tokenizer.max_length:
        log_probabilities[:, : tokenizer.eos] = log_probabilities[:, tokenizer.eos + 1 :] = -torch.inf
    if 0 < no_repeat <= length:
        runs = so_far.unfold(1, no_repeat, 1)  # (rows, runs, no_repeat)
        begun_again = (runs[:, :, :-1] == so_far[:, None, length - no_repeat + 1 :]).all(2)
        log_probabilities.scatter_add_(1, runs[:, :, -1], torch.where(begun_again, -torch.inf, 0.0))
    return log_probabilities


def _rows_to_run(going: Tensor, model: Decoder) -> Rows:
    """From an (images, per image) mask. Only on a CPU is it free to ask which captions have ended."""
    flat = going.flatten()
    ask = flat.is_cpu or model.costly_steps
    slots = flat.nonzero()[:, 0] if ask else torch.arange(len(flat), device=flat.device)
    return Rows.of(slots, going.shape[1])


def _positions(rows: Rows, images: int) -> Tensor:
    """For each slot, which row it is."""
    order = torch.arange(len(rows.slots), device=rows.slots.device)
    return order.new_zeros(images * rows.per_image).index_copy(0, rows.slots, order)


@dataclass(frozen=True)
class BeamSearch:
    """Each step keeps an image's `width` best continuations. Those that end compete to be its caption."""

    width: int
    tokenizer: Tokenizer
    length_penalty: float = 0.0
    no_repeat: int = 0

    def __call__(self, model: Decoder, images: Images, n: int = 1) -> list[list[Hypothesis]]:
        """For each image, the best `n` of the captions that ended, or as many as did. The best is first."""
        captions, scores = self.best(model, images, n)
        return [
            [
                Hypothesis(self.tokenizer.until_end(tokens), score)
                for rank, (tokens, score) in enumerate(zip(*image, strict=True))
                if rank == 0 or score > -math.inf
            ]
            for image in zip(captions.tolist(), scores.tolist(), strict=True)
        ]

    def log_probability(self, found: Hypothesis) -> float:
        return found.score * self._penalty(len(found.words) + 1)

    @torch.no_grad()
    def best(self, model: Decoder, images: Images, n: int = 1) -> tuple[Tensor, Tensor]:
        """→ captions (images, n, steps), padded with end tokens, and their scores (images, n)"""
        count, device = images.size, images.device
        end, longest = self.tokenizer.eos, self.tokenizer.max_length
        # A beam that is not going has a score of minus infinity. At first an image has one beam.
        scores = torch.full((count, self.width), -torch.inf, device=device)
        scores[:, 0] = 0
        history = torch.full((count * self.width, longest + 2), end, device=device)
        history[:, 0] = self.tokenizer.bos
        best_scores = torch.full((count, n), -torch.inf, device=device)
        best_history = torch.full((count, n, longest + 2), end, device=device)
        first_slots = torch.arange(count, device=device)[:, None] * self.width

        memory, rows = model.encode(images), _rows_to_run(scores > -torch.inf, model)
        cache = model.start(memory, rows)
        for step in range(longest + 1):
            so_far = history[rows.slots, : step + 1]
            logits, cache = model.step(memory, rows, cache, so_far[:, -1])
            allowed = _allowed(logits, so_far[:, 1:], self.tokenizer, self.no_repeat)
            scores, beams, words = self._extend(scores, rows, allowed)
            parents = (first_slots + beams).flatten()
            history = history[parents]
            history[:, step + 1] = words.flatten()

            ended = torch.where((words == end) & (scores > -torch.inf), scores, -torch.inf)
            rivals = torch.cat([best_scores, ended / self._penalty(step + 1)], 1)
            best_scores, ranks = (each[:, :n] for each in rivals.sort(descending=True, stable=True))
            best_history = torch.cat([best_history, history.view(count, self.width, -1)], 1)
            best_history = best_history.take_along_dim(ranks[:, :, None], 1)

            # Log-probabilities only fall, so a beam that cannot win even at full length is given up.
            hopeful = scores / self._penalty(longest + 1) > best_scores[:, -1:]
            going = hopeful & (words != end)
            scores = scores.masked_fill(~going, -torch.inf)
            parent_rows, rows = _positions(rows, count)[parents], _rows_to_run(going, model)
            if len(rows.slots) == 0:
                break
            cache = model.reorder(cache, parent_rows[rows.slots])
        return best_history[:, :, 1:], best_scores

    def _extend(self, scores: Tensor, rows: Rows, log_probabilities: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each image's best continuations: their scores, the beams that they extend, and their words."""
        each = min(self.width, log_probabilities.shape[1])
        gains, words = log_probabilities.topk(each)  # (rows, each)
        row_of = _positions(rows, len(scores))
        candidates = (scores.view(-1, 1) + gains[row_of]).view(len(scores), -1)
        scores, chosen = candidates.topk(self.width)
        return scores, chosen // each, words[row_of].view(len(scores), -1).gather(1, chosen)

    def _penalty(self, tokens: int) -> float:
        return float(tokens**self.length_penalty)


def _draw(logits: Tensor, uniforms: Tensor, tokenizer: Tokenizer, first_step: bool) -> Tensor:
    """The word whose cumulative probability reaches the uniform. A negative one takes the likeliest."""
    logits = without_forbidden(logits, tokenizer, first_step)
    cumulative = logits.softmax(1).cumsum(1)
    reach = (uniforms.clamp(min=1e-30) * cumulative[:, -1])[:, None]
    drawn = torch.searchsorted(cumulative, reach)[:, 0].clamp(max=logits.shape[1] - 1)
    return torch.where(uniforms < 0, logits.argmax(1), drawn)


GREEDY = -1.0
"""The uniform that takes the likeliest word, so that a baseline caption rides along with the samples."""


def sample(model: Decoder, images: Images, uniforms: Tensor, tokenizer: Tokenizer) -> Tensor:
    """Captions drawn with `uniforms` (images, samples, steps), uniform in [0, 1], padded with end tokens.

    The caller draws them, so an image's samples do not depend on its batch or on the device.
    """
    return _sample(model, images, uniforms, tokenizer, lambda logits, so_far: logits)[0]


@torch.no_grad()
def _sample(
    model: Decoder,
    images: Images,
    uniforms: Tensor,
    tokenizer: Tokenizer,
    reshape: Callable[[Tensor, Tensor], Tensor],
) -> tuple[Tensor, Tensor]:
    """Draws from `reshape(logits, words so far)`. → the captions, and their log-probabilities to the model"""
    count, samples, steps = uniforms.shape
    uniforms = uniforms.flatten(0, 1)
    history = torch.full((count * samples, steps + 1), tokenizer.eos, device=images.device)
    history[:, 0] = tokenizer.bos
    totals = torch.zeros(count * samples, device=images.device)
    going = torch.ones(count * samples, dtype=torch.bool, device=images.device)
    memory, rows = model.encode(images), _rows_to_run(going.view(count, samples), model)
    cache = model.start(memory, rows)
    for step in range(steps):
        so_far = history[rows.slots, : step + 1]
        logits, cache = model.step(memory, rows, cache, so_far[:, -1])
        words = _draw(reshape(logits, so_far[:, 1:]), uniforms[rows.slots, step], tokenizer, step == 0)
        gains = logits.float().log_softmax(1).gather(1, words[:, None])[:, 0]
        totals[rows.slots] += gains.masked_fill(~going[rows.slots], 0)
        history[rows.slots, step + 1] = words
        history[:, step + 1].masked_fill_(~going, tokenizer.eos)
        going = history[:, step + 1] != tokenizer.eos
        row_of, rows = _positions(rows, count), _rows_to_run(going.view(count, samples), model)
        if len(rows.slots) == 0:
            break
        cache = model.reorder(cache, row_of[rows.slots])
    return history[:, 1:].view(count, samples, steps), totals.view(count, samples)


@dataclass(frozen=True)
class Sampling:
    """Captions to read, under the rules of beam search. Training draws from the model as it is."""

    tokenizer: Tokenizer
    temperature: float = 1.0
    top_p: float = 1.0
    no_repeat: int = 0

    def __call__(self, model: Decoder, images: Images, uniforms: Tensor) -> list[list[Hypothesis]]:
        """`uniforms` are (images, samples, max_length + 1). Scores are the model's own, at no temperature."""
        captions, scores = _sample(model, images, uniforms, self.tokenizer, self._reshape)
        return [
            [
                Hypothesis(self.tokenizer.until_end(tokens), score)
                for tokens, score in zip(*image, strict=True)
            ]
            for image in zip(captions.tolist(), scores.tolist(), strict=True)
        ]

    def _reshape(self, logits: Tensor, so_far: Tensor) -> Tensor:
        logits = _allowed(logits, so_far, self.tokenizer, self.no_repeat)
        logits = (logits - logits.amax(1, keepdim=True)) / self.temperature
        if self.top_p < 1:  # Holtzman et al. 2020: the fewest words whose probabilities reach top_p
            chances, order = logits.softmax(1).sort(descending=True, stable=True)
            beyond = chances.cumsum(1) - chances >= self.top_p
            logits = logits.masked_fill(beyond.scatter(1, order, beyond), -torch.inf)
        return logits


@torch.no_grad()
def scheduled_sampling(
    model: Decoder,
    images: Images,
    captions: PackedCaptions,
    uniforms: Tensor,
    chance: float,
    tokenizer: Tokenizer,
) -> Tensor:
    """Scheduled sampling: the captions' inputs, each replaced by the model's own word with this chance.

    `uniforms` (tokens, 2) decide whether to replace a token, and with what.
    """
    memory = model.encode(images)
    cache = model.start(memory, captions.rows)
    inputs, own_uniforms = captions.inputs.split(captions.sizes), uniforms.split(captions.sizes)
    mixed = [inputs[0]]
    for size, true_words, uniform in zip(captions.sizes[1:], inputs[1:], own_uniforms[1:], strict=True):
        if size < len(mixed[-1]):
            cache = model.reorder(cache, torch.arange(size, device=images.device))
        logits, cache = model.step(memory, captions.rows.first(size), cache, mixed[-1][:size])
        # A caption that goes on is never fed the end token, just as none starts with it.
        own_words = _draw(logits, uniform[:, 1], tokenizer, first_step=True)
        mixed.append(torch.where(uniform[:, 0] < chance, own_words, true_words))
    return torch.cat(mixed)
