"""A trained `NameNetwork` in numpy, so that triples can be matched to regions without loading torch."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_EPSILON = 1e-5  # layer_norm's


def noun_probabilities(
    weights: Mapping[str, NDArray[Any]], features: NDArray[np.float16]
) -> NDArray[np.float32]:
    """(regions, nouns), given a detector's weights. One with no naming head has no nouns."""
    if "names.output.weight" not in weights:
        return np.empty((len(features), 0), np.float32)
    rows = features.astype(np.float32)
    rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + _EPSILON)
    hidden = np.maximum(rows @ weights["names.hidden.1.weight"].T + weights["names.hidden.1.bias"], 0)
    logits = hidden @ weights["names.output.weight"].T + weights["names.output.bias"]
    probabilities: NDArray[np.float32] = np.exp(-np.logaddexp(0, -logits))
    return probabilities
