"""Small text classifiers that show which words decided each prediction."""

import importlib
from typing import TYPE_CHECKING, Any

from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForPreTraining,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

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

if TYPE_CHECKING:
    from .auditing.audit import audit
    from .data.benchmarks import load_benchmark
    from .hub.exporting import export
    from .hub.pushing import push
    from .inference.classifier import Classifier
    from .inference.loading import load
    from .inference.tagger import SenseTagger
    from .results.audit import AuditReport
    from .results.evaluation import Evaluation
    from .results.explanation import Explanation, Prediction
    from .training.classification import train
    from .training.senses.run import train_senses

__version__ = "0.1.0"

__all__ = [
    "AuditReport",
    "Classifier",
    "Evaluation",
    "Explanation",
    "IRAMConfig",
    "IRAMForSequenceClassification",
    "IRAMModel",
    "Prediction",
    "RegularizedRNNConfig",
    "RegularizedRNNForSequenceClassification",
    "RegularizedRNNModel",
    "SenseAutoencoderConfig",
    "SenseAutoencoderForPreTraining",
    "SenseAutoencoderForSequenceClassification",
    "SenseAutoencoderModel",
    "SenseTagger",
    "WordTokenizer",
    "audit",
    "export",
    "load",
    "load_benchmark",
    "push",
    "train",
    "train_senses",
]

# Imported on first use, since they bring in datasets, Captum and the like.
_LAZY = {
    "AuditReport": ".results.audit",
    "Classifier": ".inference.classifier",
    "Evaluation": ".results.evaluation",
    "Explanation": ".results.explanation",
    "Prediction": ".results.explanation",
    "SenseTagger": ".inference.tagger",
    "audit": ".auditing.audit",
    "export": ".hub.exporting",
    "load": ".inference.loading",
    "load_benchmark": ".data.benchmarks",
    "push": ".hub.pushing",
    "train": ".training.classification",
    "train_senses": ".training.senses.run",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_LAZY[name], __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def _register(config: Any, model: Any, classifier: Any) -> None:
    AutoConfig.register(config.model_type, config, exist_ok=True)
    AutoModel.register(config, model, exist_ok=True)
    AutoModelForSequenceClassification.register(config, classifier, exist_ok=True)
    AutoTokenizer.register(config, WordTokenizer, exist_ok=True)


_register(RegularizedRNNConfig, RegularizedRNNModel, RegularizedRNNForSequenceClassification)
_register(IRAMConfig, IRAMModel, IRAMForSequenceClassification)
_register(SenseAutoencoderConfig, SenseAutoencoderModel, SenseAutoencoderForSequenceClassification)
AutoModelForPreTraining.register(
    SenseAutoencoderConfig, SenseAutoencoderForPreTraining, exist_ok=True
)
