"""Models whose captions differ from picture to picture, and owe nothing to how a training run went."""

from contextlib import contextmanager

import numpy as np
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook


@contextmanager
def seeded_weights():
    """Each step of any optimiser ends at the same weights, which are large enough to heed every input."""

    @torch.no_grad()
    def replace(optimiser, *_):
        for weights in (each for group in optimiser.param_groups for each in group["params"]):
            drawn = np.random.default_rng(weights.shape).normal(size=weights.shape)
            weights.copy_(
                torch.from_numpy(drawn * (3 / weights.shape[-1] ** 0.5 if weights.ndim > 1 else 0.1))
            )

    with register_optimizer_step_post_hook(replace):
        yield
