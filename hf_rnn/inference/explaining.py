"""Running an explainer over texts, and dressing its numbers as `Explanation`s."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise, repeat
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..data.batching import WordInputs
from ..errors import InputError, listing
from ..explainers import choose_method
from ..explainers.case import Case, Explainer
from ..explainers.intrinsic import contribution, word_attention
from ..models.classification import margins, probabilities
from ..models.tokenization_word import WordTokenizer
from ..results.explanation import Explanation, Step, Word
from .lanes import read_in_lanes, suits_lanes
from .running import Batch, SplitText, label_list, map_batches


def prediction_fields(
    text: SplitText, row: list[float], labels: list[str]
) -> tuple[str, str, float, dict[str, float], bool]:
    """The fields of a `Prediction`, from one text's probabilities."""
    best = max(range(len(row)), key=row.__getitem__)
    return text.text, labels[best], row[best], dict(zip(labels, row, strict=True)), text.truncated


class _Figures(NamedTuple):
    """One text's numbers. Those per word may run on into padding."""

    probabilities: list[float]
    target: int
    margin: float
    base: float | None
    scores: list[float]
    attention: list[float]
    steps: list[Step] | None


def explain_texts(
    model: Any,
    tokenizer: WordTokenizer,
    texts: Sequence[SplitText],
    method: str | None,
    target: str | None,
) -> list[Explanation]:
    name, explainer = choose_method(model.config, method)
    labels = label_list(model.config)
    if target is not None and str(target) not in labels:
        raise InputError(f'The model has no label "{target}". Its labels are: {listing(labels)}.')
    wanted = None if target is None else labels.index(str(target))
    inputs, unknown = [text.inputs for text in texts], tokenizer.unk_token_id
    if name == "contribution" and suits_lanes(model):
        every = _in_lanes(model, inputs, wanted)
    else:
        every = map_batches(model, inputs, partial(_in_a_batch, model, explainer, wanted))

    def dressed(text: SplitText, figures: _Figures) -> Explanation:
        known = (text.inputs["input_ids"] != unknown).tolist()
        per_word = zip(text.spans, figures.scores, figures.attention, known, strict=False)
        return Explanation(
            *prediction_fields(text, figures.probabilities, labels),
            name,
            labels[figures.target],
            figures.margin,
            figures.base,
            [Word(text.text[a:b], a, b, score, weight, k) for (a, b), score, weight, k in per_word],
            figures.steps,
        )

    with _no_cycle_collection():
        return list(map(dressed, texts, every))


@contextmanager
def _no_cycle_collection() -> Iterator[None]:
    """An object for each word would make Python walk all of torch's and transformers' too."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _per_text(model: Any, logits: Tensor, wanted: int | None) -> tuple[Tensor, list[list[Any]]]:
    """The labels to explain, and a column for each of the first three `_Figures`."""
    targets = logits.argmax(-1)
    targets = targets if wanted is None else torch.full_like(targets, wanted)
    margin = margins(logits, model.config).gather(1, targets[:, None]).flatten()
    return targets, [x.tolist() for x in (probabilities(logits, model.config), targets, margin)]


def _in_a_batch(
    model: Any, explainer: Explainer, wanted: int | None, batch: Batch, indices: list[int]
) -> Iterator[_Figures]:
    output = model(**batch, output_attentions=True, output_contributions=explainer is contribution)
    targets, columns = _per_text(model, output.logits, wanted)
    case, nothing = Case(model, batch, output, targets), [None] * len(indices)
    (scores, base), attention = explainer(case), output.attentions[0]
    return map(
        _Figures,
        *columns,
        nothing if base is None else base.tolist(),
        scores.tolist(),
        word_attention(case).tolist(),
        map(_steps, attention, case.mask.sum(1).tolist()) if attention.dim() == 3 else nothing,
    )


def _in_lanes(model: Any, texts: Sequence[WordInputs], wanted: int | None) -> list[_Figures]:
    """`contribution`, from the faster pass."""
    found: dict[int, _Figures] = {}
    base = margins(model.classifier.bias.detach(), model.config)
    for reading in read_in_lanes(model, texts):
        targets, columns = _per_text(model, reading.logits, wanted)
        scores = margins(reading.word_logits, model.config).gather(1, targets[reading.owners, None])
        ends = list(accumulate((len(texts[i]["input_ids"]) for i in reading.indices), initial=0))
        per_word = [
            [values[start:end] for start, end in pairwise(ends)]
            for values in (scores.flatten().tolist(), reading.attention.tolist())
        ]
        figures = map(_Figures, *columns, base[targets].tolist(), *per_word, repeat(None))
        found.update(zip(reading.indices, figures, strict=True))
    return [found[index] for index in range(len(texts))]


def _steps(attention: Tensor, words: int) -> list[Step]:
    """Split IRAM's padded `(steps, positions + steps - 1)` attention into words and summaries."""
    first_summary = attention.size(1) - attention.size(0) + 1
    return [
        Step(row[:words], row[first_summary : first_summary + step])
        for step, row in enumerate(attention.tolist())
    ]
