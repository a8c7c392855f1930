"""Beam search and sampling, for any `Decoder`. Neither gives a banned token or an empty caption.

Each is a loop around one function of tensors, which with static shapes is compiled once for all its steps.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..text.tokenizer import Tokenizer
from .captioner import Decoder, Images
from .execution import PACKED, Execution
from .layers.layout import PackedCaptions, Rows, map_tensors, to_device
from .rules import Rules


class Hypothesis(NamedTuple):
    words: list[int]
    score: float
    """The log-probability of the words and the end token, over any length penalty."""


class _Running(NamedTuple):
    """The captions that the model is run on, and its cache for them."""

    rows: Rows
    cache: Any

    @classmethod
    def start(cls, model: Decoder, memory: Any, going: Tensor, room: int) -> "_Running":
        """`going` is (images, per image). With `room` for so many steps, shapes are static: all rows run."""
        slots = torch.arange(going.numel(), device=going.device) if room else going.flatten().nonzero()[:, 0]
        rows = Rows.of(slots, going.shape[1], room)
        return cls(rows, _first_cache(model, memory, rows))

    def going_on(self, model: Decoder, going: Tensor, parents: Tensor | None = None) -> "_Running":
        """Each slot continues its parent's caption, or else its own."""
        if self.rows.room:
            return self if parents is None else _Running(self.rows, model.reorder(self.cache, parents))
        row_of, slots = _positions(self.rows, len(going)), going.flatten().nonzero()[:, 0]
        kept = row_of[slots if parents is None else parents[slots]]
        return _Running(
            Rows.of(slots, going.shape[1]), model.reorder(self.cache, kept) if len(kept) else None
        )


def _first_cache(model: Decoder, memory: Any, rows: Rows) -> Any:
    """With static shapes it is laid out as later ones are, or the first step would be compiled apart."""
    cache = model.start(memory, rows)
    return (
        map_tensors(partial(torch.clone, memory_format=torch.contiguous_format), cache)
        if rows.room
        else cache
    )


def _positions(rows: Rows, images: int) -> Tensor:
    """For each slot, which row it is."""
    order = torch.arange(len(rows.slots), device=rows.slots.device)
    return order.new_zeros(images * rows.per_image).index_copy(0, rows.slots, order)


def _have_ended(going: Tensor, steps_taken: int, execution: Execution) -> bool:
    return not (execution.static and steps_taken % execution.look_every) and not going.any()


class _Beams(NamedTuple):
    scores: Tensor  # (images, width): minus infinity for a beam that is not going
    history: Tensor  # (images × width, steps + 1), which starts with `bos`
    best_scores: Tensor  # (images, n): of the captions that have ended
    best_history: Tensor
    step: Tensor  # (1,)


@dataclass(frozen=True)
class BeamSearch:
    """Each step keeps an image's `width` best continuations. Those that end compete to be its caption."""

    width: int
    tokenizer: Tokenizer
    length_penalty: float = 0.0
    no_repeat: int = 0
    execution: Execution = PACKED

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
        count, device, steps = images.size, images.device, self.tokenizer.max_length + 1
        rules = Rules.of(self.tokenizer, device, self.no_repeat)
        penalties = to_device(torch.tensor([self._penalty(step + 1) for step in range(steps)]), device)
        beams = _Beams(
            scores=torch.full((count, self.width), -torch.inf, device=device),
            history=torch.full((count * self.width, steps + 1), rules.end, device=device),
            best_scores=torch.full((count, n), -torch.inf, device=device),
            best_history=torch.full((count, n, steps + 1), rules.end, device=device),
            step=torch.zeros(1, dtype=torch.long, device=device),
        )
        beams.scores[:, 0], beams.history[:, 0] = 0, self.tokenizer.bos  # At first an image has one beam.

        memory, advance = model.encode(images), self.execution.compiled(_beam_step)
        running = _Running.start(model, memory, beams.scores > -torch.inf, steps * self.execution.static)
        self.execution.begin_batch()
        for step in range(steps):
            running, beams, going = advance(model, memory, running, beams, rules, penalties)
            if _have_ended(going, step + 1, self.execution):
                break
        return beams.best_history[:, :, 1:], beams.best_scores

    def _penalty(self, tokens: int) -> float:
        return float(tokens**self.length_penalty)


