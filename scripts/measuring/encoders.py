"""Transformers as contenders: a fine-tuned MiniLM in int8, and DistilBERT as it is published."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pretrained import DISTILBERT, MINILM
from tokenizers import Tokenizer

from .contenders import Contender

if TYPE_CHECKING:
    from .cases import Case

_BATCH_PIECES, _NAMES = 1024, ["input_ids", "attention_mask"]


class _Encoder(Contender):
    most_pieces: int

    def __init__(self, tokenizer: Tokenizer, labels: Sequence[str]) -> None:
        self._tokenizer, self._labels = tokenizer, labels
        tokenizer.no_padding()
        tokenizer.enable_truncation(self.most_pieces)

    def logits(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict(self, texts: Sequence[str]) -> list[str]:
        """Only texts of nearly one length share a batch, so next to nothing is padding."""
        ids = [each.ids for each in self._tokenizer.encode_batch_fast(list(texts))]
        waiting, labels = sorted(range(len(ids)), key=lambda i: len(ids[i])), [""] * len(ids)
        while waiting:
            longest = len(ids[waiting[-1]])
            last = waiting[-(_BATCH_PIECES // longest) :]
            batch = [index for index in last if len(ids[index]) >= 0.8 * longest]
            del waiting[-len(batch) :]
            padded = np.array([ids[index] + [0] * (longest - len(ids[index])) for index in batch])
            found = self.logits(padded, (padded != 0).astype(np.int64)).argmax(1)
            for index, label in zip(batch, found, strict=True):
                labels[index] = self._labels[label]
        return labels


class DistilBERT(_Encoder):
    """In PyTorch and float32. It learnt SST-2, and is here for its speed."""

    is_trained, timed_words, most_pieces = False, 1_000, 512

    def __init__(self, folder: Path, threads: int) -> None:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer

        self._model = AutoModelForSequenceClassification.from_pretrained(folder)
        tokenizer = AutoTokenizer.from_pretrained(folder).backend_tokenizer
        super().__init__(tokenizer, ["negative", "positive"])

    @classmethod
    def prepare(cls, case: "Case") -> Path:
        from huggingface_hub import snapshot_download

        files = ["config.json", "model.safetensors", "tokenizer_config.json", "vocab.txt"]
        return Path(snapshot_download(DISTILBERT, allow_patterns=files))

    def logits(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        import torch

        with torch.inference_mode():
            return self._model(*map(torch.from_numpy, (ids, mask))).logits.numpy()


class MiniLM(_Encoder):
    """Fine-tuned as `--teacher` does it, then fused and quantized by ONNX Runtime's own tools."""

    timed_words, most_pieces = 5_000, 256

    def __init__(self, folder: Path, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options)
        labels = json.loads((folder / "labels.json").read_text("utf-8"))
        super().__init__(Tokenizer.from_file(str(folder / "tokenizer.json")), labels)

    def logits(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        return self._session.run(None, dict(zip(_NAMES, (ids, mask), strict=True)))[0]

    @classmethod
    def train(cls, case: "Case", folder: Path) -> None:
        import torch
        from onnxruntime.quantization import quantize_dynamic
        from onnxruntime.transformers.optimizer import optimize_model

        from hf_rnn.core.labels import Labels
        from hf_rnn.training.distillation.fine_tuning import fine_tuned_teacher
        from hf_rnn.training.output import OutputFolder
        from hf_rnn.training.recipes import load_recipe

        labels = sorted({example.labels[0] for example in case.labelled})
        settings = load_recipe("default", {}, ["regularized-rnn"]).training
        with tempfile.TemporaryDirectory() as scratch:
            work, draft = OutputFolder(scratch, resume=False), f"{scratch}/float32.onnx"
            teacher = fine_tuned_teacher(MINILM, case.labelled, Labels(labels), settings, 0, work)
            model, tokenizer = teacher.load()
            model.float().get_submodule("encoder").set_attn_implementation("eager")  # type: ignore[operator]
            ones = torch.ones(2, 3, dtype=torch.long)
            axes = {name: {0: "batch", 1: "pieces"} for name in _NAMES}
            torch.onnx.export(
                model,
                (ones, ones.tril()),
                draft,
                input_names=_NAMES,
                dynamic_axes=axes,
                dynamo=False,
            )
            optimize_model(draft, num_heads=12, hidden_size=384).save_model_to_file(draft)
            # The fused operators hide their types from the quantizer; 1 stands for float32.
            quantize_dynamic(draft, folder / "model.onnx", extra_options={"DefaultTensorType": 1})
        tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
        (folder / "labels.json").write_text(json.dumps(labels), "utf-8")
