"""The build step that compiles the kernel into a wheel, or into a clone that is installed as it is.

`HF_RNN_PLATFORM=linux-x86_64` builds a wheel for that platform, from any other.
"""

import os
import runpy
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The Linux builds need nothing of the C library but `memset`, so any Linux runs them.
_TAGS = {
    "linux-x86_64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux-aarch64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin-x86_64": "macosx_11_0_x86_64",
    "darwin-aarch64": "macosx_11_0_arm64",
    "win32-x86_64": "win_amd64",
    "win32-aarch64": "win_arm64",
}


class KernelHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        building = runpy.run_path(str(Path(self.root, "hf_rnn/kernel/building.py")))
        platform = os.environ.get("HF_RNN_PLATFORM") or "-".join(building["this_platform"]() or ())
        if not platform:  # NumPy runs the model there.
            return
        tag, target = _TAGS[platform], platform.split("-")
        self._scratch = tempfile.TemporaryDirectory()
        try:
            places = [] if version == "editable" else [Path(self._scratch.name)]
            files = building["build"](*target, *places)
        except (OSError, subprocess.CalledProcessError) as error:
            if os.environ.get("HF_RNN_PLATFORM"):  # A wheel for others must have its kernel.
                raise
            self.app.display_warning(f"The kernel was not built, so NumPy will run models: {error}")
            return
        if version == "editable":
            return
        for file in files:
            build_data["force_include"][str(file)] = f"hf_rnn/kernel/{file.name}"
        build_data |= {"pure_python": False, "tag": f"py3-none-{tag}"}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if scratch := getattr(self, "_scratch", None):
            scratch.cleanup()
