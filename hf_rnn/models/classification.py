"""What the classifiers return, their task loss, and the margin that explanations split."""

from dataclasses import dataclass

from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedConfig
from transformers.utils import ModelOutput

_INTEGRATION_STEPS = 50


@dataclass
class ClassifierOutput(ModelOutput):
    """
    Args:
        loss: The sum of `loss_terms`.
        logits: `(batch, labels)`.
        hidden_states: The word vectors, then each layer's states, each `(batch, words, width)`.
        attentions: One tensor, whose shape the model's class describes.
        contributions: Each word's share of each label's margin, `(batch, words, labels)`.
        base: The rest of each label's margin, `(batch, labels)`.
        loss_terms: The task loss and each weighted penalty, by name.
        summary: The pooled vector that the output layer reads, `(batch, width)`.
        familiarity: From 0 to 1, `(batch,)`, if the model can tell.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None
    attentions: tuple[Tensor, ...] | None = None
    contributions: Tensor | None = None
    base: Tensor | None = None
    loss_terms: dict[str, Tensor] | None = None
    summary: Tensor | None = None
    familiarity: Tensor | None = None


def integration_steps(config: PreTrainedConfig) -> int:
    """The points at which integrated gradients run the model."""
    return getattr(config, "integration_steps", _INTEGRATION_STEPS)


def labels_compete(config: PreTrainedConfig) -> bool:
    """Whether the outputs go through one softmax, rather than each standing alone."""
    return config.num_labels > 1 and config.problem_type in (None, "single_label_classification")


def widest(values: Tensor) -> Tensor:
    """In double precision, except on Apple's GPUs, which have none."""
    return values.float() if values.is_mps else values.double()


def probabilities(logits: Tensor, config: PreTrainedConfig) -> Tensor:
    """What `pipeline("text-classification")` makes of the logits."""
    logits = widest(logits)
    if config.problem_type == "regression":
        return logits
    return logits.softmax(-1) if labels_compete(config) else logits.sigmoid()


def label_weights(logits: Tensor, config: PreTrainedConfig) -> Tensor:
    """How much each output's explanation matters: a label's probability, or 1 for a number."""
    if config.problem_type == "regression":
        return logits.new_ones(logits.shape).float()
    return probabilities(logits, config).float()


def margins(logits: Tensor, config: PreTrainedConfig) -> Tensor:
    """Each logit minus the mean of the others, or the logit itself where labels stand alone.

    This is linear, so it applies as well to any additive part of the logits.
    """
    if not labels_compete(config):
        return logits
    return logits - (logits.sum(-1, keepdim=True) - logits) / (config.num_labels - 1)


def task_loss(logits: Tensor, labels: Tensor, config: PreTrainedConfig) -> Tensor:
    """The loss that `config.problem_type` names, inferred as the stock classifiers infer it."""
    if config.problem_type is None:
        if config.num_labels == 1:
            config.problem_type = "regression"
        elif labels.is_floating_point():
            config.problem_type = "multi_label_classification"
        else:
            config.problem_type = "single_label_classification"
    logits = logits.float()
    if config.problem_type == "single_label_classification":
        return functional.cross_entropy(logits, labels.view(-1).long())
    targets = labels.view_as(logits).float()
    if config.problem_type == "regression":
        return functional.mse_loss(logits, targets)
    return functional.binary_cross_entropy_with_logits(logits, targets)
