"""DistilBERT fine-tuned on SST-2, explained by Captum's integrated gradients."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from pretrained import DISTILBERT
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from .contenders import Contender, Scored, onnx_session

if TYPE_CHECKING:
    from .cases import Case

_BATCH_PIECES = 1024


class DistilBERT(Contender):
    """It reads the first 512 pieces of a text."""

    predict_words, explain_words = 1_200, 40

    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._labels = AutoConfig.from_pretrained(folder).id2label
        self._load(threads)

    def _load(self, threads: int) -> None:
        self._model = AutoModelForSequenceClassification.from_pretrained(self.folder)
        self._model.requires_grad_(False)
        self.explain = self.scored

    def _forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        return self._model(**inputs).logits

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        files = ["config.json", "model.safetensors", "tokenizer_config.json", "vocab.txt"]
        return Path(snapshot_download(DISTILBERT, allow_patterns=files)), None

    @torch.inference_mode()
    def _logits(self, texts: Sequence[str]) -> torch.Tensor:
        ids = self._tokenizer(list(texts), truncation=True)["input_ids"]
        waiting, logits = (
            sorted(range(len(ids)), key=lambda i: len(ids[i])),
            torch.empty(len(ids), 2),
        )
        while waiting:
            # Only texts of nearly one length share a batch, so next to nothing is padding.
            longest = len(ids[waiting[-1]])
            batch = [
                i for i in waiting[-(_BATCH_PIECES // longest) :] if len(ids[i]) >= 0.8 * longest
            ]
            del waiting[-len(batch) :]
            inputs = self._tokenizer.pad(
                {"input_ids": [ids[i] for i in batch]}, return_tensors="pt"
            )
            logits[batch] = self._forward(inputs)
        return logits

    def predict(self, texts: Sequence[str]) -> list[str]:
        return [self._labels[index].lower() for index in self._logits(texts).argmax(1).tolist()]

    def probabilities(self, texts: list[list[str]]) -> Any:
        return self._logits([" ".join(words) for words in texts]).softmax(-1)

    def scored(self, texts: Sequence[str]) -> Scored:
        return list(map(self._integrated_gradients, texts))

    def _integrated_gradients(self, text: str) -> tuple[list[str], list[float]]:
        """50 steps from a text of padding, as in Captum's BERT tutorial, summed over each word."""
        from captum.attr import LayerIntegratedGradients

        encoded = self._tokenizer(text, truncation=True, return_tensors="pt")
        ids = encoded["input_ids"]
        baseline = ids.clone()
        baseline[:, 1:-1] = self._tokenizer.pad_token_id
        direction = torch.tensor([-1.0, 1.0]) * (1 if self.predict([text]) == ["positive"] else -1)
        explainer = LayerIntegratedGradients(
            lambda ids: self._model(ids).logits @ direction, self._model.distilbert.embeddings
        )
        pieces = explainer.attribute(
            ids, baseline, n_steps=50, internal_batch_size=_BATCH_PIECES // ids.size(1)
        )
        scores = np.bincount(encoded.word_ids()[1:-1], pieces.sum(-1)[0, 1:-1].detach())
        spans = map(encoded.word_to_chars, range(len(scores)))
        return [text[start:end] for start, end in spans], scores.tolist()


class Quantized(DistilBERT):
    """Its fastest usual form on a CPU: fused by ONNX Runtime's optimizer, with weights in int8."""

    predict_words = 4_000

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        from onnxruntime.quantization import quantize_dynamic
        from onnxruntime.transformers.optimizer import optimize_model

        source, folder = DistilBERT.prepare(case)[0], Path("runs", "distilbert-int8")
        if not (folder / "model.onnx").exists():
            skipped = shutil.ignore_patterns("*.safetensors")
            shutil.copytree(source, folder, ignore=skipped, dirs_exist_ok=True)
            model = AutoModelForSequenceClassification.from_pretrained(
                source, attn_implementation="eager"
            )
            ones, draft = torch.ones(2, 3, dtype=torch.long), str(folder / "float32.onnx")
            names = ["input_ids", "attention_mask"]
            torch.onnx.export(
                model,
                (ones, ones.tril()),
                draft,
                input_names=names,
                dynamic_axes={name: {0: "batch", 1: "pieces"} for name in names},
                dynamo=False,
            )
            optimize_model(draft, num_heads=12, hidden_size=768).save_model_to_file(draft)
            # The fused operators hide their types from the quantizer; 1 stands for float32.
            quantize_dynamic(draft, folder / "model.onnx", extra_options={"DefaultTensorType": 1})
            Path(draft).unlink()
        return folder, None

    def _load(self, threads: int) -> None:
        self._session = onnx_session(self.folder, threads)

    def _forward(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        feed = {name: values.numpy() for name, values in inputs.items()}
        return torch.from_numpy(self._session.run(None, feed)[0])
