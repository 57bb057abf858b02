"""The core's network on the kernel, which can hand over to torch for what that cannot do."""

import copy
import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from ..core.checkpoint import Checkpoint, NotServedError
from ..core.labels import Labels
from ..core.network import Network
from ..core.predictor import Predictor
from ..kernel.packing import kernel_for

if TYPE_CHECKING:
    from ..models.torch_predictor import TorchPredictor

_building = threading.Lock()


class RuntimePredictor(Network):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, kernel_for(checkpoint))
        self._checkpoint = checkpoint
        self._torch_predictor: TorchPredictor | None = None

    def __getstate__(self) -> tuple[Checkpoint, Labels]:
        """The kernel's addresses mean nothing in another process, whose CPU may differ too."""
        return self._checkpoint, self.labels

    def __setstate__(self, state: tuple[Checkpoint, Labels]) -> None:
        RuntimePredictor.__init__(self, state[0])
        self.labels = state[1]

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
