"""The usual chapter 3 classifier on a CPU, with no padding and nothing as wide as a word vector.

Texts are laid end to end in lanes, with a reset between neighbours, and the LSTM steps along all
lanes at once. This repeats `RegularizedRNNForSequenceClassification.forward`, which every other
model and device uses, and which the tests hold it to.
"""

import bisect
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..data.batching import WordInputs
from ..models.distinct_words import is_watched
from ..models.modeling_regularized_rnn import RegularizedRNNForSequenceClassification
from ..models.stepped_lstm import stepped_lstm
from .projections import RESET_ROW, Projections, projections_of

# With more lanes, or more words in a block, the work no longer fits a core's cache.
_LANES, _BLOCK_WORDS = 64, 512
# These bound the states that are held, and the time spent on choosing lanes.
_PASS_WORDS, _WINDOW_TEXTS = 20_000, 4096
# Each word is scored for each label, which past this costs more than lanes save.
_MOST_LABELS = 100


class Reading(NamedTuple):
    """One pass over some of the texts. Their words stand one after another.

    Attributes:
        indices: Which texts they are.
        logits: `(texts, labels)`.
        owners: Each word's text, as a row of `logits`, `(words,)`.
        attention: `(words,)`.
        word_logits: Each word's part of its text's logits, `(words, labels)`.
    """

    indices: list[int]
    logits: Tensor
    owners: Tensor
    attention: Tensor
    word_logits: Tensor


def suits_lanes(model: Any) -> bool:
    if type(model) is not RegularizedRNNForSequenceClassification:
        return False
    config, parts = model.config, (model.model.embeddings, model.classifier)
    return (
        (config.cell, config.num_hidden_layers) == ("lstm", 1)
        and config.num_labels <= _MOST_LABELS
        and config.variant not in ("concat", "residual")
        and tuple(map(type, parts)) == (nn.Embedding, nn.Linear)  # An adapter replaces them.
        and all(weight.is_cpu and weight.dtype == torch.float32 for weight in model.parameters())
        and not (torch.is_autocast_enabled("cpu") or is_watched(model))
    )


@torch.no_grad()
def read_in_lanes(model: Any, texts: Sequence[WordInputs]) -> Iterator[Reading]:
    """Every text once, in no set order."""
    for first in range(0, len(texts), _WINDOW_TEXTS):
        ids = [text["input_ids"] for text in texts[first : first + _WINDOW_TEXTS]]
        encoder = model.model
        kept = projections_of(encoder.layers[0], encoder.embeddings.weight, np.concatenate(ids))
        for places in lay_out(list(map(len, ids))):
            indices, lanes, starts = np.array(places).T
            states, slots = _states(kept, [ids[index] for index in indices], lanes, starts)
            lengths = torch.tensor([len(ids[index]) for index in indices])
            yield Reading((first + indices).tolist(), *_pooled(model, states, slots, lengths))


def lay_out(lengths: Sequence[int]) -> Iterator[list[tuple[int, int, int]]]:
    """Each pass's texts, as (index, lane, first step). A lane takes the longest text that fits."""
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    sizes = [lengths[index] + 1 for index in waiting]  # A reset follows each text.
    while waiting:
        steps = max(sizes[-1], -(-min(sum(sizes), _PASS_WORDS) // _LANES))
        places = []
        for lane in range(max(_PASS_WORDS // steps, 1)):
            start = 0
            while fitting := bisect.bisect_right(sizes, steps - start):
                places.append((waiting.pop(fitting - 1), lane, start))
                start += sizes.pop(fitting - 1)
            if not waiting:
                break
        yield places


def _states(
    kept: Projections, texts: list[np.ndarray], lanes: np.ndarray, starts: np.ndarray
) -> tuple[Tensor, Tensor]:
    """All states, `(slots, hidden)`, and the slots of each word's two, `(words, 2)`."""
    lengths = np.array(list(map(len, texts)))
    lane = lanes.repeat(lengths)
    step = np.arange(len(lane)) + (starts - (lengths.cumsum() - lengths)).repeat(lengths)
    steps, width = max((starts + lengths).max(), 1), lanes.max() + 1
    grid = np.full((steps, width), RESET_ROW)
    grid[step, lane] = kept.rows(np.concatenate(texts))
    read = np.stack([2 * grid, 2 * grid[::-1] + 1], axis=1)
    states, _ = stepped_lstm(kept.table, torch.from_numpy(read), kept.recurrent, every_cell=False)
    slots = np.column_stack([2 * step, 2 * (steps - 1 - step) + 1]) * width + lane[:, None]
    return states.flatten(0, 2), torch.from_numpy(slots)


def _pooled(
    model: Any, states: Tensor, slots: Tensor, lengths: Tensor
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Attention and the classifier: the fields of a `Reading` from `logits` on."""
    by_block = []
    for block in slots.split(_BLOCK_WORDS):
        both = states.index_select(0, block.flatten()).view(-1, 2 * states.size(1))
        by_block.append((model.model.energy(both), both @ model.classifier.weight.T))
    # In double precision, since these sums run one word at a time.
    energies, votes = (torch.cat(part).double() for part in zip(*by_block, strict=True))
    owners, zeros = torch.repeat_interleave(lengths), energies.new_zeros(len(lengths), 1)
    peaks = zeros.scatter_reduce(0, owners[:, None], energies, "amax", include_self=False)
    powers = (energies - peaks[owners]).exp()
    attention = powers / zeros.index_add(0, owners, powers)[owners]
    word_logits = votes.mul_(attention)
    logits = (zeros + model.classifier.bias).index_add_(0, owners, word_logits)
    return logits.float(), owners, attention.flatten().float(), word_logits.float()
