"""Self-critical training scores the captions that it has just drawn, with the same weights.

So every multiplication of the scoring pass was made while sampling. Here the linear layers give those
outputs again, and what is left to multiply is the backward pass. A model that is not `replayable` reuses
only its memory.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from .captioner import Captioner, Decoder, Predictions
from .layers.layout import PackedCaptions, Rows
from .layers.linear import Recall, TokenLinear


class Recorded(Decoder):
    """For one call of `sample`. The model must be in evaluation mode, which has no dropout."""

    def __init__(self, model: Captioner) -> None:
        self._model = model
        self._layers = [
            layer for layer in model.modules() if model.replayable and isinstance(layer, TokenLinear)
        ]
        self._outputs: dict[nn.Module, list[Tensor]] = defaultdict(list)
        self._steps: list[Rows] = []

    @torch.enable_grad()
    def encode(self, images: Any) -> Any:
        with _differentiable(self._model):
            self._memory, self._images = self._model.encode(images), images.size
        return self._memory

    def start(self, memory: Any, rows: Rows) -> Any:
        return self._model.start(memory, rows)

    def step(self, memory: Any, rows: Rows, cache: Any, tokens: Tensor) -> tuple[Tensor, Any]:
        self._steps.append(rows)
        with ExitStack() as hooks:
            for layer in self._layers:
                hooks.enter_context(layer.register_forward_hook(self._keep))
            return self._model.step(memory, rows, cache, tokens)

    def reorder(self, cache: Any, parents: Tensor) -> Any:
        return self._model.reorder(cache, parents)

    def _keep(self, layer: nn.Module, _: object, output: Tensor) -> None:
        self._outputs[layer].append(output)

    def replay(self, captions: PackedCaptions) -> Predictions:
        """`model(images, captions)`, where these are the first so many samples of each image."""
        places = self._places(captions)
        try:
            for layer in self._layers:
                layer.recall = _recall(torch.cat(self._outputs.pop(layer)), places)
            with _differentiable(self._model):
                return self._model.logits(self._memory, captions)
        finally:
            for layer in self._layers:
                layer.recall = None

    def _places(self, captions: PackedCaptions) -> Tensor:
        """For each token, its row among those of all the steps."""
        drawn, rows = self._steps[0].per_image, captions.rows
        cells = torch.cat([step * self._images * drawn + run.slots for step, run in enumerate(self._steps)])
        order = torch.arange(len(cells), device=cells.device)
        places = cells.new_zeros(len(self._steps) * self._images * drawn).index_copy(0, cells, order)
        slots = rows.images * drawn + rows.slots % rows.per_image
        token_slots = torch.cat([slots[:size] for size in captions.sizes])
        return places.view(len(self._steps), -1)[captions.steps, token_slots]


@contextmanager
def _differentiable(model: nn.Module) -> Iterator[None]:
    """cuDNN gives the gradient of torch's recurrent layers only in training mode. Their dropout stays off."""
    with ExitStack() as undo:
        for layer in model.modules():
            if isinstance(layer, nn.RNNBase):
                undo.callback(layer.train, layer.training)
                undo.callback(setattr, layer, "dropout", layer.dropout)
                layer.train().dropout = 0.0
        yield


def _recall(outputs: Tensor, places: Tensor) -> Recall:
    """A layer meets the tokens in their packed order, whether step by step or all at once."""
    done = 0

    def recall(count: int) -> Tensor:
        nonlocal done
        done += count
        return outputs.index_select(0, places[done - count : done])

    return recall
