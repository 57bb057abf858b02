"""Starting a new model from the RNN that was pretrained with the bundled vectors."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from ...data.vectors import bundled, is_in_bundled_space
from ..recipes import Recipe

_FEED_FORWARD_SIZE = 384
_WIDTHS = {"embedding_size": 192, "hidden_size": 96}
_SHAPES: dict[str, dict[str, Any]] = {
    "iram": _WIDTHS,
    "regularized-rnn": _WIDTHS
    | {
        "cell": "lstm",
        "attention": "additive",
        "skip_connection": True,
        "pooling": "gates",
        "variant": "tying",
    },
}


def fits_pretrained_rnn(recipe: Recipe) -> bool:
    return _SHAPES[recipe.family].items() <= recipe.model.items()


def is_pretrained(recipe: Recipe, source: str | None) -> bool:
    """Whether a new model starts with all of its network pretrained, and not just the LSTM."""
    has_layer = recipe.model.get("feed_forward_size") == _FEED_FORWARD_SIZE
    is_shallow = recipe.model.get("num_hidden_layers") == 1
    return is_in_bundled_space(source) and fits_pretrained_rnn(recipe) and has_layer and is_shallow


@torch.no_grad()
def load_pretrained_rnn(encoder: Any, weights: Mapping[str, np.ndarray]) -> None:
    """IRAM takes only the LSTM, and must at first show it little but the word vectors.
    A feed-forward layer of another width stays random."""
    own = encoder.state_dict()
    for name in weights.keys() & own.keys():
        if len(own[name]) != len(weights[name]):
            continue
        width = weights[name].shape[-1]
        own[name][..., :width] = torch.from_numpy(weights[name])
        own[name][..., width:] *= 0.3  # These read the n-grams.
    if highway := getattr(encoder, "input_highway", None):
        highway.carry.bias.fill_(3)


def metric_for(recipe: Recipe) -> torch.Tensor:
    """The map under which the pretrained network's pooled embeddings are best compared."""
    return torch.from_numpy(bundled.metric())
