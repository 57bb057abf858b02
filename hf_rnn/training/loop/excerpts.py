"""Training on random passages of long texts.

A long text can be fitted from a few of its words, and the rest then teach nothing. Passages make
each part of it do the work in turn. They are cut from the input, and not merely hidden from the
attention, since states would then learn to carry their hidden neighbours and undo the tying.
"""

import math
from collections.abc import Callable

import numpy as np
import torch

from ...core.word_reader import WordInputs
from ...models.batches import pad
from ..data.corpus import Corpus

# A short text may hang on one word, so cutting it would often leave it with the wrong label.
PASSAGE_WORDS, FEWEST_PASSAGES = 16, 4


class Excerpts(torch.utils.data.Dataset):
    """A corpus in which each text is cut to about `share` of its words, anew in each epoch.

    The cuts depend only on the seed, the epoch and the batch, so a resumed run sees the same.

    Args:
        rows: The corpus's texts that an epoch reads. One may be there several times.
    """

    def __init__(
        self,
        corpus: Corpus,
        rows: np.ndarray,
        answers: dict[str, np.ndarray],
        share: float,
        seed: int,
        epoch: Callable[[], int],
    ) -> None:
        self._corpus, self._answers, self._seed, self._epoch = corpus, answers, seed, epoch
        self._rows = rows
        self.lengths = [
            min(PASSAGE_WORDS * max(math.ceil(share * n / PASSAGE_WORDS), FEWEST_PASSAGES), n)
            for n in np.take(corpus.lengths, rows).tolist()
        ]

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, indices: list[int]) -> dict[str, torch.Tensor]:
        """A whole batch, with its rows of each of the `answers`."""
        generator = np.random.default_rng([self._seed, self._epoch(), indices[0]])
        rows = self._rows[indices]
        answers = {key: torch.from_numpy(values[rows]) for key, values in self._answers.items()}
        return pad([self._cut(index, generator) for index in indices]) | answers

    def _cut(self, index: int, generator: np.random.Generator) -> WordInputs:
        text, whole = self._corpus.text(self._rows[index]), self._corpus.lengths[self._rows[index]]
        if self.lengths[index] == whole:
            return text
        passages = generator.permutation(whole // PASSAGE_WORDS)
        starts = passages[: self.lengths[index] // PASSAGE_WORDS, None] * PASSAGE_WORDS
        # Passages start anywhere and wrap round, so that every word has the same chance.
        places = (generator.integers(whole) + starts + np.arange(PASSAGE_WORDS)) % whole
        return {key: values[np.sort(places, axis=None)] for key, values in text.items()}
