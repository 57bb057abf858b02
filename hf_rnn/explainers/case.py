"""What an explainer is given, and what it returns."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..models.classification import margins

# Padded words in one pass through the model. This bounds every explainer's memory.
WORDS_PER_PASS = 8192


class Attribution(NamedTuple):
    """
    Attributes:
        scores: `(batch, words)`. Values at padding are ignored.
        base: `(batch,)`, only from methods whose scores sum to the margin minus this.
    """

    scores: Tensor
    base: Tensor | None = None


@dataclass(frozen=True)
class Case:
    """A right-padded batch that a model in eval mode has classified.

    Attributes:
        inputs: The model's inputs, `attention_mask` among them.
        output: The model's output, with attentions.
        targets: The label to explain in each text, `(batch,)`.
    """

    model: Any
    inputs: dict[str, Tensor]
    output: Any
    targets: Tensor

    @property
    def mask(self) -> Tensor:
        return self.inputs["attention_mask"]

    def of_target(self, per_label: Tensor) -> Tensor:
        """`(batch, ..., labels)` to `(batch, ...)`."""
        return per_label[torch.arange(len(per_label)), ..., self.targets]

    def margin(self, targets: Tensor, **inputs: Tensor) -> Tensor:
        """The quantity that signed methods explain, on other inputs, `(rows,)`."""
        every = margins(self.model(**inputs).logits, self.model.config)
        return every.gather(1, targets.unsqueeze(1)).squeeze(1)

    def texts(self) -> Iterator[tuple[int, dict[str, Tensor]]]:
        """Each text that has words: its row, and its inputs without padding."""
        for row, length in enumerate(self.mask.sum(1).tolist()):
            if length:
                yield row, {key: value[row, :length] for key, value in self.inputs.items()}


Explainer = Callable[[Case], Attribution]


def text_generator(text: dict[str, Tensor]) -> torch.Generator:
    """Randomness that depends on the text alone, not on its batch or on earlier calls."""
    return torch.Generator().manual_seed(
        zlib.crc32(text["input_ids"].long().cpu().numpy().tobytes())
    )
