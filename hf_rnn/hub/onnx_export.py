"""ONNX for the two classifiers."""

import io
import warnings
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from ..classifier import Classifier
from ..core.errors import InputError, listing
from ..models.modeling_base import WordPreTrainedModel
from ..predictors.families import FAMILIES

OPSET = 17


def write(model: str, folder: Path) -> None:
    """Write `model.onnx`, the config and the tokenizer.

    The graph takes the tokenizer's outputs for any batch size and any length from 1. It gives
    `logits` and, where the model has them, `contributions`, `base` and `familiarity`.
    """
    classifier = Classifier.named(model)
    config = classifier.model.config
    family = FAMILIES[config.model_type]
    if not family.exports_to_onnx:
        names = listing(name for name, each in FAMILIES.items() if each.exports_to_onnx)
        raise InputError(f"Only these kinds of classifier can be exported: {names}.")

    example = classifier.tokenizer(["one two three", "four"], padding=True, return_tensors="pt")
    inputs = {name: example[name] for name in classifier.tokenizer.model_input_names}
    outputs = ["logits", *["contributions", "base"] * ("CONTRIBUTIONS" not in config.lacks)]
    outputs += ["familiarity"] * config.has_familiarity
    (folder / "model.onnx").write_bytes(_traced(_exportable(classifier.model), inputs, outputs))
    config.auto_map, config.custom_pipelines, config.vector_source = {}, {}, None
    config.save_pretrained(folder)
    classifier.tokenizer.save_pretrained(folder)


def _exportable(model: WordPreTrainedModel) -> WordPreTrainedModel:
    """With what ONNX has no operator for replaced, and 8-bit word vectors kept in 8 bits."""
    if ngrams := getattr(model.base_model, "ngrams", None):
        ngrams.table = _MeanOfRows(ngrams.table)
    if votes := getattr(model, "votes", None):
        votes.rows_of = partial(_binary_search, votes.keys)
    table, step = model.get_input_embeddings().weight, model.config.embedding_step
    if step and torch.allclose((table / step).round().clamp(-127, 127) * step, table, atol=1e-6):
        model.set_input_embeddings(_Multiples(table, step))
    return model


def _traced(model: WordPreTrainedModel, inputs: dict[str, Tensor], outputs: list[str]) -> bytes:
    axes = {name: {0: "batch", 1: "words"} for name in [*inputs, "contributions"]}
    graph = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # These warn of tracing; the tests check other shapes.
        torch.onnx.export(
            _Graph(model, list(inputs), outputs).eval(),
            tuple(inputs.values()),
            graph,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: axes.get(name, {0: "batch"}) for name in [*inputs, *outputs]},
            opset_version=OPSET,
            dynamo=False,  # The newer exporter cannot trace the recurrent kernels.
        )
    return graph.getvalue()


class _Graph(nn.Module):
    """The model's own forward pass, with tensors in and out by position."""

    def __init__(self, model: WordPreTrainedModel, inputs: list[str], outputs: list[str]) -> None:
        super().__init__()
        self.model, self.inputs, self.outputs = model, inputs, outputs

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        output = self.model(
            **dict(zip(self.inputs, tensors, strict=True)),
            output_contributions=True,
            output_summary=True,
        )
        return tuple(output[name] for name in self.outputs)


def _binary_search(listed: Tensor, keys: Tensor) -> Tensor:
    """`Votes.rows_of` without `searchsorted`, which ONNX has no operator for."""
    rows, last = torch.zeros_like(keys), len(listed) - 1
    for bit in reversed(range(last.bit_length())):
        further = (rows + 2**bit).clamp(max=last)
        rows = torch.where(listed[further] <= keys, further, rows)
    return rows * (listed[rows] == keys)


class _Multiples(nn.Module):
    """An embedding table of whole multiples of a step."""

    counts: Tensor

    def __init__(self, table: Tensor, step: float) -> None:
        super().__init__()
        self.register_buffer("counts", (table / step).round().to(torch.int8))
        self.step = step

    def forward(self, ids: Tensor) -> Tensor:
        return self.counts[ids].float() * self.step


class _MeanOfRows(nn.Module):
    """An `EmbeddingBag` that skips row 0, which ONNX has no operator for."""

    def __init__(self, bag: nn.EmbeddingBag) -> None:
        super().__init__()
        self.weight, self.embedding_dim = bag.weight, bag.embedding_dim

    def forward(self, rows: Tensor) -> Tensor:
        real = (rows != 0).to(self.weight.dtype).unsqueeze(-1)
        return (nn.functional.embedding(rows, self.weight) * real).sum(1) / real.sum(1).clamp(min=1)
