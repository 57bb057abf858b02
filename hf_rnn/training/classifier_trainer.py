"""The trainer of classifiers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..core.texts import Forms
from ..predictors.torch_models import TorchPredictor
from ..tasks import task_of
from .corpus import Corpus
from .excerpts import Excerpts
from .recipes import ClassifierTraining
from .trainer import RecipeTrainer


class ClassifierTrainer(RecipeTrainer):
    """Trains on the task's loss, and keeps the weights with its best validation score.

    Args:
        answers: Each training text's `labels`, any probabilities to learn instead, `targets`, and
            any `weights`.
        validation: Texts and their truth. With None, the last weights are kept.
        repeated: The corpus's texts that an epoch is to read again.
    """

    def __init__(
        self,
        student: TorchPredictor,
        corpus: Corpus,
        answers: dict[str, np.ndarray],
        validation: tuple[Sequence[Forms], np.ndarray] | None,
        settings: ClassifierTraining,
        folder: Path,
        seed: int,
        repeated: Sequence[int] = (),
    ) -> None:
        rows = np.array([*range(len(corpus)), *repeated])
        excerpts = Excerpts(
            corpus, rows, answers, settings.excerpt_share, seed, lambda: self._batches.epoch
        )
        super().__init__(student.model, excerpts, settings, folder, seed)
        self._student, self._validation = student, validation
        self._settings, self._objective = settings, task_of(student.labels).objective
        self._loss = self._objective.recipe_loss(
            answers["labels"], len(student.labels.names), settings
        )

    def learning_rates(self) -> dict[torch.nn.Parameter, float]:
        """A frozen table's new rows are not among them: they start from nothing."""
        model, settings = self._student.model, self._settings
        shares = {
            weights: settings.attention_rate
            for name, weights in model.named_parameters()
            if ".energy." in name or ".attention." in name
        }
        shares |= dict.fromkeys(model.classifier.parameters(), settings.output_rate)
        if not model.config.freeze_embeddings:
            shares[model.get_input_embeddings().weight] = settings.embedding_rate
        return {weights: share * settings.learning_rate for weights, share in shares.items()}

    def loss_terms(self, output: Any, inputs: dict[str, Any]) -> dict[str, torch.Tensor]:
        losses = self._loss(output.logits, inputs.get("targets", inputs["labels"]))
        return dict(output.loss_terms, task=(inputs.get("weights", 1) * losses).mean())

    def validate(self) -> tuple[tuple[float, ...], dict[str, float]]:
        if self._validation is None:
            return (self.state.global_step,), {}
        texts, truth = self._validation
        found = self._objective.validate(self._student.logits(texts), truth, self._student.labels)
        # On few texts, the highest of ten noisy scores is often an early, half-trained model's.
        progress = self.state.global_step / self.state.max_steps
        bonus = self._settings.later_bonus * found.standard_error * progress
        return (found.score + bonus, found.tie_breaker), found.figures
