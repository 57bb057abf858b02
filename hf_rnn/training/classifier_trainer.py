"""The trainer of classifiers."""

from pathlib import Path
from typing import Any

import torch

from ..inference.running import label_list, logits_of
from ..inference.scoring import score
from ..results.evaluation import Evaluation
from .calibration import class_weights, log_priors
from .corpus import Corpus
from .excerpts import Excerpts
from .recipes import Recipe
from .trainer import RecipeTrainer


class ClassifierTrainer(RecipeTrainer):
    """Weights the classes, and selects on macro-F1, with the Brier score to break ties."""

    def __init__(
        self,
        model: Any,
        corpus: Corpus,
        validation: Corpus,
        recipe: Recipe,
        folder: Path,
        seed: int,
    ) -> None:
        excerpts = Excerpts(
            corpus, recipe.training.excerpt_share, seed, lambda: self._batches.epoch
        )
        super().__init__(model, excerpts, recipe.training, folder, seed)
        self._network, self._validation = model, validation
        self._settings = recipe.training
        weights = class_weights(
            corpus.truth, model.config.num_labels, recipe.training.class_weights
        )
        self._class_weights = weights.to(model.device)
        priors = log_priors(corpus.truth, model.config.num_labels)
        self._head_start = recipe.training.prior_adjustment * priors.to(model.device)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        """Attention and tuned word vectors get their own rates; a frozen table's new rows don't."""
        optimizer = super().create_optimizer(*args, **kwargs)
        shares = {
            weights: self._settings.attention_rate
            for name, weights in self._network.named_parameters()
            if ".energy." in name or ".attention." in name
        }
        if not self._network.config.freeze_embeddings:
            shares[self._network.get_input_embeddings().weight] = self._settings.embedding_rate
        for group in list(optimizer.param_groups):
            apart = [weights for weights in group["params"] if weights in shares]
            group["params"] = [weights for weights in group["params"] if weights not in shares]
            for weights in apart:
                rate = self._settings.learning_rate * shares[weights]
                optimizer.add_param_group(group | {"params": [weights], "lr": rate})
        return optimizer

    def loss_terms(self, output: Any, inputs: dict[str, Any]) -> dict[str, torch.Tensor]:
        wanted = inputs.get("targets", inputs["labels"])
        losses = torch.nn.functional.cross_entropy(
            output.logits + self._head_start, wanted, self._class_weights, reduction="none"
        )
        return dict(output.loss_terms, task=losses.mean())

    def validation_logits(self) -> torch.Tensor:
        return logits_of(
            self._network, [self._validation.text(index) for index in range(len(self._validation))]
        )

    def validation_scores(self) -> Evaluation:
        probabilities = self.validation_logits().double().softmax(-1).numpy()
        return score(probabilities, self._validation.truth, label_list(self._network.config))

    def validate(self) -> tuple[tuple[float, ...], dict[str, float]]:
        result = self.validation_scores()
        figures = {"accuracy": result.accuracy, "macro_f1": result.macro_f1, "brier": result.brier}
        return (result.macro_f1, -result.brier), figures
