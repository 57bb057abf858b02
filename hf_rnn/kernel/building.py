"""Compiling the kernel, once for each instruction set of a platform.

The compiler is the `ziglang` package, a build requirement, so no machine needs one of its own.
This file imports nothing of the package, since the build runs it before that is installed.
`python hf_rnn/kernel/building.py` builds the kernel again in place.
"""

import functools
import os
import subprocess
import sys
import sysconfig
import tempfile
import zlib
from pathlib import Path

FOLDER = Path(__file__).parent

# Each processor's instruction sets, from the narrowest, with the features that they need.
INSTRUCTION_SETS = {
    "x86_64": {"SSE2": "", "AVX2": "+avx2+fma", "AVX-512": "+avx2+fma+avx512f+avx512bw+avx512vnni"},
    "aarch64": {"NEON": ""},
}
_PROCESSORS = {"amd64": "x86_64", "arm64": "aarch64"}
# Each system's name for the compiler, its libraries' suffix, and its own flags.
_SYSTEMS = {
    "linux": ("linux-gnu", ".so", ["-nostdlib", "-fPIC"]),
    "darwin": ("macos.11.0", ".dylib", []),
    "win32": ("windows-gnu", ".dll", []),
}
_FLAGS = ["-O3", "-shared", "-s", "-fno-math-errno", "-fno-stack-protector", "-Wall", "-Werror"]


def this_platform() -> tuple[str, str] | None:
    """The interpreter's system and processor, if the kernel is written for them."""
    name = sysconfig.get_platform().rpartition("-")[2]
    if name == "universal2":
        name = os.uname().machine
    processor = _PROCESSORS.get(name, name)
    is_known = sys.platform in _SYSTEMS and processor in INSTRUCTION_SETS and sys.maxsize > 2**32
    return (sys.platform, processor) if is_known else None


def library_file(instruction_set: str, folder: Path = FOLDER) -> Path | None:
    """The build of today's source, if it is there and whole. Loading a damaged one can crash."""
    for file in folder.glob(f"{_stem(instruction_set)}-*{_SYSTEMS[sys.platform][1]}"):
        if file.stem.endswith(f"-{zlib.crc32(file.read_bytes()):08x}"):
            return file
    return None


@functools.cache
def _stem(instruction_set: str) -> str:
    """A library's name holds a hash of its source, and then one of its own content."""
    source = "".join(file.read_text("utf-8") for file in sorted(FOLDER.glob("*.[ch]")))
    return f"forward-{instruction_set.lower()}-{zlib.crc32(source.encode()):08x}"


def build(system: str, processor: str, folder: Path = FOLDER) -> list[Path]:
    """It can build for any platform, from any other."""
    target, suffix, flags = _SYSTEMS[system]
    for outdated in folder.glob(f"forward-*{suffix}"):
        outdated.unlink()
    built = []
    with tempfile.TemporaryDirectory() as scratch:
        # The compiler's own caches are in the home folder, which a container may not have.
        caches = {"ZIG_GLOBAL_CACHE_DIR": scratch, "ZIG_LOCAL_CACHE_DIR": scratch}
        for name, features in INSTRUCTION_SETS[processor].items():
            draft, machine = Path(scratch, f"forward{suffix}"), f"-mcpu=baseline{features}"
            command = [sys.executable, "-m", "ziglang", "cc", "-target", f"{processor}-{target}"]
            command += [machine, *_FLAGS, *flags, str(FOLDER / "forward.c"), "-o", str(draft)]
            subprocess.run(command, check=True, env=os.environ | caches)
            content = draft.read_bytes()
            built.append(folder / f"{_stem(name)}-{zlib.crc32(content):08x}{suffix}")
            built[-1].write_bytes(content)
    return built


if __name__ == "__main__":
    print(
        *build(*platform) if (platform := this_platform()) else ["No kernel is written for this."]
    )
