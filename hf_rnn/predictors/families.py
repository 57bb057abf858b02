"""The model families: their classes and their default recipes."""

from dataclasses import dataclass
from typing import Any

from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForPreTraining,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from ..core.settings import REGULARIZED_RNN
from ..models import modeling_iram as iram
from ..models import modeling_regularized_rnn as regularized
from ..models import modeling_sense_autoencoder as senses
from ..models.configuration_base import WordModelConfig
from ..models.configuration_iram import IRAMConfig
from ..models.configuration_regularized_rnn import RegularizedRNNConfig
from ..models.configuration_sense_autoencoder import SenseAutoencoderConfig
from ..models.modeling_base import WordPreTrainedModel
from ..models.tokenization_word import WordTokenizer


@dataclass(frozen=True)
class Family:
    """
    Attributes:
        models: The class that each Auto class gives.
    """

    config: type[WordModelConfig]
    models: dict[Any, type[WordPreTrainedModel]]
    recipe: str
    exports_to_onnx: bool = True


SENSES = "sense-autoencoder"
FAMILIES = {
    REGULARIZED_RNN: Family(
        RegularizedRNNConfig,
        {
            AutoModel: regularized.RegularizedRNNModel,
            AutoModelForSequenceClassification: regularized.RegularizedRNNForSequenceClassification,
        },
        recipe="default",
    ),
    "iram": Family(
        IRAMConfig,
        {
            AutoModel: iram.IRAMModel,
            AutoModelForSequenceClassification: iram.IRAMForSequenceClassification,
        },
        recipe="iram",
    ),
    SENSES: Family(
        SenseAutoencoderConfig,
        {
            AutoModel: senses.SenseAutoencoderModel,
            AutoModelForSequenceClassification: senses.SenseAutoencoderForSequenceClassification,
            AutoModelForPreTraining: senses.SenseAutoencoderForPreTraining,
        },
        recipe="senses",
        exports_to_onnx=False,
    ),
}

for _family in FAMILIES.values():
    AutoConfig.register(_family.config.model_type, _family.config, exist_ok=True)
    AutoTokenizer.register(_family.config, WordTokenizer, exist_ok=True)
    for _auto_class, _model in _family.models.items():
        _auto_class.register(_family.config, _model, exist_ok=True)
