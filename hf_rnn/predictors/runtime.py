"""The core's network, which can hand over to torch for what NumPy cannot do."""

import copy
import threading
from typing import TYPE_CHECKING

from ..core.checkpoint import Checkpoint
from ..core.network import Network

if TYPE_CHECKING:
    from .torch_models import TorchPredictor

_building = threading.Lock()


class RuntimePredictor(Network):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self._checkpoint = checkpoint
        self._torch_predictor: TorchPredictor | None = None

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
