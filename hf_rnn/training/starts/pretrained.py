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
    "iram": [({"embedding_size": 192, "hidden_size": 96}, "iram")],
    REGULARIZED_RNN: [
        (_LSTM | {"variant": "lookup", "hidden_size": 48, "word_layer_size": 512}, "lookup"),
        (_LSTM | {"variant": "tying", "hidden_size": 96, "skip_connection": True}, "tying"),
    ],
}
# The further settings under which the rest of it fits too.
_OTHER_LAYERS = {
    "lookup": {"feed_forward_size": 512, "attention_size": 32, "context_size": 128},
    "tying": {"feed_forward_size": 384},
    "iram": {
        **{"ngram_size": 32, "ngram_buckets": 10_000, "context_layers": 1, "query_layers": 1},
        **{"steps": 3, "scaled_attention": True},
        **{"maxout_size": 192, "maxout_layers": 2, "maxout_pool": 4},
    },
}


def network_for(recipe: Recipe, source: str | None) -> str | None:
    """The name of the pretrained network whose LSTM a new model can start from."""
    shapes = _SHAPES[recipe.family] if is_in_bundled_space(source) else []
    return next((name for shape, name in shapes if shape.items() <= recipe.model.items()), None)


def is_pretrained(recipe: Recipe, source: str | None) -> bool:
    """Whether a new model starts with all of its network pretrained, and not just the LSTM."""
    name, settings = network_for(recipe, source), recipe.model
    is_shallow = settings.get("num_hidden_layers", 1) == 1
    return name is not None and is_shallow and _OTHER_LAYERS[name].items() <= settings.items()


@torch.no_grad()
def load_network(model: Any, name: str, ids: Mapping[str, int]) -> None:
    """A layer of another shape stays random.

    Args:
        ids: Those of the model's English words. Some of them have a vector of the network's own.
    """
    own = {key.removeprefix("model."): values for key, values in model.state_dict().items()}
    weights = bundled.network(name)
    for key in weights.keys() & own.keys():
        if own[key].shape == weights[key].shape:
            own[key].copy_(torch.from_numpy(weights[key]))
    for word, vector in bundled.corrected_vectors(weights).items():
        if word in ids:
            own["embeddings.weight"][ids[word]] = torch.from_numpy(vector)


def metric_for(recipe: Recipe) -> torch.Tensor:
    """The map under which the pretrained network's pooled embeddings are best compared."""
    return torch.from_numpy(bundled.network(recipe.model.get("variant", "iram"))["metric"]).float()
