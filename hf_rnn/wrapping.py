"""`hf_rnn.wrap`: anyone's classifier, with `predict`, `explain` and `evaluate`."""

from collections.abc import Iterable
from typing import Any

from .classifier import Classifier
from .errors import InputError, listing
from .models.normalization import clean_label
from .predictors.functions import FunctionPredictor
from .predictors.protocol import WORD_BUDGET


def wrap(model: Any, labels: Iterable[object] | None = None) -> Classifier:
    """
    Args:
        model: A transformers `text-classification` pipeline, a fitted scikit-learn pipeline with
            `predict_proba`, or a function from a list of texts to `(texts, labels)` probabilities.
        labels: A name for each of its outputs, in order. By default the model's own, and for a
            function `LABEL_0` and so on.
    """
    names = None if labels is None else _names(labels)
    model = getattr(model, "classifier_", model)  # That of a fitted `SklearnClassifier`.
    if isinstance(model, Classifier):
        return _named(model, names)
    if hasattr(model, "task") and hasattr(model, "tokenizer"):
        if not type(model.model).__name__.endswith("ForSequenceClassification") or (
            model.task == "zero-shot-classification"
        ):
            raise InputError(
                f"This is a {model.task} pipeline. Wrap a text-classification one, or a function "
                "from texts to probabilities."
            )
        return _named(Classifier(model.model, model.tokenizer), names)
    if hasattr(model, "fit"):
        return Classifier._on(_estimator_predictor(model, names))
    if callable(model) and not hasattr(model, "forward"):
        return Classifier._on(FunctionPredictor(model, names))
    raise InputError(
        f"Cannot wrap a {type(model).__name__}. Pass a transformers pipeline, a fitted "
        "scikit-learn pipeline or a function from texts to probabilities. hf_rnn.load opens a "
        "model by name."
    )


def _estimator_predictor(model: Any, names: list[str] | None) -> FunctionPredictor:
    if not hasattr(model, "predict_proba"):
        raise InputError(
            "This estimator has no predict_proba, so gives no probabilities. Put its last step in "
            "CalibratedClassifierCV, or use LogisticRegression."
        )
    if not hasattr(model, "classes_"):
        raise InputError("This estimator is not fitted yet. Call its fit first.")
    names = names or _names(model.classes_)
    return FunctionPredictor(model.predict_proba, names, "scikit-learn", WORD_BUDGET // 2)


def _names(labels: Iterable[object]) -> list[str]:
    names = [] if isinstance(labels, str) else [clean_label(label) for label in labels]
    if len(set(names)) < max(len(names), 2):
        raise InputError(f"labels must be a list of distinct names, not {labels!r:.80}.")
    return names


def _named(classifier: Classifier, names: list[str] | None) -> Classifier:
    if names is None:
        return classifier
    own = classifier._predictor().labels.names
    if len(names) != len(own):
        raise InputError(f"The model has {len(own)} labels ({listing(own)}). Name each of them.")
    return classifier._with_labels(dict(zip(own, names, strict=True)))
