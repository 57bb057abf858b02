"""Which languages can be split into words, and which words get an entry."""

import logging
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..core.errors import InputError, first_line
from ..core.placeholders import DIGIT
from ..core.splitting_rules import spacy_tokenizer
from ..core.word_splitting import is_number
from . import vectors
from .vectors.picking import Vectors

logger = logging.getLogger(__name__)

_MOST_DIGITS, _LONGEST_WORD = 3, 40


def check_language(language: str) -> None:
    """Refuse a code that spaCy does not know, or whose word splitter is not installed."""
    try:
        spacy_tokenizer(language)
    except ImportError as error:
        raise InputError(f'--language "{language}" cannot be used: {first_line(error)}') from error


@dataclass(frozen=True)
class WordCounts:
    """Each word's uses, and the distinct texts that hold it, with near-copies as one."""

    uses: Counter[str]
    texts: Counter[str]


class Limits(Protocol):
    @property
    def vocab_size(self) -> int: ...

    @property
    def min_texts(self) -> int: ...

    @property
    def min_number_count(self) -> int: ...


def gather(
    counts: WordCounts,
    source: str,
    limits: Limits,
    size: int = 0,
    top_up: bool = True,
    languages: Sequence[str] = ("en",),
) -> tuple[list[str], Vectors]:
    """The frequent words, the source's common ones if there is room, and their vectors.

    They stand in the source's order, and then the alphabet's, which tells nothing of the data.
    """
    size = size or limits.vocab_size
    wanted = candidates(counts, limits, size)
    if source == vectors.RANDOM:
        return choose(wanted, counts, ()), {}
    found = vectors.fetch(source, wanted, size - len(wanted) if top_up else 0, languages)
    share = sum(counts.uses[word] for word in found) / counts.uses.total() if counts.uses else 1
    advice = "Choose --vectors and --language to match the texts."
    if (share == 0 and wanted) or len(found) < 2:
        raise InputError(f"{source} has no vectors for the training words. {advice}")
    if share < 0.5:
        logger.warning(
            "%s has vectors for only %.0f%% of the training text. %s", source, 100 * share, advice
        )
    return choose(dict.fromkeys([*found, *wanted]), counts, found), found


def candidates(counts: WordCounts, limits: Limits, size: int = 0) -> list[str]:
    """The most frequent words that may be stored, in the alphabet's order.

    Rare numbers are left to `<DIGIT>`, and so are all that could be part of a card or phone number.
    """

    def is_kept(word: str) -> bool:
        if sum(map(str.isdigit, word)) > _MOST_DIGITS:
            return False
        if is_number(word):
            return 0 < limits.min_number_count <= counts.uses[word]
        return word != DIGIT and len(word) <= _LONGEST_WORD

    allowed = (word for word, count in counts.texts.items() if count >= limits.min_texts)
    ranked = sorted(filter(is_kept, allowed), key=lambda word: (-counts.uses[word], word))
    return sorted(ranked[: size or limits.vocab_size])


def choose(words: Iterable[str], counts: WordCounts, has_vector: Container[str]) -> list[str]:
    """Drop the words seen once that have no vector: nothing can be learnt about them, and as
    `<UNK>` they teach the model to cope with unknown words."""
    return [word for word in words if word in has_vector or counts.uses[word] > 1]
