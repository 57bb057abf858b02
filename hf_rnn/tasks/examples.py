"""Labelled texts."""

import logging
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    """`rationale` is the stretches that people marked, as `[start, end)` into `text.split()`."""

    text: str
    label: str
    rationale: Sequence[Sequence[int]] | None = None


def warn_of_overlap(train: Iterable[Example], valid: Iterable[Example]) -> None:
    seen = {example.text for example in train}
    if shared := sum(example.text in seen for example in valid):
        logger.warning(
            "The training data repeats %s of the validation data, which flatters its scores.",
            counted_rows(shared),
        )


def loose_label(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().rstrip(".")


def counted_rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
