"""The one form in which NumPy and the kernel run every regularized RNN that they serve.

With x a word's vector, and h_t both directions' states of an LSTM that reads u:

    u = [x ; ReLU(M x)]                     or x alone, in a model without a word layer
    [a_t ; z_t] = A u + [W h_t ; 0]
    energy_t = v · tanh(a_t)                or a_t itself, under dot-product attention
    features_t = max(z_t, floor)

That is how the `lookup` variant is written. In the others, attention and the feed-forward layer
read h_t or h_t + x, so their weights are W, and with a skip connection, A too.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

VECTORS = "model.embeddings.weight"
_LSTM, _LOOKUP, _DIRECTIONS = "model.layers.0.rnn.", "model.lookup.", ("_l0", "_l0_reverse")
# torch stores the input, forget, candidate and output gates. Here the candidate comes last, and the
# others are halved: since σ(x) = (1 + tanh(x / 2)) / 2, one call of tanh then serves all four.
_GATE_ORDER, _HALVED = [0, 1, 3, 2], np.array([0.5, 0.5, 0.5, 1], np.float32)[:, None, None]


class Affine(NamedTuple):
    weight: np.ndarray
    bias: np.ndarray


class Layers(NamedTuple):
    """All are in single precision, with their outputs before their inputs.

    Attributes:
        word_layer: M.
        gates: From u, `(directions, gates, hidden, inputs)`.
        recurrence: From the last state, `(directions, gates, hidden, hidden)`.
        from_word: A.
        from_context: W.
        energy: v.
    """

    word_layer: Affine | None
    gates: Affine
    recurrence: np.ndarray
    from_word: Affine
    from_context: np.ndarray
    energy: np.ndarray | None
    floor: float
    classifier: Affine


def layers_of(config: Mapping[str, Any], stored: Mapping[str, np.ndarray]) -> Layers:
    def read(name: str) -> np.ndarray:
        return stored[name].astype(np.float32)

    def affine(name: str) -> Affine:
        weight = read(f"{name}.weight")
        return Affine(
            weight, read(f"{name}.bias") if f"{name}.bias" in stored else weight[:, 0] * 0
        )

    def by_gate(name: str) -> np.ndarray:
        both = np.stack([read(_LSTM + name + direction) for direction in _DIRECTIONS])
        return both.reshape(2, 4, config["hidden_size"], -1)[:, _GATE_ORDER] * _HALVED

    gates = Affine(by_gate("weight_ih"), (by_gate("bias_ih") + by_gate("bias_hh"))[..., 0])
    lstm, classifier = (gates, by_gate("weight_hh")), affine("classifier")
    if config["variant"] == "lookup":
        word_layer, from_word = affine(f"{_LOOKUP}word_layer"), affine(f"{_LOOKUP}from_word")
        context, energy = read(f"{_LOOKUP}from_context.weight"), read(f"{_LOOKUP}energy.weight")[0]
        return Layers(word_layer, *lstm, from_word, context, energy, 0.0, classifier)

    width, attention = 2 * config["hidden_size"], affine("model.energy.0")
    if is_dot := config["attention"] == "dot":
        attention = Affine(*(part / width**0.5 for part in attention))
    features, floor = Affine(np.eye(width, dtype=np.float32), np.zeros(width, np.float32)), -np.inf
    if config["feed_forward_size"]:
        features, floor = affine("model.feed_forward.0"), 0.0
    context, bias = map(np.concatenate, zip(attention, features, strict=True))
    skips = config["skip_connection"] or config["variant"] == "residual"
    own = context if skips else np.zeros((len(context), config["embedding_size"]), np.float32)
    energy = None if is_dot else read("model.energy.2.weight")[0]
    return Layers(None, *lstm, Affine(own, bias), context, energy, floor, classifier)


def weight_shapes(config: Mapping[str, Any], labels: int) -> dict[str, tuple[int, ...]]:
    """The shape of each weight that `layers_of` needs."""
    width, hidden, size = (
        config["embedding_size"],
        config["hidden_size"],
        config["feed_forward_size"],
    )
    shapes: dict[str, tuple[int, ...]] = {VECTORS: (config["vocab_size"], width)}

    def add_affine(name: str, outputs: int, inputs: int) -> None:
        shapes.update({f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)})

    add_affine("classifier", labels, size or 2 * hidden)
    if config["variant"] == "lookup":
        attention, extra = config["attention_size"], config["word_layer_size"]
        add_affine(f"{_LOOKUP}word_layer", extra, width)
        add_affine(f"{_LOOKUP}from_word", attention + size, width := width + extra)
        seen = attention + min(config["context_size"], size)
        shapes[f"{_LOOKUP}from_context.weight"] = (seen, 2 * hidden)
        shapes[f"{_LOOKUP}energy.weight"] = (1, attention)
    elif config["attention"] == "dot":
        shapes["model.energy.0.weight"] = (1, 2 * hidden)
    else:
        add_affine("model.energy.0", hidden, 2 * hidden)
        shapes["model.energy.2.weight"] = (1, hidden)
    if size and config["variant"] != "lookup":
        add_affine("model.feed_forward.0", size, 2 * hidden)
    columns = {"weight_ih": (width,), "weight_hh": (hidden,), "bias_ih": (), "bias_hh": ()}
    for name, shape in columns.items():
        shapes |= {_LSTM + name + direction: (4 * hidden, *shape) for direction in _DIRECTIONS}
    return shapes
