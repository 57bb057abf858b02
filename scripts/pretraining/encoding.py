"""What a teacher makes of each text, computed in int8 and cached a few thousand texts at a time."""

import functools
import hashlib
import html
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from pretrained import DISTILBERT, E5
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from .cache import CACHE, write
from .glosses import glossed

CHUNK, _MAX_PIECES, _BATCH_PIECES = 5_000, 48, 512


def encoded(teacher: str, texts: Sequence[str]) -> Tensor:
    """The mean of its last states, `(texts, width)`. For DistilBERT, one column: its
    margin for "positive"."""
    prefix, parts = "query: " * (teacher == E5), []
    for start in range(0, len(texts), CHUNK):
        own = [prefix + glossed(html.unescape(text)) for text in texts[start : start + CHUNK]]
        path = CACHE / f"{hashlib.sha256(ascii([teacher, own]).encode()).hexdigest()[:16]}.bin"
        if not path.exists():
            write(path, _outputs(teacher, own).astype(np.float16).tobytes())
        parts.append(np.fromfile(path, np.float16).reshape(len(own), -1))
    return torch.from_numpy(np.concatenate(parts)).float()


def _outputs(teacher: str, texts: list[str]) -> np.ndarray:
    session, tokenizer = _quantized(teacher)
    pieces = tokenizer(texts, truncation=True, max_length=_MAX_PIECES)["input_ids"]
    lengths, found = np.array(list(map(len, pieces))), dict[int, np.ndarray]()
    for length in np.unique(lengths):  # Batches of one length need no padding.
        alike = np.flatnonzero(lengths == length)
        for batch in np.array_split(alike, 1 + len(alike) * length // _BATCH_PIECES):
            ids = np.array([pieces[index] for index in batch])
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
            found.update(zip(batch, session.run(None, feed)[0], strict=True))
    return np.array([found[index] for index in range(len(texts))])


class _Pooled(nn.Module):
    def __init__(self, teacher: str) -> None:
        super().__init__()
        self.classifies = teacher == DISTILBERT
        auto: Any = AutoModelForSequenceClassification if self.classifies else AutoModel
        self.model = auto.from_pretrained(teacher, attn_implementation="eager")

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        output = self.model(input_ids, attention_mask)
        if self.classifies:
            return output.logits[:, 1:] - output.logits[:, :1]
        return output.last_hidden_state.mean(1)


@functools.cache
def _quantized(teacher: str) -> tuple[Any, Any]:
    model, ones = _Pooled(teacher).eval(), torch.ones(2, 3, dtype=torch.long)
    names, config = ["input_ids", "attention_mask"], model.model.config
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    with tempfile.TemporaryDirectory() as folder:
        path, axes = str(Path(folder, "model.onnx")), {0: "batch", 1: "pieces"}
        settings: dict[str, Any] = {"dynamic_axes": dict.fromkeys(names, axes), "dynamo": False}
        torch.onnx.export(model, (ones, ones.tril()), path, input_names=names, **settings)
        fused = optimize_model(path, "bert", config.num_attention_heads, config.hidden_size)
        fused.save_model_to_file(path)
        # The fused operators hide their types from the quantizer; 1 stands for float32. Without
        # `reduce_range`, sums overflow on a CPU that has AVX2 alone.
        extra = {"DefaultTensorType": 1}
        quantize_dynamic(path, path, per_channel=True, reduce_range=True, extra_options=extra)
        session = onnxruntime.InferenceSession(path, options)
    return session, AutoTokenizer.from_pretrained(teacher)
