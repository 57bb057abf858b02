"""Texts in the form that training reads, and the order in which it reads them."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from scipy import sparse

from ...core.batching import batch_sizes, runs
from ...core.word_reader import WordInputs, WordReader
from ...data.copies import covered, run_hashes
from ...data.vocabulary import WordCounts

_QUOTED_WORDS = 5


class Corpus:
    """Texts split once, with each word stored as an index into a list of distinct words.

    That takes four bytes a word whatever the model reads, spellings included, and lets the
    vocabulary be built after the splitting, which is the slow part.

    Attributes:
        groups: For each of the first texts, a number that it shares with its copies.
    """

    def __init__(self, texts: Iterable[str], reader: WordReader) -> None:
        self.reader, self.truncated = reader, 0
        self.lengths: list[int] = []
        self._distinct: list[str] = []
        self._flat = np.empty(0, np.intc)
        self._inputs: WordInputs = {}
        self.add(texts)
        self.groups = np.arange(len(self))

    def add(self, texts: Iterable[str]) -> None:
        """Texts that are added later were made from the first, so count as no distinct text."""
        distinct, flat = {form: row for row, form in enumerate(self._distinct)}, array("i")
        for text in texts:
            forms, truncated = self.reader.forms_within_limits(text)
            flat.extend([distinct.setdefault(form, len(distinct)) for form in forms])
            self.lengths.append(len(forms))
            self.truncated += truncated
        self._distinct = list(distinct)
        self._flat = np.concatenate([self._flat, np.frombuffer(flat, dtype=np.intc)])
        self._starts = np.cumsum([0, *self.lengths])

    def counts(self, rows: np.ndarray) -> WordCounts:
        """Of the words of some texts."""
        words, owners = self._words(rows)
        uses, is_own = np.bincount(words, minlength=len(self._distinct)), self.is_unquoted(rows)
        places = owners[is_own], words[is_own]
        holders = sparse.csc_array((np.ones(is_own.sum(), bool), places), (len(rows), len(uses)))
        texts = self.distinct_texts(holders, rows)
        return WordCounts(
            *(
                +Counter(dict(zip(self._distinct, each.tolist(), strict=True)))
                for each in (uses, texts)
            )
        )

    def is_unquoted(self, rows: np.ndarray) -> np.ndarray:
        """For each word of some texts, whether it is in no passage that an earlier one has too.

        A reply that quotes a message, or a signature, is no further text with its words.
        Punctuation does not count, since quoting adds some.
        """
        words, owners = self._words(rows)
        has_letters = np.array([any(map(str.isalnum, form)) for form in self._distinct], bool)
        places = np.flatnonzero(has_letters[words])
        starts, hashes = run_hashes(words[places], owners[places], _QUOTED_WORDS)
        _, firsts, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        holders = owners[places[starts]]
        is_quoted = covered(starts[holders != holders[firsts][inverse]], _QUOTED_WORDS, len(places))
        flags = np.ones(len(words), bool)
        flags[places[is_quoted]] = False
        return flags

    def _words(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words of some texts, one text after another, and each one's place among `rows`."""
        lengths = np.take(self.lengths, rows).astype(int)
        owners = np.arange(len(rows), dtype=np.intc).repeat(lengths)
        return self._flat[runs(self._starts[rows], lengths)], owners

    def distinct_texts(self, holders: sparse.csc_array, rows: np.ndarray) -> np.ndarray:
        """For each column of `(rows, columns)`, the groups of copies in which it is not zero."""
        places = np.flatnonzero(rows < len(self.groups))
        members = sparse.csr_array(
            (np.ones(len(places), bool), (self.groups[rows[places]], places)),
            (self.groups.max(initial=0) + 1, len(rows)),
        )
        return np.diff((members @ holders.astype(bool)).tocsc().indptr)

    def look_up(self, reader: WordReader) -> None:
        """Fix the ids. `text` works only after this."""
        self._inputs = reader.form_inputs(self._distinct)

    def forms(self, index: int) -> list[str]:
        return [self._distinct[row] for row in self._rows(index).tolist()]

    def text(self, index: int) -> WordInputs:
        return {key: table[self._rows(index)] for key, table in self._inputs.items()}

    def _rows(self, index: int) -> np.ndarray:
        return self._flat[self._starts[index] : self._starts[index + 1]]

    def __len__(self) -> int:
        return len(self.lengths)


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
