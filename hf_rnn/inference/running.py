"""From texts to padded batches, and from a model's outputs back to the texts' order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import torch
from torch import Tensor

from ..data.batching import WordInputs, batches_by_length, pad
from ..data.coverage import warn_of_truncation, warn_of_unknown_words
from ..errors import InputError
from ..models.tokenization_word import WordTokenizer
from ..models.word_splitting import Span
from .lanes import read_in_lanes, suits_lanes

T = TypeVar("T")
Batch = dict[str, Tensor]

# More texts add padding, and fewer words leave the longest texts too few to a step.
_BATCH_TEXTS, _BATCH_WORDS = 128, 16384


@dataclass(frozen=True)
class SplitText:
    text: str
    inputs: WordInputs
    truncated: bool
    tokenizer: WordTokenizer

    @cached_property
    def spans(self) -> list[Span]:
        return self.tokenizer.spans_within_limits(self.text)[0]

    @property
    def words(self) -> list[str]:
        return [self.text[start:end] for start, end in self.spans]


def split_text(tokenizer: WordTokenizer, text: str) -> SplitText:
    return SplitText(text, *tokenizer.inputs_within_limits(text), tokenizer)


def split_texts(tokenizer: WordTokenizer, texts: str | Iterable[str]) -> list[SplitText]:
    split = []
    for index, text in enumerate([texts] if isinstance(texts, str) else texts):
        if not isinstance(text, str):
            raise InputError(
                f'Text {index} is {text!r:.40}, not a string. Use "" for a missing text.'
            )
        split.append(split_text(tokenizer, text))
    warn_of_truncation(tokenizer, sum(text.truncated for text in split), len(split))
    warn_of_unknown_words(tokenizer, [text.inputs for text in split])
    return split


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """No dropout and no gradients inside; the model's own mode comes back afterwards."""
    was_training = model.training
    if was_training:
        model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        if was_training:
            model.train()


def map_batches(
    model: Any, texts: Sequence[WordInputs], run: Callable[[Batch, list[int]], Iterable[T]]
) -> list[T]:
    """Call `run` on each batch and its texts' indices, and return its results in their order."""
    results: list[Any] = [None] * len(texts)
    lengths = [len(text["input_ids"]) for text in texts]
    with evaluating(model):
        for group in batches_by_length(lengths, _BATCH_TEXTS, _BATCH_WORDS):
            indices = group.tolist()
            batch = {
                key: value.to(model.device)
                for key, value in pad([texts[i] for i in indices]).items()
            }
            for index, result in zip(indices, run(batch, indices), strict=True):
                results[index] = result
    return results


def logits_of(model: Any, texts: Sequence[WordInputs]) -> Tensor:
    """`(texts, labels)`, on the CPU."""
    if not suits_lanes(model):
        rows = map_batches(model, texts, lambda batch, _: model(**batch).logits.tolist())
        return torch.tensor(rows).view(len(texts), model.config.num_labels)
    logits = torch.empty(len(texts), model.config.num_labels)
    for reading in read_in_lanes(model, texts):
        logits[reading.indices] = reading.logits
    return logits


def label_list(config: Any) -> list[str]:
    return [str(config.id2label[index]) for index in range(config.num_labels)]
