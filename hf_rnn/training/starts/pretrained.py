"""Starting a new model from one of the networks that were pretrained on the bundled vectors."""

from collections.abc import Mapping
from typing import Any

import torch

from ...data.vectors import bundled, is_in_bundled_space
from ...predictors.families import REGULARIZED_RNN
from ..recipes import Recipe

_LSTM = {"embedding_size": 192, "cell": "lstm", "attention": "additive", "pooling": "gates"}
# For each family, the settings under which a network's LSTM fits, and that network.
_SHAPES: dict[str, list[tuple[dict[str, Any], str]]] = {
    "iram": [({"embedding_size": 192, "hidden_size": 96}, "tying")],
    REGULARIZED_RNN: [
        (_LSTM | {"variant": "lookup", "hidden_size": 48, "word_layer_size": 512}, "lookup"),
        (_LSTM | {"variant": "tying", "hidden_size": 96, "skip_connection": True}, "tying"),
    ],
}
# The further settings under which the rest of it fits too.
_OTHER_LAYERS = {
    "lookup": {"feed_forward_size": 512, "attention_size": 32, "context_size": 128},
    "tying": {"feed_forward_size": 384},
}


def network_for(recipe: Recipe, source: str | None) -> str | None:
    """The name of the pretrained network whose LSTM a new model can start from."""
    shapes = _SHAPES[recipe.family] if is_in_bundled_space(source) else []
    return next((name for shape, name in shapes if shape.items() <= recipe.model.items()), None)


def is_pretrained(recipe: Recipe, source: str | None) -> bool:
    """Whether a new model starts with all of its network pretrained, and not just the LSTM."""
    name, settings = network_for(recipe, source), recipe.model.items()
    return name is not None and (_OTHER_LAYERS[name] | {"num_hidden_layers": 1}).items() <= settings


@torch.no_grad()
def load_network(encoder: Any, name: str, ids: Mapping[str, int]) -> None:
    """IRAM takes only the LSTM, and must at first show it little but the word vectors.
    A layer of another width stays random.

    Args:
        ids: Those of the model's English words. Some of them have a vector of the network's own.
    """
    own, weights = encoder.state_dict(), bundled.network(name)
    for key in weights.keys() & own.keys():
        width = weights[key].shape[-1]
        if len(own[key]) == len(weights[key]) and width <= own[key].shape[-1]:
            own[key][..., :width] = torch.from_numpy(weights[key])
            own[key][..., width:] *= 0.3  # These read the n-grams.
    for word, vector in bundled.corrected_vectors(weights).items():
        if word in ids:
            own["embeddings.weight"][ids[word]] = torch.from_numpy(vector)
    if highway := getattr(encoder, "input_highway", None):
        highway.carry.bias.fill_(3)


def metric_for(recipe: Recipe) -> torch.Tensor:
    """The map under which the pretrained network's pooled embeddings are best compared."""
    return torch.from_numpy(bundled.network(recipe.model["variant"])["metric"]).float()
