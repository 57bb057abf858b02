"""The usual PyTorch classifier: a packed bidirectional LSTM of our size, with max pooling.

It borrows our tokenizer and word vectors, so only the network and its batches differ.
"""

import logging
import random
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

import hf_rnn
from hf_rnn.core.batching import batches_by_length
from hf_rnn.core.texts import split_texts
from hf_rnn.core.word_reader import WordInputs
from hf_rnn.predictors.batches import pad
from hf_rnn.tasks.examples import Example

from .contenders import Contender

if TYPE_CHECKING:
    from .cases import Case

_LABELS, _BATCH, _EPOCHS = ["negative", "positive"], 32, 5
# On more words than this, an epoch of packed training takes a CPU about an hour.
_MOST_WORDS = 1_000_000


class Network(nn.Module):
    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        width = vectors.size(1)
        self.embeddings = nn.Embedding.from_pretrained(vectors)
        self.dropout = nn.Dropout(0.4)
        self.lstm = nn.LSTM(width, width // 2, batch_first=True, bidirectional=True)
        self.output = nn.Linear(width, len(_LABELS))

    def forward(self, texts: Sequence[WordInputs]) -> Tensor:
        batch = pad(texts)
        lengths = batch["attention_mask"].sum(1).clamp(min=1)
        vectors = self.dropout(self.embeddings(batch["input_ids"]))
        states, _ = self.lstm(pack_padded_sequence(vectors, lengths, True, enforce_sorted=False))
        return self.output(pad_packed_sequence(states, padding_value=-1)[0].amax(0))


class RandomBatches(Contender):
    grouped = False

    def __init__(self, folder: Path, threads: int) -> None:
        super().__init__(folder, threads)
        self._reader = hf_rnn.WordTokenizer.from_pretrained(folder, stand_ins=False).reader
        weights = load_file(folder / "model.safetensors")
        self._network = Network(weights["embeddings.weight"]).eval()
        self._network.load_state_dict(weights)
        self._adam: torch.optim.Optimizer | None = None
        self.classifies = (folder / "trained").exists()
        self.train = self._train

    @classmethod
    def prepare(cls, case: "Case") -> tuple[Path, float | None]:
        folder = Path("runs", f"{case.name}-{cls.__name__}")
        ours = hf_rnn.load(case.default_model())
        ours.tokenizer.save_pretrained(folder)
        torch.manual_seed(0)
        network = Network(ours.model.get_input_embeddings().weight.detach())
        save_file(network.state_dict(), folder / "model.safetensors")
        if sum(example.text.count(" ") for example in case.train) > _MOST_WORDS:
            logging.warning(
                "The packed LSTM is timed on %s, but not trained to the end.", case.name
            )
            return folder, None
        started, peer, best = time.perf_counter(), cls(folder, 1), 0
        for epoch in range(_EPOCHS):
            peer._learn(cls._batches(case.train, epoch))
            answers = peer.predict([example.text for example in case.valid])
            right = sum(a == e.label for a, e in zip(answers, case.valid, strict=True))
            if right > best:
                best = right
                save_file(peer._network.state_dict(), folder / "model.safetensors")
        (folder / "trained").touch()
        return folder, time.perf_counter() - started

    @classmethod
    def _batches(cls, examples: list[Example], seed: int) -> list[list[Example]]:
        generator = random.Random(seed)
        order = generator.sample(examples, len(examples))
        if cls.grouped:
            order.sort(key=lambda example: example.text.count(" "))
        batches = [order[start : start + _BATCH] for start in range(0, len(order), _BATCH)]
        return generator.sample(batches, len(batches))

    def _inputs(self, texts: Sequence[str]) -> list[WordInputs]:
        return [self._reader.form_inputs(text.forms) for text in split_texts(self._reader, texts)]

    def _learn(self, batches: list[list[Example]]) -> int:
        self._adam = self._adam or torch.optim.Adam(self._network.parameters(), 2e-3, fused=True)
        self._network.train()
        words = 0
        for batch in batches:
            texts = self._inputs([example.text for example in batch])
            truth = torch.tensor([_LABELS.index(example.labels[0]) for example in batch])
            nn.functional.cross_entropy(self._network(texts), truth).backward()
            nn.utils.clip_grad_norm_(self._network.parameters(), 5)
            self._adam.step()
            self._adam.zero_grad()
            words += sum(len(text["input_ids"]) for text in texts)
        self._network.eval()
        return words

    def _train(self, case: "Case", seed: int) -> int:
        batches = self._batches(case.train, seed)
        words = np.cumsum([sum(e.text.count(" ") + 1 for e in batch) for batch in batches])
        return self._learn(batches[: np.searchsorted(words, 10_000) + 1])

    @torch.inference_mode()
    def predict(self, texts: Sequence[str]) -> list[str]:
        split, labels = self._inputs(texts), [""] * len(texts)
        for batch in batches_by_length([len(text["input_ids"]) for text in split], 128, 16384):
            best = self._network([split[index] for index in batch]).argmax(1)
            for index, label in zip(batch, best.tolist(), strict=True):
                labels[index] = _LABELS[label]
        return labels


class GroupedBatches(RandomBatches):
    grouped, predict_words = True, 0  # Its inference is the other's.
