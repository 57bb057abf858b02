"""Training word vectors, and the default RNN over them, to imitate a teacher's sentence vectors."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

import hf_rnn
from hf_rnn.data.vectors.space import ENTRY_SIZE
from hf_rnn.models.attention import weighted_sum
from hf_rnn.models.distinct_words import DistinctWords
from hf_rnn.predictors.batches import pad
from hf_rnn.training.corpus import LengthGroupedBatches
from hf_rnn.training.recipes import load_recipe

logger = logging.getLogger(__name__)

EPOCHS, BATCH_TEXTS, BATCH_WORDS, WARMUP_STEPS = 6, 256, 8192, 30
RATE, CORRECTION_RATE, DROPOUT, FEATURES = 5e-3, 0.3, 0.1, 512


class Imitator(nn.Module):
    """A word's vector is one shared map of its features, plus a correction of its own.

    The map carries what the sentences teach over to the words that they do not hold.

    Args:
        features: A row for each entry of the vocabulary, zero for the special tokens.
    """

    def __init__(self, features: Tensor, target_size: int) -> None:
        super().__init__()
        settings = load_recipe("default", {}, ["regularized-rnn"]).model
        self.encoder = hf_rnn.RegularizedRNNModel(
            hf_rnn.RegularizedRNNConfig(vocab_size=1, **settings)
        )
        width = settings["embedding_size"]
        axes = torch.linalg.eigh(features[:30_000].T @ features[:30_000]).eigenvectors
        self.features = features @ axes[:, -FEATURES:]
        # It starts as the principal components, rotated so that all entries are of one size.
        rotation = torch.linalg.qr(torch.randn(width, width)).Q
        self.map = nn.Parameter(torch.cat([torch.zeros(FEATURES - width, width), rotation]))
        self.corrections = nn.Embedding.from_pretrained(
            torch.zeros(len(features), width), freeze=False, sparse=True
        )
        self.head = nn.Linear(width, target_size)
        self.head.weight.data *= 0.3

    def vectors(self, ids: Tensor) -> Tensor:
        """At the norm that the classifiers expect; zero for padding and for unknown words."""
        raw = (self.features[ids] @ self.map + self.corrections(ids)).float()
        return normalize(raw) * ENTRY_SIZE * raw.size(1) ** 0.5 * (ids > 1).unsqueeze(1)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        words = DistinctWords.of(input_ids)
        vectors = self.vectors(input_ids.flatten()[words.first])
        vectors = nn.functional.dropout(vectors, DROPOUT, self.training)
        layer: Any = self.encoder.layers[0]
        states, _ = layer.over_words(vectors, words, attention_mask)
        states = states + words.spread(vectors)
        attention, scale = self.encoder.attend(states, attention_mask)
        return self.head(weighted_sum(scale * attention, states)).float()


def imitate(model: Imitator, sentences: Sequence[np.ndarray], targets: Tensor) -> None:
    """Train on the squared error: the corrections by Adagrad, row by row, and the rest by Adam."""
    table = model.corrections.weight
    dense = [
        values for values in model.parameters() if values.requires_grad and values is not table
    ]
    adam, squares = torch.optim.Adam(dense, RATE, fused=True), torch.zeros(len(table))
    batches = LengthGroupedBatches(list(map(len, sentences)), BATCH_TEXTS, BATCH_WORDS, seed=0)
    for epoch in range(EPOCHS):
        batches.set_epoch(epoch)
        errors = []
        for step, indices in enumerate(batches, start=epoch * len(batches)):
            share = min((step + 1) / WARMUP_STEPS, 1) * (1 - step / (EPOCHS * len(batches)))
            with torch.autocast("cpu"):
                given = model(**pad([{"input_ids": sentences[index]} for index in indices]))
            error = (given - targets[indices]).square().sum(1).mean() / 2
            error.backward()
            errors.append(error.item())
            adam.param_groups[0]["lr"] = share * RATE
            adam.step()
            assert table.grad is not None
            gradient = table.grad.coalesce()
            rows, slopes = gradient.indices()[0], gradient.values() * len(indices)
            squares[rows] += slopes.square().sum(1)
            table.data[rows] -= (
                share * CORRECTION_RATE * slopes / (squares[rows, None] + 1e-6).sqrt()
            )
            model.zero_grad()
        logger.info("Epoch %d of %d. Loss: %.4f.", epoch + 1, EPOCHS, np.mean(errors))
