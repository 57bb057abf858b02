"""`transformers.Trainer`, set up from a recipe."""

import errno
import math
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader
from transformers import PrinterCallback, Trainer, TrainingArguments
from transformers.trainer_utils import rotate_checkpoints

from ...core.errors import InputError
from ..data.corpus import LengthGroupedBatches
from ..output import OutputFolder
from ..recipes import Training
from .devices import LAUNCHED_PRECISION, PATIENCE, uses_cuda
from .progress import Progress
from .weights import KeptWeights


class RecipeTrainer(Trainer):
    """Length-grouped batches, each loss term logged apart, and the best weight average kept.

    Subclasses say how a model is validated.

    Args:
        folder: Where its checkpoints go. Without one, it saves none and prints nothing.
    """

    control: Any

    def __init__(
        self,
        model: nn.Module,
        corpus: Any,
        settings: Training,
        folder: OutputFolder | None,
        seed: int,
    ) -> None:
        self._folder = folder
        self._batches = LengthGroupedBatches(
            corpus.lengths, settings.batch_size, settings.batch_words, seed
        )
        arguments = _arguments(settings, folder, seed)
        steps_per_epoch = math.ceil(
            len(self._batches) / (arguments.world_size * arguments.gradient_accumulation_steps)
        )
        arguments.max_steps = total_steps(settings, steps_per_epoch, int(np.sum(corpus.lengths)))
        arguments.eval_steps = arguments.save_steps = math.ceil(
            arguments.max_steps / settings.evaluations
        )
        adam = {"lr": settings.learning_rate, "amsgrad": settings.amsgrad, "fused": True}
        super().__init__(
            model,
            arguments,
            train_dataset=corpus,
            eval_dataset=corpus,
            optimizer_cls_and_kwargs=(torch.optim.Adam, adam),
        )
        self.network: Any = model  # `self.model` may come to be a wrapper round it.
        self.kept = KeptWeights(model, settings.average_decay)
        self._terms: dict[str, list[torch.Tensor]] = defaultdict(list)
        self.remove_callback(PrinterCallback)
        self.add_callback(self.kept)
        if folder:
            self.add_callback(Progress())

    def validate(self) -> tuple[tuple[float, ...], dict[str, float]]:
        """A score to maximise (later items break ties), and the figures to log."""
        raise NotImplementedError

    def learning_rates(self) -> dict[nn.Parameter, float]:
        """The weights that have a rate of their own."""
        return {}

    def create_optimizer(self, *args: Any, **kwargs: Any) -> torch.optim.Optimizer:
        optimizer, rates = super().create_optimizer(*args, **kwargs), self.learning_rates()
        for group in list(optimizer.param_groups):
            by_rate = defaultdict(list)
            for weights in group["params"]:
                by_rate[rates.get(weights, group["lr"])].append(weights)
            group["params"] = by_rate.pop(group["lr"], [])
            for rate, alike in by_rate.items():
                optimizer.add_param_group(group | {"params": alike, "lr": rate})
        return optimizer

    def loss_terms(self, output: Any, inputs: dict[str, Any]) -> dict[str, torch.Tensor]:
        return dict(output.loss_terms)

    def fit(self, identity: Iterable[object]) -> list[dict[str, float]]:
        """Train, leave the model at its best, and return one entry per validation pass.

        Args:
            identity: What must be the same for an unfinished run in its folder to be resumed.
        """
        if self._folder and self.is_world_process_zero():
            self._folder.begin(identity)
        self.accelerator.wait_for_everyone()
        if checkpoint := self._folder.last_checkpoint() if self._folder else None:
            self.kept.restore(checkpoint)
        self.train(resume_from_checkpoint=checkpoint and str(checkpoint))
        self.accelerator.unwrap_model(self.model, keep_fp32_wrapper=False).eval()
        self.kept.use_best()
        return [entry for entry in self.state.log_history if "train_runtime" not in entry]

    def get_train_dataloader(self) -> DataLoader:
        # Batches vary in size, so each is one item to the loader. That lets accelerate deal
        # them out evenly to several processes. The loader has a generator of its own because
        # it draws a number whenever it starts, which would shift dropout after a resume.
        loader = DataLoader(
            self.train_dataset,
            sampler=self._batches,
            collate_fn=itemgetter(0),
            generator=torch.Generator(),
        )
        return self.accelerator.prepare(loader)

    def get_decay_parameter_names(self, model: torch.nn.Module) -> list[str]:
        # Decay would shrink the rows of words that are frozen, or absent from the training data.
        names = super().get_decay_parameter_names(model)
        return [name for name in names if ".embeddings." not in name and ".ngrams." not in name]

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        try:
            super()._save_checkpoint(*args, **kwargs)
        except RuntimeError as error:  # torch reports a failed write with no reason.
            if not re.search("write failed|unexpected pos|failed writing", str(error)):
                raise
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error
        # Two stay, so that one is whole. `save_total_limit` would sort them by time, and warn
        # whenever two are less than a second apart.
        if self.args.should_save:
            rotate_checkpoints(str(self.args.output_dir), save_total_limit=2)

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # Trainer's estimate is for transformers, and walks every parameter at each step.

    def compute_loss(
        self, model: nn.Module, inputs: Any, *args: Any, **kwargs: Any
    ) -> torch.Tensor:
        terms = self.loss_terms(model(**inputs), inputs)
        loss = torch.stack(list(terms.values())).sum()
        if not loss.isfinite():
            raise InputError(
                f"The loss became {loss.item()} at step {self.state.global_step + 1}. "
                "Lower the learning rate with --set learning_rate=1e-4."
            )
        for name, term in terms.items():
            self._terms[f"{name}_loss"].append(term.detach())
        return loss

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        """Every process scores all of the validation data, so none is counted twice."""
        with self.kept.averaged():
            score, figures = self.validate()
        self.kept.offer(score, self.state.global_step)
        entry = {
            name: torch.stack(values).mean().item() for name, values in self._terms.items()
        } | figures
        self._terms.clear()
        self.log(entry)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, entry)
        return entry


