"""The core's network on the kernel, which can hand over to torch for what that cannot do."""

import copy
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.checkpoint import Checkpoint, NotServedError
from ..core.decoding import Reading
from ..core.network import Network
from ..core.predictor import Predictor
from ..core.texts import SplitText
from ..kernel.network import KernelNetwork
from ..kernel.packing import kernel_for

if TYPE_CHECKING:
    from ..models.tokenization_word import WordTokenizer
    from ..models.torch_predictor import TorchPredictor

_building = threading.Lock()


class RuntimePredictor(KernelNetwork):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self._torch_predictor: TorchPredictor | None = None
        self._tokenizer: WordTokenizer | None = None

    def write(self, folder: Path) -> None:
        self._checkpoint.write(folder)

    def tokenizer(self) -> "WordTokenizer":
        """It shares this predictor's reader, so the kernel follows a change to its limit."""
        self._tokenizer = self.on_torch().tokenizer
        self._follow_tokenizer()
        return self._tokenizer

    def split(self, texts: str | Iterable[str]) -> list[SplitText]:
        self._follow_tokenizer()
        return super().split(texts)

    def read(self, texts: Sequence[str]) -> Reading:
        self._follow_tokenizer()
        return super().read(texts)

    def _follow_tokenizer(self) -> None:
        if self._tokenizer is not None and self._tokenizer.reader is not self.reader:
            self.use_reader(self._tokenizer.reader)

    def on_torch(self) -> "TorchPredictor":
        """The same model, under the same names for its labels."""
        from ..models.torch_predictor import TorchPredictor
        from .torch_loading import from_checkpoint

        with _building:
            if self._torch_predictor is None:
                self._torch_predictor = TorchPredictor(*from_checkpoint(self._checkpoint))
        if self.labels == self._checkpoint.labels():
            return self._torch_predictor
        renamed = copy.copy(self._torch_predictor)
        renamed.labels = self.labels
        return renamed


def compiled(predictor: "TorchPredictor") -> Predictor:
    """A torch model as it now stands, on the kernel; or itself, if the kernel cannot run it."""
    if predictor.model.device.type == "cpu":
        weights = {name: values.numpy() for name, values in predictor.model.state_dict().items()}
        config = dict(predictor.config, model_type=predictor.name, embedding_step=None)
        with suppress(NotServedError):
            checkpoint = Checkpoint.in_memory(config, weights, predictor.reader)
            if kernel := kernel_for(checkpoint):
                return Network(checkpoint, kernel)
    return predictor
