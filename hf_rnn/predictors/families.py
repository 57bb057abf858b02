"""The model families: their classes, their default recipes, and what each cannot do."""

from dataclasses import dataclass, field
from typing import Any

from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForPreTraining,
    AutoModelForSequenceClassification,
    AutoTokenizer,
)

from ..core.predictor import Ability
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
        lacks: What its classifiers cannot do, each with the reason.
    """

    config: type[WordModelConfig]
    models: dict[Any, type[WordPreTrainedModel]]
    recipe: str
    lacks: dict[Ability, str] = field(default_factory=dict)
    exports_to_onnx: bool = True


SENSES = "sense-autoencoder"
FAMILIES = {
    "regularized-rnn": Family(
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
        lacks={
            Ability.CONTRIBUTIONS: "its output is not linear in the words' states",
            Ability.RELEVANCE_PROPAGATION: (
                "there are no rules here for its highways, controller and maxout"
            ),
            Ability.ATTENTION_OVERRIDE: "each step's attention decides the next",
        },
    ),
    SENSES: Family(
        SenseAutoencoderConfig,
        {
            AutoModel: senses.SenseAutoencoderModel,
            AutoModelForSequenceClassification: senses.SenseAutoencoderForSequenceClassification,
            AutoModelForPreTraining: senses.SenseAutoencoderForPreTraining,
        },
        recipe="senses",
        lacks={Ability.RELEVANCE_PROPAGATION: "its choice of senses passes no relevance on"},
        exports_to_onnx=False,
    ),
}

for _family in FAMILIES.values():
    AutoConfig.register(_family.config.model_type, _family.config, exist_ok=True)
    AutoTokenizer.register(_family.config, WordTokenizer, exist_ok=True)
    for _auto_class, _model in _family.models.items():
        _auto_class.register(_family.config, _model, exist_ok=True)
