"""Noticing texts in another language, where there is no familiarity to go by."""

import logging
from collections.abc import Sequence
from itertools import chain, filterfalse, repeat

from ..core.texts import Forms
from ..core.word_reader import WordReader

logger = logging.getLogger(__name__)

_FEWEST_WORDS = 5  # Fewer unknown words than this may just be a name.
_COMMON_ENTRIES = 5_000


def is_mostly_unknown(
    reader: WordReader, texts: Sequence[Forms], fewest: int = _FEWEST_WORDS
) -> bool:
    unlisted = list(filterfalse(reader.ids.__contains__, chain.from_iterable(texts)))
    unknown, total = reader.known(unlisted).count(False), sum(map(len, texts))
    if unknown >= 0.1 * total and not reader.multilingual:
        # A large vocabulary holds the commonest words of other languages too, among its rarest.
        ids = map(reader.ids.get, chain.from_iterable(texts), repeat(0))
        unknown += sum(index > _COMMON_ENTRIES for index in ids)
    return unknown >= max(0.5 * total, fewest)


def warn_of_unknown_words(reader: WordReader, texts: Sequence[Forms]) -> None:
    if is_mostly_unknown(reader, texts):
        logger.warning(
            'Many of the words are unknown to the model, which reads "%s". If the texts are in '
            "another language, train a new model with its --language; if not, with more texts or "
            "other --vectors.",
            reader.language,
        )
