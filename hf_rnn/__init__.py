"""Small text classifiers that show which words decided each prediction."""

import importlib
from typing import TYPE_CHECKING, Any

from .registration import register_with_transformers

if TYPE_CHECKING:
    from .auditing.audit import audit
    from .classifier import Classifier
    from .core.results import Evidence, Explanation, Prediction
    from .corpus.engines import BatchPredictor
    from .data.benchmarks import load_benchmark
    from .estimator import SklearnClassifier, SklearnRegressor
    from .hub.exporting import export
    from .hub.pushing import push
    from .labelling.page.run import label
    from .labelling.review import review
    from .labelling.suggest import suggest
    from .loading import load
    from .models.configuration_iram import IRAMConfig
    from .models.configuration_regularized_rnn import RegularizedRNNConfig
    from .models.configuration_sense_autoencoder import SenseAutoencoderConfig
    from .models.modeling_iram import IRAMForSequenceClassification, IRAMModel
    from .models.modeling_regularized_rnn import (
        RegularizedRNNForSequenceClassification,
        RegularizedRNNModel,
    )
    from .models.modeling_sense_autoencoder import (
        SenseAutoencoderForPreTraining,
        SenseAutoencoderForSequenceClassification,
        SenseAutoencoderModel,
    )
    from .models.tokenization_word import WordTokenizer
    from .results.audit import AuditReport
    from .results.evaluation import Evaluation, RegressionEvaluation
    from .senses.tagger import SenseTagger
    from .senses.training.run import train_senses
    from .training.run import train
    from .wrapping import wrap

__version__ = "0.3.0"

__all__ = [
    "AuditReport",
    "BatchPredictor",
    "Classifier",
    "Evaluation",
    "Evidence",
    "Explanation",
    "IRAMConfig",
    "IRAMForSequenceClassification",
    "IRAMModel",
    "Prediction",
    "RegressionEvaluation",
    "RegularizedRNNConfig",
    "RegularizedRNNForSequenceClassification",
    "RegularizedRNNModel",
    "SenseAutoencoderConfig",
    "SenseAutoencoderForPreTraining",
    "SenseAutoencoderForSequenceClassification",
    "SenseAutoencoderModel",
    "SenseTagger",
    "SklearnClassifier",
    "SklearnRegressor",
    "WordTokenizer",
    "audit",
    "export",
    "label",
    "load",
    "load_benchmark",
    "push",
    "review",
    "suggest",
    "train",
    "train_senses",
    "wrap",
]

# Each name's module is imported on first use, since most bring in torch, datasets or Captum.
_MODULES = {
    "AuditReport": ".results.audit",
    "BatchPredictor": ".corpus.engines",
    "Classifier": ".classifier",
    "Evaluation": ".results.evaluation",
    "Evidence": ".core.results",
    "Explanation": ".core.results",
    "IRAMConfig": ".models.configuration_iram",
    "IRAMForSequenceClassification": ".models.modeling_iram",
    "IRAMModel": ".models.modeling_iram",
    "Prediction": ".core.results",
    "RegressionEvaluation": ".results.evaluation",
    "RegularizedRNNConfig": ".models.configuration_regularized_rnn",
    "RegularizedRNNForSequenceClassification": ".models.modeling_regularized_rnn",
    "RegularizedRNNModel": ".models.modeling_regularized_rnn",
    "SenseAutoencoderConfig": ".models.configuration_sense_autoencoder",
    "SenseAutoencoderForPreTraining": ".models.modeling_sense_autoencoder",
    "SenseAutoencoderForSequenceClassification": ".models.modeling_sense_autoencoder",
    "SenseAutoencoderModel": ".models.modeling_sense_autoencoder",
    "SenseTagger": ".senses.tagger",
    "SklearnClassifier": ".estimator",
    "SklearnRegressor": ".estimator",
    "WordTokenizer": ".models.tokenization_word",
    "audit": ".auditing.audit",
    "export": ".hub.exporting",
    "load": ".loading",
    "load_benchmark": ".data.benchmarks",
    "push": ".hub.pushing",
    "review": ".labelling.review",
    "label": ".labelling.page.run",
    "suggest": ".labelling.suggest",
    "train": ".training.run",
    "train_senses": ".senses.training.run",
    "wrap": ".wrapping",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


register_with_transformers()
