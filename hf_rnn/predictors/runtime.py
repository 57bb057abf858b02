"""The core's network on the kernel, which can hand over to torch for what that cannot do."""

import copy
import threading
from typing import TYPE_CHECKING

from ..core.checkpoint import Checkpoint
from ..core.labels import Labels
from ..core.network import Network
from ..kernel.packing import kernel_for

if TYPE_CHECKING:
    from .torch_models import TorchPredictor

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
        from .torch_loading import from_checkpoint
        from .torch_models import TorchPredictor

        with _building:
            if self._torch_predictor is None:
                self._torch_predictor = TorchPredictor(*from_checkpoint(self._checkpoint))
        if self.labels == self._checkpoint.labels():
            return self._torch_predictor
        renamed = copy.copy(self._torch_predictor)
        renamed.labels = self.labels
        return renamed
