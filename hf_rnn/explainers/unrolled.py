"""The regularized RNN classifier, one time step at a time, with each operation open to a rule.

Fused kernels hide their gates from autograd, so DeepLIFT and LRP cannot change how those pass
relevance on. Here every rule leaves the values as they are and changes only the gradient.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from ..models.attention import length_scale, masked_softmax
from ..models.classification import margins
from ..models.modeling_base import WordPreTrainedModel
from ..models.recurrent import BidirectionalLayer

Activation = Callable[[Tensor], Tensor]
State = tuple[Tensor, Tensor]


class Rules:
    """The plain operations, with their true gradients."""

    def total(self, value: Tensor, bias: Tensor | None = None) -> Tensor:
        """The result of a weighted sum, and the part of it that is a bias."""
        return value

    def activate(self, function: Activation, value: Tensor) -> Tensor:
        return function(value)

    def gate(self, gate: Tensor, signal: Tensor) -> Tensor:
        return gate * signal

    def softmax(self, energies: Tensor, mask: Tensor) -> Tensor:
        return masked_softmax(energies, mask)


def unrolled_margin(
    model: WordPreTrainedModel, vectors: Tensor, mask: Tensor, contrasts: Tensor, rules: Rules
) -> Tensor:
    """
    Args:
        vectors: `(..., batch, words, width)`, right-padded.
        mask: `(batch, words)`.
        contrasts: `(batch, labels)`.

    Returns:
        Each text's margin without the votes, `(..., batch)`.
    """
    encoder, config = model.base_model, model.config
    states = inputs = vectors
    if lookup := encoder.lookup:
        states = inputs = torch.cat(
            [vectors, _rectified(lookup.word_layer, vectors, rules)], dim=-1
        )
    for layer in encoder.layers:
        states = torch.cat(
            [_direction(layer, states, mask, reverse, rules) for reverse in (False, True)], dim=-1
        )
    if config.skip_connection or config.variant == "residual":
        states = states + vectors
    if config.variant == "concat":
        states = torch.cat([states, vectors], dim=-1)

    if lookup:
        energies, summed = lookup.summed(lookup.from_word(inputs), states)
        energies = lookup.energy(rules.activate(torch.tanh, energies))
        bias = lookup.from_word.bias[config.attention_size :]
        states = rules.activate(torch.relu, rules.total(summed, bias))
    else:
        energies = states
        for module in encoder.energy:
            is_tanh = isinstance(module, torch.nn.Tanh)
            energies = rules.activate(torch.tanh, energies) if is_tanh else module(energies)
        if config.feed_forward_size:
            states = _rectified(encoder.feed_forward[0], states, rules)
    if config.pooling == "gates":
        attention = rules.activate(torch.sigmoid, energies.squeeze(-1)) * mask * length_scale(mask)
    else:
        attention = rules.softmax(energies.squeeze(-1), mask)
    direction = margins(contrasts.to(states.dtype), config)
    weights, bias = direction @ model.classifier.weight, direction @ model.classifier.bias[:, None]
    if config.negative_slope != 1:  # Then the words' own logits are pooled, and not their states.
        logits, weights = states @ model.classifier.weight.T, direction
        slopes = logits.new_tensor(config.slopes)
        states = slopes * logits + (1 - slopes) * rules.activate(torch.relu, logits)
    summary = rules.total(rules.gate(attention.unsqueeze(-1), states).sum(-2))
    return rules.total((summary * weights).sum(-1, keepdim=True) + bias, bias).squeeze(-1)


def _rectified(linear: torch.nn.Linear, inputs: Tensor, rules: Rules) -> Tensor:
    return rules.activate(torch.relu, rules.total(linear(inputs), linear.bias))


def _direction(
    layer: BidirectionalLayer, inputs: Tensor, mask: Tensor, reverse: bool, rules: Rules
) -> Tensor:
    input_weight, state_weight, input_bias, state_bias = (
        w.detach() for w in layer.weights(reverse)
    )
    from_inputs = (inputs @ input_weight.T + input_bias).unbind(-2)
    hidden = cell = inputs.new_zeros(*inputs.shape[:-2], state_weight.size(1))
    outputs = {}
    for position in sorted(range(len(from_inputs)), reverse=reverse):
        from_state = hidden @ state_weight.T + state_bias
        step = _STEPS[layer.cell](
            rules, from_inputs[position], from_state, (input_bias, state_bias), (hidden, cell)
        )
        # Zero at padding, so that the backward direction starts afresh at each text's last word.
        hidden, cell = (state * mask[:, position, None] for state in step)
        outputs[position] = hidden
    return torch.stack([outputs[position] for position in sorted(outputs)], dim=-2)


def _rnn_step(
    rules: Rules, from_input: Tensor, from_state: Tensor, biases: State, last: State
) -> State:
    hidden = rules.activate(torch.tanh, rules.total(from_input + from_state, biases[0] + biases[1]))
    return hidden, last[1]


def _gru_step(
    rules: Rules, from_input: Tensor, from_state: Tensor, biases: State, last: State
) -> State:
    reset, update, _ = rules.activate(torch.sigmoid, from_input + from_state).chunk(3, -1)
    input_part, state_part, input_bias, state_bias = (
        x.chunk(3, -1)[2] for x in (from_input, from_state, *biases)
    )
    recalled = rules.gate(reset, rules.total(state_part, state_bias))
    candidate = rules.activate(torch.tanh, rules.total(input_part + recalled, input_bias))
    return rules.total(rules.gate(1 - update, candidate) + rules.gate(update, last[0])), last[1]


def _lstm_step(
    rules: Rules, from_input: Tensor, from_state: Tensor, biases: State, last: State
) -> State:
    summed = from_input + from_state
    write, keep, _, read = rules.activate(torch.sigmoid, summed).chunk(4, -1)
    bias = (biases[0] + biases[1]).chunk(4, -1)[2]
    candidate = rules.activate(torch.tanh, rules.total(summed.chunk(4, -1)[2], bias))
    cell = rules.total(rules.gate(keep, last[1]) + rules.gate(write, candidate))
    return rules.gate(read, rules.activate(torch.tanh, cell)), cell


_STEPS = {"rnn": _rnn_step, "gru": _gru_step, "lstm": _lstm_step}
