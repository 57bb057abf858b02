"""Running an explainer over texts, and dressing its numbers as `Explanation`s."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from ..errors import InputError, listing
from ..explainers import choose_method
from ..explainers.case import Case
from ..explainers.intrinsic import word_attention
from ..models.classification import margins, probabilities
from ..models.tokenization_word import WordTokenizer
from ..results.explanation import Explanation, Step, Word
from .running import Batch, SplitText, label_list, map_batches


def prediction_fields(
    text: SplitText, row: list[float], labels: list[str]
) -> tuple[str, str, float, dict[str, float], bool]:
    """The fields of a `Prediction`, from one text's probabilities."""
    best = max(range(len(row)), key=row.__getitem__)
    return text.text, labels[best], row[best], dict(zip(labels, row, strict=True)), text.truncated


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
    unknown = tokenizer.unk_token_id

    def run(batch: Batch, indices: list[int]) -> Iterator[Explanation]:
        output = model(**batch, output_attentions=True, output_contributions=name == "contribution")
        targets = output.logits.argmax(-1)
        if target is not None:
            targets = torch.full_like(targets, labels.index(str(target)))
        case = Case(model, batch, output, targets)
        scores, base = explainer(case)
        rows = zip(
            (texts[index] for index in indices),
            probabilities(output.logits, model.config).tolist(),
            targets.tolist(),
            case.of_target(margins(output.logits, model.config)).tolist(),
            [None] * len(indices) if base is None else base.tolist(),
            zip(
                scores.tolist(),
                word_attention(case).tolist(),
                (batch["input_ids"] != unknown).tolist(),
                strict=True,
            ),
            output.attentions[0],
            strict=True,
        )
        for text, row, chosen, margin, rest, per_word, attention in rows:
            words = [
                Word(text.text[start:end], start, end, score, weight, known)
                for (start, end), score, weight, known in zip(text.spans, *per_word, strict=False)
            ]
            steps = _steps(attention, len(words)) if attention.dim() == 2 else None
            yield Explanation(
                *prediction_fields(text, row, labels),
                name,
                labels[chosen],
                margin,
                rest,
                words,
                steps,
            )

    return map_batches(model, [text.inputs for text in texts], run)


def _steps(attention: Tensor, words: int) -> list[Step]:
    """Split IRAM's padded `(steps, positions + steps - 1)` attention into words and summaries."""
    first_summary = attention.size(1) - attention.size(0) + 1
    return [
        Step(row[:words], row[first_summary : first_summary + step])
        for step, row in enumerate(attention.tolist())
    ]
