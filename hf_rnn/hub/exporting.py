"""ONNX for the two classifiers."""

import importlib.util
import io
import os
import warnings
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..errors import InputError, first_line
from ..inference.loading import load_classifier

OPSET = 17


def export(model: str | os.PathLike[str], *, out: str | os.PathLike[str]) -> None:
    """Write `model.onnx`, the config and the tokenizer to a new folder.

    The graph takes the tokenizer's outputs for any batch size and any length from 1. It gives
    `logits` and, for the chapter 3 classifier, `contributions` and `base`.
    """
    if importlib.util.find_spec("onnx") is None:
        raise InputError(
            'Export needs the onnx extra. In the hf_rnn checkout, run: pip install ".[onnx]"'
        )
    folder = Path(out)
    if folder.is_file() or any(folder.glob("*")):
        raise InputError(f"{out} already exists. Name a new folder with --out.")
    classifier = load_classifier(str(model))
    config = classifier.model.config
    if config.model_type == "sense-autoencoder":
        raise InputError("Only regularized-rnn and iram classifiers can be exported.")

    example = dict(
        classifier.tokenizer(["one two three", "four"], padding=True, return_tensors="pt")
    )
    inputs = classifier.tokenizer.model_input_names
    outputs = ["logits"] if config.model_type == "iram" else ["logits", "contributions", "base"]
    axes = {name: {0: "batch", 1: "words"} for name in [*inputs, "contributions"]}
    graph = io.BytesIO()
    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About tracing in general; the tests check other shapes.
        torch.onnx.export(
            _Graph(classifier.model, inputs, outputs).eval(),
            tuple(example[name] for name in inputs),
            graph,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: axes.get(name, {0: "batch"}) for name in [*inputs, *outputs]},
            opset_version=OPSET,
            dynamo=False,  # The newer exporter cannot trace the recurrent kernels.
        )
    try:
        config.auto_map, config.custom_pipelines, config.vector_source = {}, {}, None
        config.save_pretrained(folder)
        classifier.tokenizer.save_pretrained(folder)
        (folder / "model.onnx").write_bytes(graph.getvalue())
    except OSError as error:
        raise InputError(f"Could not write to {out}: {first_line(error)}") from error


class _Graph(nn.Module):
    """The model's own forward pass, with tensors in and out by position."""

    def __init__(self, model: Any, inputs: list[str], outputs: list[str]) -> None:
        super().__init__()
        self.model, self.inputs, self.outputs = model, inputs, outputs
        if ngrams := getattr(model.base_model, "ngrams", None):
            ngrams.table = _MeanOfRows(ngrams.table)

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        output = self.model(
            **dict(zip(self.inputs, tensors, strict=True)), output_contributions=True
        )
        return tuple(output[name] for name in self.outputs)


class _MeanOfRows(nn.Module):
    """An `EmbeddingBag` that skips row 0, which ONNX has no operator for."""

    def __init__(self, bag: nn.EmbeddingBag) -> None:
        super().__init__()
        self.weight, self.embedding_dim = bag.weight, bag.embedding_dim

    def forward(self, rows: Tensor) -> Tensor:
        real = (rows != 0).to(self.weight.dtype).unsqueeze(-1)
        return (nn.functional.embedding(rows, self.weight) * real).sum(1) / real.sum(1).clamp(min=1)
