"""Training word vectors, and the default RNN over them, to imitate the teachers' vectors."""

import io
import logging
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

import hf_rnn
from hf_rnn.data.vectors.space import ENTRY_SIZE
from hf_rnn.models.attention import weighted_sum
from hf_rnn.models.batches import pad
from hf_rnn.models.distinct_words import DistinctWords
from hf_rnn.training.data.corpus import LengthGroupedBatches
from hf_rnn.training.recipes import load_recipe

from .cache import CACHE, write

logger = logging.getLogger(__name__)

BATCH_TEXTS, BATCH_WORDS, WARMUP_STEPS = 256, 8192, 30
DROPOUT, FEATURES = 0.1, 512


class Stage(NamedTuple):
    epochs: int
    rate: float
    correction_rate: float


MAIN, NEGATION = Stage(7, 5e-3, 0.3), Stage(1, 1.5e-3, 0)


class Imitator(nn.Module):
    """A word's vector is one shared map of its features, plus a correction of its own.

    The map carries what the sentences teach over to the words that they do not hold.

    Args:
        features: A row for each entry of the vocabulary, zero for the special tokens.
    """

    def __init__(self, features: Tensor, target_size: int) -> None:
        super().__init__()
        settings = load_recipe("default", {"variant": "tying"}, ["regularized-rnn"]).model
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
        self.head = nn.Linear(settings["feed_forward_size"], target_size)
        self.head.weight.data *= 0.3

    def vectors(self, ids: Tensor) -> Tensor:
        """At the norm that the classifiers expect; zero for padding and for unknown words."""
        raw = self.features[ids] @ self.map + self.corrections(ids)
        return normalize(raw) * ENTRY_SIZE * raw.size(1) ** 0.5 * (ids > 1).unsqueeze(1)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        words = DistinctWords.of(input_ids)
        vectors = self.vectors(input_ids.flatten()[words.first])
        vectors = nn.functional.dropout(vectors, DROPOUT, self.training)
        layer: Any = self.encoder.layers[0]
        states, _ = layer.over_words(vectors, words, attention_mask)
        states = states + words.spread(vectors)
        energies = self.encoder.energy(states).squeeze(-1)
        attention, scale = self.encoder.attend(energies, attention_mask)
        return self.head(weighted_sum(scale * attention, self.encoder.feed_forward(states)))


def imitate(
    model: Imitator, sentences: Sequence[np.ndarray], targets: Tensor, stage: Stage
) -> None:
    """Train on the squared error: the corrections by Adagrad, row by row, and the rest by Adam.

    A target is NaN where its teacher did not read the sentence. Each epoch is saved.
    """
    table = model.corrections.weight
    dense = [
        values for values in model.parameters() if values.requires_grad and values is not table
    ]
    adam, squares = torch.optim.Adam(dense, stage.rate, fused=True), torch.zeros(len(table))
    batches = LengthGroupedBatches(list(map(len, sentences)), BATCH_TEXTS, BATCH_WORDS, seed=0)
    path, done = CACHE / f"imitator-{zlib.crc32(np.concatenate(sentences).data):x}.pt", 0
    if path.exists():
        done, weights, state, squares = torch.load(path)
        model.load_state_dict(weights)
        adam.load_state_dict(state)
    for epoch in range(done, stage.epochs):
        torch.manual_seed(epoch)
        batches.set_epoch(epoch)
        errors = []
        for step, indices in enumerate(batches, start=epoch * len(batches)):
            share = min((step + 1) / WARMUP_STEPS, 1) * (1 - step / (stage.epochs * len(batches)))
            given = model(**pad([{"input_ids": sentences[index]} for index in indices]))
            error = (given - targets[indices]).nan_to_num().square().sum(1).mean() / 2
            error.backward()
            errors.append(error.item())
            adam.param_groups[0]["lr"] = share * stage.rate
            adam.step()
            assert table.grad is not None
            gradient = table.grad.coalesce()
            rows, slopes = gradient.indices()[0], gradient.values() * len(indices)
            squares[rows] += slopes.square().sum(1)
            table.data[rows] -= (
                share * stage.correction_rate * slopes / (squares[rows, None] + 1e-6).sqrt()
            )
            model.zero_grad()
        logger.info("Epoch %d of %d. Loss: %.4f.", epoch + 1, stage.epochs, np.mean(errors))
        saved = io.BytesIO()
        torch.save((epoch + 1, model.state_dict(), adam.state_dict(), squares), saved)
        write(path, saved.getvalue())