def _beam_step(
    model: Decoder, memory: Any, running: _Running, beams: _Beams, rules: Rules, penalties: Tensor
) -> tuple[_Running, _Beams, Tensor]:
    (count, width), rows, step = beams.scores.shape, running.rows, beams.step
    history = beams.history[rows.slots]
    logits, cache = model.step(memory, rows, running.cache, history[:, step][:, 0])
    gains, words = rules.allowed(logits, history[:, 1:], step).topk(min(width, logits.shape[1]))

    row_of = _positions(rows, count)
    scores, chosen = (beams.scores.view(-1, 1) + gains[row_of]).view(count, -1).topk(width)
    words = words[row_of].view(count, -1).gather(1, chosen)
    parents = (torch.arange(count, device=step.device)[:, None] * width + chosen // gains.shape[1]).flatten()
    history = beams.history[parents].index_copy(1, step + 1, words.view(-1, 1))

    ended = torch.where(words == rules.end, scores, -torch.inf)
    rivals = torch.cat([beams.best_scores, ended / penalties[step]], 1).sort(descending=True, stable=True)
    best_scores, ranks = (each[:, : beams.best_scores.shape[1]].contiguous() for each in rivals)
    best_history = torch.cat([beams.best_history, history.view(count, width, -1)], 1)
    best_history = best_history.take_along_dim(ranks[:, :, None], 1)

    # Log-probabilities only fall, so a beam that cannot win even at full length is given up.
    going = (scores / penalties[-1] > best_scores[:, -1:]) & (words != rules.end)
    beams = _Beams(scores.masked_fill(~going, -torch.inf), history, best_scores, best_history, step + 1)
    return _Running(rows, cache).going_on(model, going, parents), beams, going


GREEDY = -1.0
"""The uniform that takes the likeliest word, so that a baseline caption rides along with the samples."""


def _draw(logits: Tensor, uniforms: Tensor) -> Tensor:
    """The word whose cumulative probability reaches the uniform. A negative one takes the likeliest."""
    cumulative = logits.softmax(1).cumsum(1)
    reach = (uniforms.clamp(min=1e-30) * cumulative[:, -1])[:, None]
    drawn = torch.searchsorted(cumulative, reach)[:, 0].clamp(max=logits.shape[1] - 1)
    return torch.where(uniforms < 0, logits.max(1).indices, drawn)


class _Shaping(NamedTuple):
    temperature: float
    top_p: float

    def __call__(self, logits: Tensor) -> Tensor:
        logits = (logits - logits.amax(1, keepdim=True)) / self.temperature
        if self.top_p < 1:  # Holtzman et al. 2020: the fewest words whose probabilities reach top_p
            chances, order = logits.softmax(1).sort(descending=True, stable=True)
            beyond = chances.cumsum(1) - chances >= self.top_p
            logits = logits.masked_fill(beyond.scatter(1, order, beyond), -torch.inf)
        return logits


class _Drawn(NamedTuple):
    history: Tensor  # (images × samples, steps + 1), which starts with `bos`
    totals: Tensor  # (images × samples,): log-probabilities, where the draws are shaped
    going: Tensor  # (images, samples)
    step: Tensor  # (1,)


def sample(
    model: Decoder, images: Images, uniforms: Tensor, tokenizer: Tokenizer, execution: Execution = PACKED
) -> Tensor:
    """Captions drawn with `uniforms` (images, samples, steps), uniform in [0, 1], padded with end tokens.

    The caller draws them, so an image's samples do not depend on its batch or on the device.
    """
    return _sample(model, images, uniforms, Rules.of(tokenizer, images.device), None, execution)[0]


@torch.no_grad()
def _sample(
    model: Decoder,
    images: Images,
    uniforms: Tensor,
    rules: Rules,
    shaping: _Shaping | None,
    execution: Execution,
) -> tuple[Tensor, Tensor]:
    (count, samples, steps), device = uniforms.shape, images.device
    drawn = _Drawn(
        history=torch.full((count * samples, steps + 1), rules.end, device=device),
        totals=torch.zeros(count * samples, device=device),
        going=torch.ones(count, samples, dtype=torch.bool, device=device),
        step=torch.zeros(1, dtype=torch.long, device=device),
    )
    drawn.history[:, 0] = rules.start
    memory, advance = model.encode(images), execution.compiled(_sampling_step)
    running = _Running.start(model, memory, drawn.going, steps * execution.static)
    for step in range(steps):
        running, drawn = advance(model, memory, running, drawn, uniforms, rules, shaping)
        if _have_ended(drawn.going, step + 1, execution):
            break
    torch.clear_autocast_cache()  # It holds the weights as they were cast here, with no gradient.
    return drawn.history[:, 1:].view(count, samples, steps), drawn.totals.view(count, samples)


def _sampling_step(
    model: Decoder,
    memory: Any,
    running: _Running,
    drawn: _Drawn,
    uniforms: Tensor,
    rules: Rules,
    shaping: _Shaping | None,
) -> tuple[_Running, _Drawn]:
    rows, step, totals = running.rows, drawn.step, drawn.totals
    history, ended = drawn.history[rows.slots], ~drawn.going.flatten()[rows.slots]
    logits, cache = model.step(memory, rows, running.cache, history[:, step][:, 0])
    uniforms = uniforms.flatten(0, 1)[rows.slots, step]
    if shaping is None:
        words = _draw(rules.without_forbidden(logits, step == 0), uniforms)
    else:
        allowed = rules.allowed(logits, history[:, 1:], step)
        words = _draw(shaping(allowed), uniforms)
        gains = allowed.gather(1, words[:, None])[:, 0].masked_fill(ended, 0)
        totals = totals.index_copy(0, rows.slots, totals[rows.slots] + gains)
    words = drawn.history[:, -1].index_copy(0, rows.slots, words.masked_fill(ended, rules.end))
    going = (words != rules.end).view_as(drawn.going)
    drawn = _Drawn(drawn.history.index_copy(1, step + 1, words[:, None]), totals, going, step + 1)
    return _Running(rows, cache).going_on(model, going), drawn


@dataclass(frozen=True)
class Sampling:
    """Captions to read, under the rules of beam search. Training draws from the model as it is."""

    tokenizer: Tokenizer
    temperature: float = 1.0
    top_p: float = 1.0
    no_repeat: int = 0
    execution: Execution = PACKED

    def __call__(self, model: Decoder, images: Images, uniforms: Tensor) -> list[list[Hypothesis]]:
        """`uniforms` are (images, samples, max_length + 1). Scores are the model's own, at no temperature."""
        rules, shaping = (
            Rules.of(self.tokenizer, images.device, self.no_repeat),
            _Shaping(self.temperature, self.top_p),
        )
        self.execution.begin_batch()
        captions, scores = _sample(model, images, uniforms, rules, shaping, self.execution)
        return [
            [
                Hypothesis(self.tokenizer.until_end(tokens), score)
                for tokens, score in zip(*image, strict=True)
            ]
            for image in zip(captions.tolist(), scores.tolist(), strict=True)
        ]


@torch.no_grad()
def scheduled_sampling(
    model: Decoder,
    images: Images,
    captions: PackedCaptions,
    uniforms: Tensor,
    chance: float,
    tokenizer: Tokenizer,
    execution: Execution = PACKED,
) -> Tensor:
    """Scheduled sampling: the captions' inputs, each replaced by the model's own word with this chance.

    `uniforms` (tokens, 2) decide whether to replace a token, and with what.
    """
    memory, rules = model.encode(images), Rules.of(tokenizer, images.device)
    cache, advance = _first_cache(model, memory, captions.rows), execution.compiled(_own_words)
    inputs, own_uniforms = captions.inputs.split(captions.sizes), uniforms.split(captions.sizes)
    mixed = [inputs[0].clone()]
    for size, true_words, uniform in zip(captions.sizes[1:], inputs[1:], own_uniforms[1:], strict=True):
        if size < len(mixed[-1]):
            cache = model.reorder(cache, torch.arange(size, device=images.device))
        own, cache = advance(
            model, memory, captions.rows.first(size), cache, mixed[-1][:size], uniform, rules
        )
        mixed.append(torch.where(uniform[:, 0] < chance, own, true_words))
    torch.clear_autocast_cache()  # as after `_sample`
    return torch.cat(mixed)


def _own_words(
    model: Decoder, memory: Any, rows: Rows, cache: Any, tokens: Tensor, uniforms: Tensor, rules: Rules
) -> tuple[Tensor, Any]:
    logits, cache = model.step(memory, rows, cache, tokens)
    # A caption that goes on is never fed the end token, just as none starts with it.
    return _draw(rules.without_forbidden(logits, tokens.new_ones(1, dtype=torch.bool)), uniforms[:, 1]), cache
