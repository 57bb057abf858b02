"""The core's network on the kernel, wherever that can run it."""

from ..core.checkpoint import Checkpoint
from ..core.labels import Labels
from ..core.network import Network
from .packing import kernel_for


class KernelNetwork(Network):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, kernel_for(checkpoint))
        self._checkpoint = checkpoint

    def __getstate__(self) -> tuple[Checkpoint, Labels]:
        """The kernel's addresses mean nothing in another process, whose CPU may differ too."""
        return self._checkpoint, self.labels

    def __setstate__(self, state: tuple[Checkpoint, Labels]) -> None:
        type(self).__init__(self, state[0])
        self.labels = state[1]