def total_steps(settings: Training, steps_per_epoch: int, words_per_epoch: int) -> int:
    """`epochs`, cut to the word budget but not below one pass, then raised to `min_steps`."""
    epochs = settings.epochs
    if settings.word_budget:
        epochs = min(epochs, max(settings.word_budget / max(words_per_epoch, 1), 1))
    return max(math.ceil(epochs * steps_per_epoch), settings.min_steps, 1)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Round numbers under 1e-38 to zero. Gradients fade to there, where Intel CPUs are very slow.

    Threads take this setting from their parent as they start, so it should precede all torch work.
    """
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise InputError(f"--seed must be from 0 to {2**32 - 1}.")


def uses_bf16(precision: str) -> bool:
    """The recipe decides, then the launcher, and then the hardware."""
    if precision != "auto":
        return precision == "bf16"
    if launched_with := os.environ.get(LAUNCHED_PRECISION):
        return launched_with == "bf16"
    if uses_cuda():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _arguments(settings: Training, folder: OutputFolder | None, seed: int) -> TrainingArguments:
    if settings.precision != "auto":  # Or Trainer would follow the launcher.
        os.environ[LAUNCHED_PRECISION] = "bf16" if settings.precision == "bf16" else "no"
    arguments = TrainingArguments(
        output_dir=str(folder.work) if folder else tempfile.gettempdir(),
        seed=seed,
        use_cpu=not uses_cuda(),
        ddp_timeout=int(PATIENCE.total_seconds()),
        bf16=uses_bf16(settings.precision),
        gradient_accumulation_steps=settings.gradient_accumulation,
        learning_rate=settings.learning_rate,
        lr_scheduler_type=settings.schedule,
        weight_decay=settings.weight_decay,
        max_grad_norm=settings.max_grad_norm,
        eval_strategy="steps",
        save_strategy="steps" if folder else "no",
        logging_strategy="no",
        disable_tqdm=True,
        report_to="none",
        ddp_find_unused_parameters=False,
    )
    # One process uses one GPU. DataParallel would split batches that are already small.
    arguments._n_gpu = min(arguments.n_gpu, 1)
    return arguments
