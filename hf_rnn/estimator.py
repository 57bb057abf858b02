"""`hf_rnn.SklearnClassifier` and `hf_rnn.SklearnRegressor`, the scikit-learn estimators."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from .classifier import Classifier
from .core.errors import InputError
from .core.normalization import clean_label
from .core.results import Explanation
from .progress import without_progress
from .tasks.examples import ordered_labels
from .training.run import train


class _TextEstimator(BaseEstimator):
    def __init__(
        self,
        *,
        recipe: str | os.PathLike[str] | None = None,
        set: Mapping[str, Any] | None = None,
        from_: str | os.PathLike[str] | None = None,
        vectors: str | os.PathLike[str] | None = None,
        language: str | None = None,
        seed: int = 0,
        teacher: str | os.PathLike[str] | None = None,
        unlabelled: Any = None,
        teacher_label: Mapping[str, str] | None = None,
        ignore_words: str | os.PathLike[str] | Iterable[str] | None = None,
        device: str | None = None,
    ) -> None:
        self.recipe = recipe
        self.set = set
        self.from_ = from_
        self.vectors = vectors
        self.language = language
        self.seed = seed
        self.teacher = teacher
        self.unlabelled = unlabelled
        self.teacher_label = teacher_label
        self.ignore_words = ignore_words
        self.device = device

    def _train(
        self, texts: list[str], labels: list[Any], weights: Any, listed: Any = None, **kind: Any
    ) -> None:
        data = {"text": texts, "label": labels}
        if weights is not None:
            data["weight"] = (np.ones(len(texts)) * np.asarray(weights, float)).tolist()
            kind["weight_column"] = "weight"
        options = {name: getattr(self, name) for name in _TextEstimator._get_param_names()}
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as out, without_progress():
            train(data, out=out, labels=listed, **options | kind)
            # On the CPU wherever it was trained, so that a pickle opens on any machine.
            self.classifier_ = Classifier.named(out)

    def explain(
        self, X: Any, *, method: str | None = None, target: Any = None, against: Any = None
    ) -> list[Explanation]:
        """As `Classifier.explain`."""
        check_is_fitted(self)
        texts = [X] if isinstance(X, str) else _texts(X)
        return self.classifier_.explain(texts, method=method, target=target, against=against)

    def set_params(self, **params: Any) -> Self:
        """`set__epochs=3` changes one key of `set`, so a search can range over settings."""
        keys = {
            name.removeprefix("set__"): params.pop(name)
            for name in list(params)
            if name.startswith("set__")
        }
        super().set_params(**params)
        if keys:
            self.set = {**(self.set or {}), **keys}
        return self

    def __sklearn_is_fitted__(self) -> bool:
        """By default, the parameter `from_` would pass for something fitted."""
        return hasattr(self, "classifier_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class SklearnRegressor(RegressorMixin, _TextEstimator):
    """Predicts a number for each raw text. The parameters are those of `hf_rnn.train`.

    Attributes:
        classifier_: The fitted `Classifier`, whose predictions have a `value`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if y is None:
            raise InputError("SklearnRegressor requires y to be passed, but the target y is None.")
        texts, values = (
            _texts(X),
            column_or_1d(check_array(y, ensure_2d=False, dtype=float), warn=True),
        )
        check_consistent_length(texts, values)
        self._train(texts, values.tolist(), sample_weight, regression=True)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return np.array([result.score for result in self.classifier_.predict(_texts(X))], float)


class SklearnClassifier(ClassifierMixin, _TextEstimator):
    """A classifier of raw texts. The parameters are those of `hf_rnn.train`.

    `fit` holds out a share of its texts, to choose the weights and to calibrate them.

    Attributes:
        classes_: The labels, in the order of `predict_proba`; for an indicator matrix, the numbers
            of its columns, or for one of two columns, the two values of each.
        classifier_: The fitted `Classifier`, whose labels are strings.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """
        Args:
            X: The texts: a list, an array, a `Series` or a table of one column.
            y: A label for each text, or an indicator matrix, `(texts, labels)`, for several.
            sample_weight: How much each text counts. One with 0 is left out.
        """
        if y is None:
            raise InputError("SklearnClassifier requires y to be passed, but the target y is None.")
        texts, is_several = _texts(X), is_multilabel(y)
        check_consistent_length(texts, y)
        if is_several:
            flags = y.toarray() if sparse.issparse(y) else np.asarray(y)
            classes, flag_type = np.arange(flags.shape[1]), flags.dtype
            names = _names(getattr(y, "columns", classes))
            labels: list[Any] = [names[row > 0].tolist() for row in flags]
        else:
            check_classification_targets(y := column_or_1d(y, warn=True))
            (classes, indices), flag_type = np.unique(y, return_inverse=True), None
            names = _names(classes)
            labels = names[indices, None].tolist()  # In a list, a name is taken as it stands.
        weights = np.ones(len(texts)) * (1 if sample_weight is None else np.asarray(sample_weight))
        self._unseen = set(names).difference(*compress(labels, weights > 0))
        # Listed, they are classes even if they look like joined labels or like a scale.
        seen = [name for name in names if name not in self._unseen]
        listed = None if is_several or len(seen) < 2 else ordered_labels(seen, "y")
        self._train(texts, labels, sample_weight, multi_label=is_several, listed=listed)
        if is_several and len(classes) == 2:
            # scikit-learn would take two numbers for the two classes of a single label.
            classes = np.array([[0, 1], [0, 1]])
        self.classes_, self._names, self._flag_type = classes, names.tolist(), flag_type
        self._sparse_type = type(y) if sparse.issparse(y) else None
        return self

    def predict(self, X: Any) -> Any:
        """A label for each text or, if fitted on one, an indicator matrix; of the type of `y`."""
        check_is_fitted(self)
        if self._flag_type is None:
            return self.classes_[self.predict_proba(X).argmax(1)]
        results = self.classifier_.predict(_texts(X))
        rows = [[name in result.labels for name in self._names] for result in results]
        flags = np.array(rows, self._flag_type).reshape(-1, len(self._names))
        return self._sparse_type(flags) if self._sparse_type else flags

    def predict_proba(self, X: Any) -> np.ndarray:
        """`(texts, classes)`. A label that no training text had gets 0."""
        check_is_fitted(self)
        results = self.classifier_.predict(_texts(X))
        absent = dict.fromkeys(self._unseen, 0.0)
        scores = (absent | result.scores for result in results)
        rows = [[own[name] for name in self._names] for own in scores]
        return np.array(rows).reshape(-1, len(self._names))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _texts(X: Any) -> list[str]:
    texts = np.asarray(X if hasattr(X, "__array__") or isinstance(X, str) else list(X), object)
    texts = texts[:, 0] if texts.shape[1:] == (1,) else texts
    if texts.ndim != 1 or not all(isinstance(text, str) for text in texts):
        raise InputError(
            'X must be a list of strings, or a table of one column. Use "" for a missing text.'
        )
    return list(map(str, texts))


def _names(classes: Any) -> np.ndarray:
    names = [clean_label(label) for label in classes]
    if len({*names} - {""}) < len(names):
        raise InputError("Some labels are blank, or differ only by spaces. Spell them one way.")
    return np.array(names, object)
