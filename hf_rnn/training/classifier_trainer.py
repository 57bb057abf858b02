"""The trainer of classifiers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..predictors.torch_models import TorchPredictor
from ..runtime.texts import Forms
from ..tasks import task_of
from ..tasks.multi_label.calibration import best_threshold
from .corpus import Corpus
from .excerpts import Excerpts
from .recipes import ClassifierTraining
from .trainer import RecipeTrainer


class ClassifierTrainer(RecipeTrainer):
    """Weights the classes, and selects on F1, with the Brier score to break ties.

    Args:
        answers: Each training text's `labels`, and any probabilities to learn instead, `targets`.
        truth: The labels of the `validation` texts.
    """

    def __init__(
        self,
        student: TorchPredictor,
        corpus: Corpus,
        answers: dict[str, np.ndarray],
        validation: Sequence[Forms],
        truth: np.ndarray,
        settings: ClassifierTraining,
        folder: Path,
        seed: int,
    ) -> None:
        excerpts = Excerpts(
            corpus, answers, settings.excerpt_share, seed, lambda: self._batches.epoch
        )
        super().__init__(student.model, excerpts, settings, folder, seed)
        self._student, self._validation, self._truth = student, validation, truth
        self._settings, self._task = settings, task_of(student.labels)
        self._task_loss = self._task.loss(
            answers["labels"],
            len(student.labels.names),
            settings.class_weights,
            settings.prior_adjustment,
            settings.label_smoothing,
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
        wanted = inputs.get("targets", inputs["labels"])
        return dict(output.loss_terms, task=self._task_loss(output.logits, wanted))

    def validate(self) -> tuple[tuple[float, ...], dict[str, float]]:
        labels, logits = self._student.labels, self._student.logits(self._validation)
        if labels.is_multi_label:  # F1 depends on the threshold, which is not fitted yet.
            threshold = best_threshold(labels.probabilities(logits), self._truth)
            labels = replace(labels, thresholds=[threshold] * len(labels.names))
        result = self._task.score(labels.probabilities(logits), self._truth, labels)
        names = ("micro_f1" if labels.is_multi_label else "accuracy", "macro_f1", "brier")
        figures = {name: getattr(result, name) for name in names}
        # On few texts, the highest of ten noisy scores is often an early, half-trained model's.
        standard_error = (result.micro_f1 * (1 - result.micro_f1) / result.examples) ** 0.5
        progress = self.state.global_step / self.state.max_steps
        bonus = self._settings.later_bonus * standard_error * progress
        return (figures[self._task.selection_score] + bonus, -result.brier), figures
