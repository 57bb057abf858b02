"""The package's torch models as predictors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from hf_rnn.core.decoding import Attribution, Inspection
from hf_rnn.core.labels import Labels, Question, labels_in_config
from hf_rnn.core.predictor import WORD_BUDGET, Ability
from hf_rnn.core.results import Step
from hf_rnn.core.shapley import PartReader
from hf_rnn.core.texts import Forms, SplitText, split_texts
from hf_rnn.core.word_reader import WordInputs, WordReader

from .batches import Batch, evaluating, joined, logits_of, map_batches, to_numpy, without_padding
from .part_reading import part_reader
from .recursive_attention import roll_back


class _Inspected(NamedTuple):
    """One text's part of an `Inspection`."""

    logits: np.ndarray
    familiarity: float | None
    attention: np.ndarray | None = None
    scores: np.ndarray | None = None
    base: float | None = None
    steps: list[Step] | None = None


class TorchPredictor:
    """It keeps nothing of its own, so it follows every change to the model and the tokenizer."""

    word_budget = WORD_BUDGET
    _renamed: Labels | None = None

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self.tokenizer = model, tokenizer

    @property
    def name(self) -> str:
        return self.model.config.model_type

    @property
    def labels(self) -> Labels:
        return self._renamed or labels_in_config(self.config)

    @labels.setter
    def labels(self, labels: Labels) -> None:
        self._renamed = labels

    @property
    def config(self) -> Mapping[str, Any]:
        return vars(self.model.config)

    @property
    def reader(self) -> WordReader:
        return self.tokenizer.reader

    @property
    def preferred_methods(self) -> Sequence[str]:
        return self.model.config.explanation_methods

    @property
    def lacks(self) -> Mapping[Ability, str]:
        return {Ability[name]: reason for name, reason in self.model.config.lacks.items()}

    def split(self, texts: str | Iterable[str]) -> list[SplitText]:
        return split_texts(self.reader, texts)

    def inputs(self, texts: Sequence[Forms]) -> list[WordInputs]:
        return list(map(self.reader.form_inputs, texts))

    def logits(self, texts: Sequence[Forms]) -> np.ndarray:
        if not texts:
            return np.empty((0, len(self.labels.names)))
        return logits_of(self.model, self.inputs(texts))

    def part_reader(self, texts: Sequence[Forms], contrasts: np.ndarray) -> PartReader:
        device, words = self.model.device, self.reader.form_inputs(list(chain.from_iterable(texts)))
        inputs = {name: torch.as_tensor(rows, device=device).long() for name, rows in words.items()}
        per_word = contrasts.repeat([len(text) for text in texts], 0).astype(np.float32)
        read = part_reader(self.model, inputs, torch.from_numpy(per_word).to(device))
        return evaluating(self.model)(read)

    def summaries(self, texts: Sequence[Forms]) -> np.ndarray:
        found = map_batches(
            self.model,
            self.inputs(texts),
            lambda batch, _: to_numpy(self.model(**batch, output_summary=True).summary),
        )
        return np.array(found, np.float32).reshape(-1, self.model.classifier.in_features)

    def inspect(self, texts: Sequence[Forms], question: Question | None) -> Inspection:
        can_tell = self.model.config.has_familiarity
        wanted = dict.fromkeys(("output_attentions", "output_contributions"), question is not None)

        def run(batch: Batch, _: list[int]) -> Iterator[_Inspected]:
            output = self.model(**batch, **wanted, output_summary=can_tell)
            logits, mask = to_numpy(output.logits), batch["attention_mask"]
            nothing = [None] * len(logits)
            familiarity = output.familiarity.tolist() if can_tell else nothing
            if question is None:
                return map(_Inspected, logits, familiarity)
            attention = output.attentions[0]
            scores: Any = nothing
            base: Any = nothing
            if output.contributions is not None:
                contrasts = torch.from_numpy(question.comparison(logits).contrasts)
                contrasts = contrasts.to(output.contributions)
                scores = without_padding((output.contributions * contrasts[:, None]).sum(-1), mask)
                base = (output.base * contrasts).sum(-1).tolist()
            has_steps = attention.dim() == 3
            return map(
                _Inspected,
                logits,
                familiarity,
                without_padding(roll_back(attention) if has_steps else attention, mask),
                scores,
                base,
                map(_steps, attention, mask.sum(1).tolist()) if has_steps else nothing,
            )

        found = map_batches(self.model, self.inputs(texts), run)
        logits = np.array([text.logits for text in found]).reshape(-1, len(self.labels.names))
        familiarity = np.array([text.familiarity for text in found]) if can_tell else None
        if question is None:
            return Inspection(logits, familiarity=familiarity)
        scores = joined(text.scores for text in found if text.scores is not None)
        return Inspection(
            logits,
            joined(text.attention for text in found if text.attention is not None),
            None
            if Ability.CONTRIBUTIONS in self.lacks
            else Attribution(scores, np.array([text.base for text in found])),
            [text.steps for text in found if text.steps is not None] or None,
            familiarity,
        )


def _steps(attention: Tensor, words: int) -> list[Step]:
    """Split IRAM's padded `(steps, positions + steps - 1)` attention into words and summaries."""
    first_summary = attention.size(1) - attention.size(0) + 1
    return [
        Step(row[:words], row[first_summary : first_summary + step])
        for step, row in enumerate(attention.tolist())
    ]
