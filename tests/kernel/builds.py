"""The builds of the kernel to test: this machine's, or those that the environment names."""

import os
from pathlib import Path

from hf_rnn.kernel import library

_NAMED = map(Path, os.environ.get("HF_RNN_TEST_KERNELS", "").split())
BUILDS = {f"sanitized-{file.stem}": file for file in _NAMED} or library.available()
