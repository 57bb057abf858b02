"""The trainer of classifiers."""

from typing import Any

import numpy as np
import torch

from ...models.torch_predictor import TorchPredictor
from ...tasks import task_of
from ..data.rows import Rows
from ..output import OutputFolder
from ..recipes import ClassifierTraining
from .excerpts import Excerpts
from .trainer import RecipeTrainer


class ClassifierTrainer(RecipeTrainer):
    """Trains on the task's loss, and keeps the weights with its best validation score.

    Args:
        learnt: The rows that an epoch reads. One may be there several times.
        scored: The rows to validate on. With none, the last weights are kept.
    """

    def __init__(
        self,
        predictor: TorchPredictor,
        rows: Rows,
        learnt: np.ndarray,
        scored: np.ndarray,
        settings: ClassifierTraining,
        folder: OutputFolder | None,
        seed: int,
    ) -> None:
        truth, count = rows.answers.truth, len(predictor.labels.names)
        answers = {"labels": truth, "targets": rows.answers.wanted, "weights": rows.answers.weights}
        excerpts = Excerpts(
            rows.corpus, learnt, answers, settings.excerpt_share, seed, lambda: self._batches.epoch
        )
        super().__init__(predictor.model, excerpts, settings, folder, seed)
        self._predictor, self._settings = predictor, settings
        self._texts, self._truth = list(map(rows.corpus.forms, scored.tolist())), truth[scored]
        self._objective = task_of(predictor.labels).objective
        self._loss = self._objective.recipe_loss(
            rows.frequencies(np.unique(learnt)), count, settings
        )

    def learning_rates(self) -> dict[torch.nn.Parameter, float]:
        """A frozen table's new rows are not among them: they start from nothing."""
        model, settings = self._predictor.model, self._settings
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
        losses = self._loss(output.logits, inputs["targets"])
        return dict(output.loss_terms, task=(inputs["weights"] * losses).mean())

    def validate(self) -> tuple[tuple[float, ...], dict[str, float]]:
        if not self._texts:
            return (self.state.global_step,), {}
        logits = self._predictor.logits(self._texts)
        found = self._objective.validate(logits, self._truth, self._predictor.labels)
        # On few texts, the highest of ten noisy scores is often an early, half-trained model's.
        progress = self.state.global_step / self.state.max_steps
        bonus = self._settings.later_bonus * found.standard_error * progress
        return (found.score + bonus, found.tie_breaker), found.figures
