"""Where the senses are when training begins."""

import logging

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...core.word_reader import SPECIAL_TOKENS
from ...models.modeling_sense_autoencoder import SenseAutoencoderModel
from ...training.recipes import SenseTraining
from .ksvd import ksvd
from .trainer import PackedText

logger = logging.getLogger(__name__)

_KSVD_SPARSITY = 5  # The atoms that each word gets, as in Arora et al. (2018).
_ROWS_AT_ONCE = 64


@torch.no_grad()
def start_inventory(
    model: SenseAutoencoderModel, text: PackedText, settings: SenseTraining
) -> None:
    """A new model's are uniform. Otherwise they get the length of a word vector."""
    if settings.start == "uniform":
        return
    words, count = model.embeddings.weight[len(SPECIAL_TOKENS) :], model.config.num_senses
    if settings.start == "ksvd":
        logger.info("Finding %d senses in the word vectors with k-SVD.", count)
        sparsity = min(_KSVD_SPARSITY, count)
        atoms = ksvd(words, count, sparsity, settings.ksvd_iterations, signed=False)
    else:
        atoms = normalize(_some_states(model, text, count))
    model.inventory.weight.copy_(atoms * words.norm(dim=1).mean())


def _some_states(model: SenseAutoencoderModel, text: PackedText, count: int) -> Tensor:
    """One word's state from each of some rows, so that a sense starts as a word in one context.

    The untrained encoder would be swamped by "the", so it reads only the words that are scored.
    """
    states = []
    for rows in torch.randint(len(text), (count,)).split(_ROWS_AT_ONCE):
        batch = text[rows.tolist()]
        scored = batch["labels"] != -100
        encoded = model.encode(model.embeddings(batch["input_ids"]), scored)
        states.append(encoded[range(len(rows)), (torch.rand(scored.shape) * scored).argmax(1)])
    joined = torch.cat(states)
    return joined + 0.01 * torch.randn_like(joined)  # A small corpus would repeat some.
