"""Labelled texts in the form that training reads, and the order in which it reads them."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from ..data.batching import WordInputs, batch_sizes, pad
from ..data.examples import Example
from ..data.vocabulary import check_language
from ..models.tokenization_word import WordTokenizer
from ..models.word_splitting import normal_form


class Corpus:
    """Texts split once, with each word stored as an index into a list of distinct words.

    That takes four bytes a word whatever the model reads, spellings included, and lets the
    vocabulary be built after the splitting, which is the slow part.

    Args:
        targets: Probabilities to learn in place of the labels, `(examples, labels)`.
    """

    def __init__(
        self,
        examples: Sequence[Example],
        labels: Sequence[str],
        splitter: WordTokenizer,
        targets: np.ndarray | None = None,
    ) -> None:
        check_language(splitter.language)
        distinct: dict[str, int] = {}
        flat, self.lengths, self.truncated = array("i"), [], 0
        for example in examples:
            spans, truncated = splitter.spans_within_limits(example.text)
            words = [example.text[start:end] for start, end in spans]
            flat.extend(distinct.setdefault(word, len(distinct)) for word in words)
            self.lengths.append(len(words))
            self.truncated += truncated
        self._distinct = list(distinct)
        self._flat = np.frombuffer(flat, dtype=np.intc)
        self._starts = np.cumsum([0, *self.lengths])
        self._inputs: WordInputs = {}
        ids = {label: index for index, label in enumerate(labels)}
        self.truth = np.array([ids[example.label] for example in examples])
        self._answers = {"labels": self.truth} | ({} if targets is None else {"targets": targets})

    def counts(self) -> Counter[str]:
        counts = Counter[str]()
        for word, count in zip(self._distinct, np.bincount(self._flat).tolist(), strict=True):
            counts[normal_form(word)] += count
        return counts

    def look_up(self, tokenizer: WordTokenizer) -> None:
        """Fix the ids. Texts can be read only after this."""
        self._inputs = tokenizer.word_inputs(self._distinct)

    def text(self, index: int) -> WordInputs:
        words = self._flat[self._starts[index] : self._starts[index + 1]]
        return {key: table[words] for key, table in self._inputs.items()}

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, indices: list[int], texts: Sequence[WordInputs]) -> dict[str, torch.Tensor]:
        """`texts`, which stand for those at `indices`, with their answers."""
        return pad(texts) | {
            key: torch.from_numpy(values[indices]) for key, values in self._answers.items()
        }


class LengthGroupedBatches(torch.utils.data.Sampler[list[int]]):
    """Batches of texts of about one length, regrouped and reordered each epoch.

    An epoch's batches depend only on the seed and its number, so a resumed run sees the same.
    """

    def __init__(self, lengths: Sequence[int], max_texts: int, max_words: int, seed: int) -> None:
        self._lengths = np.array(lengths)
        self._ends = np.cumsum(list(batch_sizes(sorted(lengths), max_texts, max_words)))
        self._seed, self.epoch = seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self._ends)

    def __iter__(self) -> Iterator[list[int]]:
        generator = np.random.default_rng([self._seed, self.epoch])
        # A little noise, or texts of rare lengths would meet in the same batch every time.
        order = np.argsort(self._lengths * generator.uniform(0.97, 1.03, len(self._lengths)))
        batches = np.split(order, self._ends[:-1])
        return (batches[index].tolist() for index in generator.permutation(len(batches)))
