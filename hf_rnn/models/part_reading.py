"""A torch classifier as the reader of parts of texts that `shapley` needs."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from hf_rnn.core.batching import batches_by_length, runs
from hf_rnn.core.shapley import PartReader

_BATCH_TEXTS, _BATCH_WORDS = 256, 16_384


def part_reader(model: nn.Module, inputs: Mapping[str, Tensor], contrasts: Tensor) -> PartReader:
    """
    Args:
        inputs: The model's inputs for the words of some texts, one text after another.
        contrasts: For each of those words, the weight of each label's margin in what is explained
            of its text, `(words, labels)`.
    """

    def read(words: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        starts, scores = lengths.cumsum() - lengths, np.empty(len(words), np.float32)
        for parts in batches_by_length(lengths.tolist(), _BATCH_TEXTS, _BATCH_WORDS):
            places, sizes = runs(starts[parts], lengths[parts]), lengths[parts]
            mask = torch.from_numpy(np.arange(max(sizes[-1], 1)) < sizes[:, None])
            mask, own = mask.to(contrasts.device), torch.from_numpy(words[places])
            batch = {"attention_mask": mask}
            for name, values in inputs.items():
                batch[name] = values.new_zeros(mask.shape + values.shape[1:])
                batch[name][mask] = values[own]
            contributions = model(**batch, output_contributions=True).contributions[mask]
            scores[places] = (contributions.float() * contrasts[own]).sum(-1).cpu().numpy()
        return scores

    return read
