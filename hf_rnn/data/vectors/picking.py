"""Choosing, from a source's entries, the ones that a vocabulary needs."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from ...core.normalization import normal_form
from ...core.word_splitting import is_number

Vectors = dict[str, np.ndarray]
T = TypeVar("T")


def pick(
    entries: Iterable[tuple[str, T]], words: Sequence[str], extra: int, is_clean: bool = False
) -> dict[str, T]:
    """One value for each of `words` that has an entry, and for the first `extra` other words.

    Our words are lower case and a source's may not be. The lower-case entry wins; failing
    that, the first other spelling stands in.

    Args:
        entries: A source's words with their values, the most common first.
        is_clean: Whether the source has no debris, so that the other words may be any but
            numbers, and not only those made of letters.
    """
    wanted, exact = set(words), set()
    picked: dict[str, T] = {}
    for entry, value in entries:
        word = normal_form(entry)
        if word not in wanted:
            if extra == 0 or (is_number(word) if is_clean else not word.isalpha()):
                continue
            wanted.add(word)
            extra -= 1
        if word not in picked or (entry == word and word not in exact):
            picked[word] = value
        if entry == word:
            exact.add(word)
    return picked
