"""Making a teacher from a plain encoder, by fine-tuning it on the training rows."""

import dataclasses
import hashlib
import logging
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import cached_assets_path
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, set_seed

from ...core.errors import InputError
from ...core.labels import Labels
from ...data.vectors.encoders import cache_key
from ...models.batches import pad
from ...models.classification import ClassifierOutput
from ...predictors.pretrained import pieces_of
from ...tasks import task_of
from ...tasks.examples import Example
from ..loop.trainer import RecipeTrainer, uses_bf16
from ..output import OutputFolder
from ..recipes import ClassifierTraining, Training
from .teacher import Teacher, load_pretrained

logger = logging.getLogger(__name__)

# An untrained output layer at the encoder's rate would take most of a short run to catch up.
_OUTPUT_RATE, _WARMUP_SHARE, _DROPOUT = 5e-3, 0.1, 0.1
_SCHEDULE: dict[str, Any] = {
    "min_steps": 0,
    "word_budget": 600_000,
    "evaluations": 4,
    "batch_size": 32,
    "batch_words": 2048,
    "gradient_accumulation": 1,
    "schedule": "linear",
    "amsgrad": False,
    "weight_decay": 0.0,
    "max_grad_norm": 1.0,
    "average_decay": 0.0,
}


class MeanPooledClassifier(nn.Module):
    """A linear layer on the mean of an encoder's states, as sentence encoders are read."""

    def __init__(self, encoder: PreTrainedModel, labels: int) -> None:
        super().__init__()
        self.encoder, self.config = encoder, encoder.config
        self.dropout, self.classifier = (
            nn.Dropout(_DROPOUT),
            nn.Linear(self.config.hidden_size, labels),
        )
        # The word pieces' vectors are half of a small encoder, and few texts cannot improve them.
        encoder.get_input_embeddings().requires_grad_(False)
        # Unused weights, such as BERT's pooler, would stop distributed training.
        one_piece = torch.ones(1, 1, dtype=torch.long)
        self(one_piece, one_piece).logits.sum().backward()
        for weights in self.parameters():
            weights.requires_grad_(weights.grad is not None).grad = None

    def forward(self, input_ids: Tensor, attention_mask: Tensor, **_: Any) -> ClassifierOutput:
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        mask = attention_mask.unsqueeze(-1).to(states.dtype)
        logits = self.classifier(self.dropout((states * mask).sum(1) / mask.sum(1).clamp(min=1)))
        return ClassifierOutput(logits=logits)


def fine_tuned_teacher(
    source: str,
    examples: Sequence[Example],
    labels: Labels,
    settings: ClassifierTraining,
    seed: int,
    folder: OutputFolder,
) -> Teacher:
    """Its weights are cached. Until they are whole, `folder` holds their checkpoints."""
    own: dict[str, Any] = {
        "epochs": settings.teacher_epochs,
        "learning_rate": settings.teacher_learning_rate,
    }
    bf16 = uses_bf16(settings.precision)
    task, count = task_of(labels), len(labels.names)
    identity = [cache_key(source), _SCHEDULE, own, bf16, seed, labels.names, *examples]
    key = hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    cached = cached_assets_path("hf_rnn", "teachers", "fine-tuned") / f"{key}.safetensors"

    def load() -> tuple[MeanPooledClassifier, Any]:
        set_seed(seed)
        encoder = load_pretrained(AutoModel, source, dtype="float32")
        if encoder.config.is_encoder_decoder:
            raise InputError(f"{source} has a decoder too. Name an encoder with --teacher.")
        model = MeanPooledClassifier(encoder, count)
        tokenizer = load_pretrained(AutoTokenizer, source)
        if cached.exists():
            model.load_state_dict(load_file(cached), strict=False)
        else:
            logger.info("Fine-tuning the teacher on %s texts; it is cached.", f"{len(examples):,}")
            pieces = pieces_of([example.text for example in examples], model.config, tokenizer)
            truth = task.truth_of(examples, labels.names)
            if (bias := task.objective.initial_bias(truth)) is not None:
                model.classifier.bias.data = bias
            texts, loss = (
                _LabelledPieces(pieces["input_ids"], truth),
                task.objective.loss(truth, count),
            )
            stage = folder.stage("teacher")
            schedule = dataclasses.replace(settings, **_SCHEDULE | own)
            _TeacherTrainer(model, texts, loss, schedule, stage, seed).fit(identity)
            _store(model, cached)
        return model.to(torch.bfloat16 if bf16 else torch.float32).eval(), tokenizer

    # Every process must take part in the training, so it cannot wait until outputs are needed.
    loaded = None if cached.exists() else load()
    return Teacher(key, lambda: loaded or load(), [[index] for index in range(count)], bf16)


def _store(model: nn.Module, path: Path) -> None:
    trained = {
        name: values.data for name, values in model.named_parameters() if values.requires_grad
    }
    draft = path.with_name(f"{uuid.uuid4().hex}.draft")
    save_file(trained, draft)
    draft.replace(path)


class _LabelledPieces(torch.utils.data.Dataset):
    def __init__(self, pieces: list[list[int]], truth: np.ndarray) -> None:
        self._pieces, self._truth, self.lengths = pieces, truth, list(map(len, pieces))

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, indices: list[int]) -> dict[str, Tensor]:
        """A whole batch."""
        batch = pad([{"input_ids": np.array(self._pieces[index], int)} for index in indices])
        return batch | {"labels": torch.from_numpy(self._truth[indices])}


class _TeacherTrainer(RecipeTrainer):
    """It keeps the last weights, so that the validation data has no say in the teacher."""

    def __init__(
        self,
        model: nn.Module,
        texts: _LabelledPieces,
        loss: Callable[[Tensor, Tensor], Tensor],
        settings: Training,
        folder: OutputFolder,
        seed: int,
    ) -> None:
        super().__init__(model, texts, settings, folder, seed)
        self.args.warmup_steps = int(_WARMUP_SHARE * self.args.max_steps)
        self._task_loss = loss

    def loss_terms(self, output: Any, inputs: dict[str, Any]) -> dict[str, Tensor]:
        return {"task": self._task_loss(output.logits, inputs["labels"]).mean()}

    def learning_rates(self) -> dict[nn.Parameter, float]:
        return dict.fromkeys(self.network.classifier.parameters(), _OUTPUT_RATE)

    def validate(self) -> tuple[tuple[float, ...], dict[str, float]]:
        return (self.state.global_step,), {}
