"""Which tokens a model may write next. The step is a tensor, so one compiled function serves them all."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..text.tokenizer import Tokenizer
from .layers.layout import to_device


class Rules(NamedTuple):
    banned: Tensor
    start: int
    end: int
    max_length: int
    no_repeat: int

    @classmethod
    def of(cls, tokenizer: Tokenizer, device: torch.device, no_repeat: int = 0) -> "Rules":
        banned = to_device(torch.tensor(list(tokenizer.banned), dtype=torch.long), device)
        return cls(banned, tokenizer.bos, tokenizer.eos, tokenizer.max_length, no_repeat)

    def without_forbidden(self, logits: Tensor, is_first: Tensor) -> Tensor:
        """In float32, with no banned token, and no end as a first word. `is_first` is (rows,) or (1,)."""
        return logits + self._bans(logits, is_first[:, None] & self._is_end(logits))

    def allowed(self, logits: Tensor, words: Tensor, step: Tensor) -> Tensor:
        """Log-probabilities, with minus infinity for what may not follow the first `step` of `words`."""
        is_end = self._is_end(logits)
        untimely = torch.where(is_end, step == 0, step == self.max_length)
        allowed = logits.float().log_softmax(1).add_(self._bans(logits, untimely))
        if 0 < (n := self.no_repeat) < words.shape[1]:
            runs = words.unfold(1, n, 1)  # (rows, runs, n)
            is_written = torch.arange(runs.shape[1], device=step.device) + n <= step
            last = words[:, (step - n + 1 + torch.arange(n - 1, device=step.device)).clamp(min=0)]
            begun_again = (runs[:, :, :-1] == last[:, None]).all(2) & is_written
            allowed.scatter_add_(1, runs[:, :, -1], torch.where(begun_again, -torch.inf, 0.0))
        return allowed

    def _is_end(self, logits: Tensor) -> Tensor:
        return torch.arange(logits.shape[1], device=logits.device) == self.end

    def _bans(self, logits: Tensor, also: Tensor) -> Tensor:
        """To be added, which costs autograd nothing."""
        always = torch.zeros(logits.shape[1], device=logits.device).index_fill(0, self.banned, -torch.inf)
        return torch.where(also, -torch.inf, always)
