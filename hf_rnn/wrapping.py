"""`hf_rnn.wrap`: anyone's classifier, with `predict`, `explain` and `evaluate`."""

import copy
from collections.abc import Iterable, Mapping, Set
from typing import Any

from .classifier import Classifier
from .core.errors import InputError, listing
from .core.labels import Labels, Number, SeparateLabels, labels_of_kind
from .core.normalization import clean_label
from .core.predictor import WORD_BUDGET
from .predictors.functions import FunctionPredictor

_PROBLEM_TYPES = {
    "softmax": Labels.problem_type,
    "sigmoid": SeparateLabels.problem_type,
    "none": Number.problem_type,
}


def wrap(model: Any, labels: Iterable[object] | None = None) -> Classifier:
    """
    Args:
        model: A transformers `text-classification` pipeline, a fitted scikit-learn pipeline with
            `predict_proba`, or a function from a list of texts to `(texts, labels)` probabilities.
        labels: A name for each of its outputs, in order. By default the model's own, and for a
            function `LABEL_0` and so on. A dict may give each name's column, or each column's name.
            The model's own names, in any order, keep their meaning.
    """
    model = getattr(model, "classifier_", model)  # That of a fitted `SklearnClassifier`.
    if isinstance(model, Classifier):
        return _named(model, labels)
    if hasattr(model, "task") and hasattr(model, "tokenizer"):
        if not type(model.model).__name__.endswith("ForSequenceClassification") or (
            model.task == "zero-shot-classification"
        ):
            raise InputError(
                f"This is a {model.task} pipeline. Wrap a text-classification one, or a function "
                "from texts to probabilities."
            )
        return _named(_from_pipeline(model), labels)
    if hasattr(model, "fit"):
        return _named(Classifier.from_predictor(_estimator_predictor(model)), labels)
    if callable(model) and not hasattr(model, "forward"):
        return Classifier.from_predictor(
            FunctionPredictor(model, None if labels is None else _names(labels))
        )
    raise InputError(
        f"Cannot wrap a {type(model).__name__}. Pass a transformers pipeline, a fitted "
        "scikit-learn pipeline or a function from texts to probabilities. hf_rnn.load opens a "
        "model by name."
    )


def _from_pipeline(pipeline: Any) -> Classifier:
    """It keeps the pipeline's `max_length` and `function_to_apply`."""
    from .predictors.transformer import TransformerPredictor

    if hasattr(pipeline.tokenizer, "reader"):
        tokenizer = copy.copy(pipeline.tokenizer)
        tokenizer.model_max_length = _max_length(pipeline) or tokenizer.model_max_length
        classifier = Classifier(pipeline.model, tokenizer)
    else:
        classifier = Classifier.from_predictor(
            TransformerPredictor(pipeline.model, pipeline.tokenizer, _max_length(pipeline))
        )
    function = pipeline._postprocess_params.get("function_to_apply")
    function = function or getattr(pipeline.model.config, "function_to_apply", None)
    if kind := _PROBLEM_TYPES.get(
        str(getattr(function, "value", function)).lower() if function else ""
    ):
        predictor = classifier.predictor
        predictor.labels = labels_of_kind(kind, predictor.labels.names)
    return classifier


def _max_length(pipeline: Any) -> int | None:
    settings = pipeline._preprocess_params
    return None if settings.get("truncation") is False else settings.get("max_length")


def _estimator_predictor(model: Any) -> FunctionPredictor:
    if not hasattr(model, "predict_proba"):
        raise InputError(
            "This estimator has no predict_proba, so gives no probabilities. Put its last step in "
            "CalibratedClassifierCV, or use LogisticRegression."
        )
    if not hasattr(model, "classes_"):
        raise InputError("This estimator is not fitted yet. Call its fit first.")
    names, thresholds = _names(model.classes_), _thresholds(model)
    return FunctionPredictor(
        model.predict_proba, names, "scikit-learn", WORD_BUDGET // 2, thresholds
    )


def _thresholds(model: Any) -> list[float] | None:
    """Those of a `FixedThresholdClassifier` or a `TunedThresholdClassifierCV`, at any depth."""
    while hasattr(model, "steps") or hasattr(model, "best_estimator_"):
        model = model.steps[-1][1] if hasattr(model, "steps") else model.best_estimator_
    threshold = getattr(model, "best_threshold_", getattr(model, "threshold", "auto"))
    if not hasattr(model, "response_method") or threshold == "auto":
        return None
    if model.response_method == "decision_function":
        raise InputError(
            "This estimator's threshold is on its decision function, which is no probability. Give "
            'it response_method="predict_proba".'
        )
    scorer = getattr(model, "_curve_scorer", None)
    positive = scorer._get_pos_label() if scorer else getattr(model, "pos_label", None)
    # A probability that equals the threshold counts as reaching it.
    own = min(max(float(threshold) - 1e-9, 1e-12), 1 - 1e-12)
    return [own, 1 - own] if positive == model.classes_[0] else [1 - own, own]


def _names(labels: Iterable[object]) -> list[str]:
    """In the order of the model's outputs."""
    if isinstance(labels, Mapping):
        columns = list(range(len(labels)))
        by_column = (
            labels
            if sorted(map(str, labels)) == sorted(map(str, columns))
            else {column: name for name, column in labels.items()}
        )
        by_column = {str(column): name for column, name in by_column.items()}
        if by_column.keys() != set(map(str, columns)):
            raise InputError(
                f"labels must pair each name with a column from 0, not {labels!r:.80}."
            )
        labels = [by_column[str(column)] for column in columns]
    elif isinstance(labels, (set, frozenset)):
        raise InputError(
            "labels must say which name goes with which output. Pass a list, not a set."
        )
    names = [] if isinstance(labels, str) else [clean_label(label) for label in labels]
    if len(set(names)) < max(len(names), 2):
        raise InputError(f"labels must be a list of distinct names, not {labels!r:.80}.")
    return names


def _named(classifier: Classifier, labels: Iterable[object] | None) -> Classifier:
    own = classifier.predictor.labels.names
    if (
        isinstance(labels, Mapping)
        and set(map(clean_label, labels)) == set(own)
        and all(isinstance(name, str) for name in labels.values())
    ):
        return classifier.relabelled(labels)  # From its own names to new ones.
    if labels is None or (isinstance(labels, Set) and set(map(clean_label, labels)) == set(own)):
        return classifier
    names = _names(labels)
    if len(names) != len(own):
        raise InputError(f"The model has {len(own)} labels ({listing(own)}). Name each of them.")
    spelt, owned = {name.casefold(): name for name in names}, [name.casefold() for name in own]
    if spelt.keys() == set(owned) and len(spelt) == len(own):
        names = [spelt[name] for name in owned]
    elif moved := [new for new, old in zip(names, own, strict=True) if new != old and new in own]:
        raise InputError(
            f"The model's labels are {listing(own)}, in that order, and labels would give the name "
            f'"{moved[0]}" to another of them. List the names in that order.'
        )
    return classifier.relabelled(dict(zip(own, names, strict=True)))
