"""The part of an `Evaluation` that is the same for every task."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..metrics.scores import precision_recall_f1
from ..results.evaluation import ClassScores, Evaluation


def evaluation(
    labels: Sequence[str], counts: np.ndarray, given: np.ndarray, true: np.ndarray, **totals: Any
) -> Evaluation:
    """
    Args:
        counts: The confusion matrix, `(labels, labels)`.
        given: How often each label was predicted.
        true: How often each label is true.
    """
    precision, recall, f1 = precision_recall_f1(counts.diagonal(), given, true)
    columns, occurs = (precision, recall, f1, true), given + true > 0
    return Evaluation(
        macro_f1=float(f1[occurs].sum() / max(occurs.sum(), 1)),
        per_class={
            label: ClassScores(*(column[index].item() for column in columns))
            for index, label in enumerate(labels)
        },
        confusion={
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, counts.tolist(), strict=True)
        },
        unknown_labels={},
        seen_in_training=0,
        **totals,
    )
