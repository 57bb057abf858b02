"""Progress on standard error: a bar in a terminal, and a line for each validation pass."""

import logging
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback, TrainerState

from ...progress import is_hidden

logger = logging.getLogger(__name__)

_SHOWN = (
    "accuracy",
    "micro_f1",
    "macro_f1",
    "pearson",
    "generated_accuracy",
    "afr",
    "apr",
    "acr",
    "senses_in_use",
    "usage_perplexity",
    "scws",
)


class Progress(TrainerCallback):
    """Replaces Trainer's own reporters, which write to standard output."""

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._bar = tqdm(
            desc="Training",
            total=state.max_steps,
            initial=state.global_step,
            unit="step",
            leave=False,
            # None hides it unless in a terminal.
            disable=is_hidden.get() or not state.is_world_process_zero or None,
        )

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._bar.update()

    def on_evaluate(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        if state.is_world_process_zero:
            entry = kwargs["metrics"]
            losses = {
                key.removesuffix("_loss"): value
                for key, value in entry.items()
                if key.endswith("_loss")
            }
            figures = {key: entry[key] for key in _SHOWN if key in entry}
            self._bar.clear()
            logger.info(
                "Step %d/%d. Loss: %s.%s",
                state.global_step,
                state.max_steps,
                _listed(losses),
                f" Validation: {_listed(figures)}." if figures else "",
            )

    def on_train_end(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._bar.close()


def _listed(figures: dict[str, float]) -> str:
    return ", ".join(
        f"{name} {value:.{3 if abs(value) < 10 else 0}f}" for name, value in figures.items()
    )
