"""Warnings that a model reads less of some texts than their author would think."""

import logging
from collections.abc import Sequence

import numpy as np

from ..models.tokenization_word import MAX_TEXT_CHARACTERS, WordTokenizer
from .batching import WordInputs

logger = logging.getLogger(__name__)

_FEWEST_WORDS = 5  # Fewer unknown words than this may just be a name.


def warn_of_truncation(tokenizer: WordTokenizer, truncated: int, texts: int) -> None:
    if truncated:
        limit = tokenizer.model_max_length
        words = f"{limit:,} words or " if limit < MAX_TEXT_CHARACTERS else ""
        logger.warning(
            f"Read only the first {words}{MAX_TEXT_CHARACTERS:,} characters of {truncated:,} of "
            f"{texts:,} texts."
        )


def warn_of_unknown_words(tokenizer: WordTokenizer, texts: Sequence[WordInputs]) -> None:
    ids = np.concatenate([np.empty(0, np.int32), *(text["input_ids"] for text in texts)])
    if np.count_nonzero(ids == tokenizer.unk_token_id) >= max(0.4 * len(ids), _FEWEST_WORDS):
        logger.warning(
            'Many of the words are unknown to the model, which reads "%s". If the texts are in '
            "another language, train with its --language; if not, with more texts or other "
            "--vectors.",
            tokenizer.language,
        )
