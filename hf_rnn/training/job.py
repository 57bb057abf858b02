"""What the strategies and the finish work on, and what passes from one to the other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.texts import Forms
from ..data.vocabulary import WordCounts
from ..models.torch_predictor import TorchPredictor
from ..tasks.objective import Objective
from .data.reading import TrainingData
from .data.rows import Answers, Rows
from .data.splits import Split
from .features import Features, sample_of, sampled_rows
from .options import Options
from .plan import Plan, Strategy
from .recipes import Recipe
from .votes import FittedVotes, fit_votes

_GAUSSIAN_SHARE = 0.4  # Of the texts and words that the output layer is fitted on.


class Fold(NamedTuple):
    """What a model made of a split, having learnt from only one side of it.

    Attributes:
        logits: Those of the scored rows, without any new votes.
        embeddings: The scored rows' pooled embeddings.
        sample: Some of the learnt rows, with their `sample_embeddings`.
    """

    split: Split
    logits: np.ndarray
    embeddings: Tensor
    sample: np.ndarray
    sample_embeddings: Tensor


class Trained(NamedTuple):
    """
    Attributes:
        tuned_share: How far the weights went from their start towards the tuned ones, from 0 to 1.
        history: One entry for each validation pass.
    """

    folds: list[Fold]
    tuned_share: float = 0.0
    best_step: int = 0
    history: Sequence[dict[str, float]] = ()


@dataclass
class Job:
    """
    Attributes:
        splits: One for each fold, or a single one, or none.
        final: The rows that the finished model learns from.
        counts: Of the words of those rows, without any texts that were made from them.
        features: Those of the model as it started.
    """

    options: Options
    data: TrainingData
    recipe: Recipe
    plan: Plan
    rows: Rows
    splits: list[Split]
    final: np.ndarray
    counts: WordCounts
    predictor: TorchPredictor
    features: Features
    _votes: dict[bytes, FittedVotes] = field(default_factory=dict)

    @property
    def objective(self) -> Objective:
        return self.data.task.objective

    @cached_property
    def unlabelled(self) -> list[Forms]:
        """A sample of the unlabelled texts, if no teacher labels them."""
        return [] if self.options.teacher else sample_of(self.data.reader, self.data.unlabelled)

    @cached_property
    def names(self) -> Tensor:
        """The embedding of each label's name and description; zero if they say nothing."""
        read = self.data.reader.forms_within_limits
        return self.features.embeddings([read(text)[0] for text in self.data.labels.values()])

    def forms(self, rows: np.ndarray) -> list[Forms]:
        return list(map(self.rows.corpus.forms, rows.tolist()))

    def members(self, rows: np.ndarray) -> Tensor:
        """The classes of each row, as flags, `(rows, classes)`."""
        flags = self.objective.indicators(self.rows.answers.truth[rows], len(self.data.labels))
        return torch.from_numpy(flags.toarray()).float()

    def known(self, rows: np.ndarray) -> np.ndarray:
        """Without the validation rows whose label the model lacks."""
        truth = self.rows.answers.truth
        return rows[truth[rows] >= 0] if truth.dtype.kind == "i" else rows

    def sample(self, rows: np.ndarray, share: float = _GAUSSIAN_SHARE) -> np.ndarray:
        return sampled_rows(rows, self.rows.corpus.lengths, self.rows.answers.truth, share)

    def fold(self, split: Split, features: Features, logits: np.ndarray) -> Fold:
        sample = self.sample(split.learnt)
        scored, learnt = (features.embeddings(self.forms(each)) for each in (split.scored, sample))
        return Fold(split, logits, scored, sample, learnt)

    def learn_also(self, texts: Sequence[str], answers: Answers) -> None:
        """Add texts that every split learns from. `answers` is for all rows, these among them."""
        corpus = self.rows.corpus
        added = np.arange(len(corpus), len(corpus) + len(texts))
        corpus.add(texts)
        corpus.look_up(self.predictor.reader)
        self.rows.answers, self.final = answers, np.append(self.final, added)
        self.splits = [Split(np.append(learnt, added), scored) for learnt, scored in self.splits]

    def votes(self, rows: np.ndarray) -> FittedVotes | None:
        """Fitted to some rows. With labels that have none, they would only speak against those."""
        longest = self.recipe.model.get("vote_ngrams")
        if not (longest and len(rows)) or self.plan.strategy == Strategy.ADD_LABELS:
            return None
        if (key := rows.tobytes()) not in self._votes:
            self._votes[key] = fit_votes(
                self.rows.corpus,
                rows,
                self.rows.answers.of(rows),
                self.objective,
                len(self.data.labels),
                longest,
                self.recipe.training,
                self.predictor.reader,
            )
        return self._votes[key]
