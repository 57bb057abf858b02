"""DistilBERT fine-tuned on SST-2, explained by Captum's integrated gradients."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from huggingface_hub import snapshot_download
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from .contenders import Contender, Scored

if TYPE_CHECKING:
    from .cases import Case

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
_BATCH_PIECES = 1024


class DistilBERT(Contender):
    """It reads the first 512 pieces of a text."""

    predict_words, explain_words = 1_200, 40

    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModelForSequenceClassification.from_pretrained(folder)
        self._model.requires_grad_(False)
        self.explain = self.scored

    @staticmethod
    def prepare(case: "Case") -> tuple[Path, float | None]:
        files = ["config.json", "model.safetensors", "tokenizer_config.json", "vocab.txt"]
        return Path(snapshot_download(MODEL, allow_patterns=files)), None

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
            logits[batch] = self._model(**inputs).logits
        return logits

    def predict(self, texts: Sequence[str]) -> list[str]:
        labels = self._model.config.id2label
        return [labels[index].lower() for index in self._logits(texts).argmax(1).tolist()]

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
