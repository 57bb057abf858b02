"""Which languages can be split into words, and which words get an entry."""

import logging
from collections import Counter
from collections.abc import Container, Iterable

from ..errors import InputError, first_line
from ..models.splitting_rules import spacy_tokenizer
from ..models.word_splitting import is_number
from . import vectors
from .vectors.picking import Vectors

logger = logging.getLogger(__name__)


def check_language(language: str) -> None:
    """Refuse a code that spaCy does not know, or whose word splitter is not installed."""
    try:
        spacy_tokenizer(language)
    except ImportError as error:
        raise InputError(f'--language "{language}" cannot be used: {first_line(error)}') from error


def gather(
    counts: Counter[str], source: str, size: int, min_number_count: int, top_up: bool = True
) -> tuple[list[str], Vectors]:
    """The frequent words, then the source's common ones if there is room, and their vectors."""
    wanted = candidates(counts, size, min_number_count)
    if source == vectors.RANDOM:
        return choose(wanted, counts, ()), {}
    found = vectors.fetch(source, wanted, size - len(wanted) if top_up else 0)
    share = sum(counts[word] for word in found) / counts.total()
    advice = "Choose --vectors and --language to match the texts."
    if share == 0 or len(found) < 2:
        raise InputError(f"{source} has no vectors for the training words. {advice}")
    if share < 0.5:
        logger.warning(
            "%s has vectors for only %.0f%% of the training text. %s", source, 100 * share, advice
        )
    return choose(dict.fromkeys([*wanted, *found]), counts, found), found


def with_vectors(
    counts: Counter[str], source: str, size: int, min_number_count: int
) -> tuple[list[str], Vectors]:
    """As `gather`, but with the next most frequent words in place of those without a vector."""
    _, found = gather(counts, source, 2 * size, min_number_count)
    words = sorted(found, key=lambda word: -counts[word])[:size]
    return words, {word: found[word] for word in words}


def candidates(counts: Counter[str], size: int, min_number_count: int) -> list[str]:
    """The `size` most frequent words. Rare numbers are left to `<DIGIT>`; with 0, all are."""

    def is_kept(word: str) -> bool:
        return not is_number(word) or 0 < min_number_count <= counts[word]

    return [word for word, _ in counts.most_common() if is_kept(word)][:size]


def choose(words: Iterable[str], counts: Counter[str], has_vector: Container[str]) -> list[str]:
    """Drop the words seen once that have no vector: nothing can be learnt about them, and as
    `<UNK>` they teach the model to cope with unknown words."""
    return [word for word in words if word in has_vector or counts[word] > 1]
