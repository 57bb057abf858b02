"""The weights that a run keeps: their running average, the best so far, and those it saves."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from transformers import PreTrainedModel, TrainerCallback, TrainerState

from ...data.vectors.bundled import in_8_bits

# Written after everything else, so a checkpoint that has this file is whole.
KEPT_FILE = "kept_weights.safetensors"
_TABLE, _VOTES = "model.embeddings.weight", "votes.weight"
_WIDE = re.compile(r"model\.(lookup|layers)\.|familiarity\.whitening")


class KeptWeights(TrainerCallback):
    """An exponential average of the trainable weights, and the average that scored best.

    The decay rises from 0.1 towards `decay`, so a short run's average is not its random start.
    """

    def __init__(self, model: nn.Module, decay: float) -> None:
        self._live = {
            name: weight for name, weight in model.named_parameters() if weight.requires_grad
        }
        self._decay = decay
        self._average = _copy(self._live)
        self._best = _copy(self._live)
        self._best_score: tuple[float, ...] = ()
        self.best_step = 0

    @torch.no_grad()
    def on_step_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        decay = min(self._decay, state.global_step / (state.global_step + 9))
        for name, weight in self._live.items():
            self._average[name].lerp_(weight, 1 - decay)

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The model holds the average inside this block."""
        live = _copy(self._live)
        _assign(self._live, self._average)
        try:
            yield
        finally:
            _assign(self._live, live)

    def offer(self, score: tuple[float, ...], step: int) -> None:
        """Keep the present average if its score is the highest yet."""
        if score > self._best_score:
            self._best, self._best_score, self.best_step = _copy(self._average), score, step

    def use_best(self) -> None:
        _assign(self._live, self._best)

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if not state.global_step:
            self._average = _copy(self._live)

    def on_save(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if not args.should_save:
            return
        tensors = {f"average.{name}": weight for name, weight in self._average.items()}
        tensors |= {f"best.{name}": weight for name, weight in self._best.items()}
        tensors["record"] = torch.tensor([self.best_step, *self._best_score], dtype=torch.float64)
        draft = Path(args.output_dir, f"checkpoint-{state.global_step}", "draft.safetensors")
        save_file(tensors, draft)
        draft.replace(draft.with_name(KEPT_FILE))

    def restore(self, checkpoint: Path) -> None:
        tensors = load_file(checkpoint / KEPT_FILE)
        _assign(self._average, {name: tensors[f"average.{name}"] for name in self._live})
        _assign(self._best, {name: tensors[f"best.{name}"] for name in self._live})
        step, *score = tensors["record"].tolist()
        self.best_step, self._best_score = int(step), tuple(score)


class Packed(NamedTuple):
    """The arguments of `save_pretrained`."""

    state_dict: dict[str, Tensor]
    embedding_step: float | None


def packed(model: PreTrainedModel) -> Packed:
    """The word vectors in 8 bits, and the votes and wide layers in half precision, since they are
    nearly all of a checkpoint. The config still says float32, and so they load."""
    weights, step = model.state_dict(), None
    # A wholly frozen encoder, such as a sense model, must stay exactly as it was.
    if any(each.requires_grad for each in model.base_model.parameters()):
        values, step = in_8_bits(weights[_TABLE].cpu().numpy())
        weights[_TABLE] = torch.from_numpy(values)
    if getattr(model.base_model, "lookup", None):
        weights |= {name: own.half() for name, own in weights.items() if _WIDE.match(name)}
    # One column of votes is small, and a regression's may be out of half precision's range.
    if _VOTES in weights and model.config.num_labels > 1:
        weights[_VOTES] = weights[_VOTES].half()
    return Packed(weights, step)


@torch.no_grad()
def rescale_output(model: PreTrainedModel, factor: float, shift: float | np.ndarray) -> None:
    """Make a classifier's logits `factor` times what they were, plus `shift`."""
    votes = getattr(model, "votes", None)
    for values in (*model.classifier.parameters(), *([votes.weight] if votes else [])):
        values.mul_(factor)
    model.classifier.bias += torch.as_tensor(shift).to(model.classifier.bias)


def round_tables(model: PreTrainedModel) -> None:
    """Give the model the very weights that will be saved."""
    weights, step = packed(model)
    model.load_state_dict(weights | {_TABLE: weights[_TABLE] * (step or 1.0)})


def _copy(weights: dict[str, Any]) -> dict[str, Tensor]:
    return {name: weight.detach().clone() for name, weight in weights.items()}


@torch.no_grad()
def _assign(targets: dict[str, Any], values: dict[str, Tensor]) -> None:
    for name, target in targets.items():
        target.copy_(values[name])
