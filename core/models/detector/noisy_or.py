"""Multi-instance learning with noisy-OR (Shi et al., eq. 4-5), in log space and in float32.

With p = sigmoid(logit), -log(1 - p) is softplus(logit). Call its sum over a bag the bag's *evidence*:
eq. 4 is then 1 - exp(-evidence), and no product of a thousand numbers near one is ever formed.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

from ..layers.layout import sums_by


class Bags(NamedTuple):
    positive: Tensor
    """(instances, labels): the image's positive bag for each label. All its other instances are negative."""
    ignored: Tensor
    """(images, labels): stated by a caption, but with no positive bag."""


def evidence(logits: Tensor, image_of: Tensor, images: int) -> Tensor:
    """(images, labels), for the bag of all an image's instances."""
    return sums_by(image_of, softplus(logits.float()), images)


def log_probability(evidence: Tensor) -> Tensor:
    """The logarithm of eq. 4."""
    return torch.log(-torch.expm1(-evidence.clamp(min=1e-30)))


def bag_loss(logits: Tensor, image_of: Tensor, bags: Bags) -> Tensor:
    """Eq. 5, for each image."""
    images = len(bags.ignored)
    each = softplus(logits.float())
    inside = sums_by(image_of, each * bags.positive, images)
    outside = sums_by(image_of, each * ~bags.positive, images)
    stated = sums_by(image_of, bags.positive.float(), images) > 0
    loss = outside - torch.where(stated, log_probability(inside), 0.0)
    return loss.masked_fill(bags.ignored, 0.0).sum(1)


def starting_bias(frequencies: Tensor, instances: float) -> Tensor:
    """The logits at which a bag of so many instances has each label's frequency as its probability."""
    each = -torch.log1p(-frequencies.clamp(1e-4, 0.99)) / instances
    return torch.log(torch.expm1(each))
