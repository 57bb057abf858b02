"""Loading the kernel that suits this CPU, and the structures that `forward.c` reads."""

import ctypes
import functools
import os
from ctypes import POINTER, Structure, c_float, c_int64, c_void_p
from pathlib import Path

from ..core.errors import InputError, listing
from .building import INSTRUCTION_SETS, library_file, this_platform

CHOICE, NUMPY = "HF_RNN_KERNEL", "NumPy"


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Layer(Structure):
    _fields_ = _fields(c_int64, "inputs outputs") + _fields(c_void_p, "weights scales bias")


class Model(Structure):
    _fields_ = (
        _fields(Layer, "projection forwards backwards energy feed_forward classifier")
        + _fields(c_void_p, "energy_weights vectors vote_keys votes kept slots")
        + _fields(c_int64, "entries width hidden labels vote_rows vote_ngrams kept_words skips")
        + _fields(c_float, "step negative_slope")
    )


class Batch(Structure):
    _fields_ = _fields(c_int64, "texts words") + _fields(
        c_void_p, "lengths ids vote_ids stand_in_ids logits summaries word_logits energies"
    )


@functools.cache
def opened(file: Path) -> ctypes.CDLL:
    """Its functions let go of the interpreter while they run."""
    library = ctypes.CDLL(str(file))
    library.scratch_bytes.argtypes = [POINTER(Model), POINTER(Batch)]
    library.forward.argtypes = [POINTER(Model), POINTER(Batch), c_void_p]
    for function in (library.panel, library.scratch_bytes, library.widest_vectors):
        function.restype = c_int64
    library.multiply.argtypes = [POINTER(Layer), c_void_p, c_int64, c_void_p]
    library.forward.restype = library.multiply.restype = None
    return library


@functools.cache
def available() -> dict[str, Path]:
    """The builds that this CPU can run, from the narrowest. There are none in an unbuilt clone."""
    if (platform := this_platform()) is None:
        return {}
    files = {name: library_file(platform[0], name) for name in INSTRUCTION_SETS[platform[1]]}
    if not all(file.exists() for file in files.values()):
        return {}
    count = 1 + opened(next(iter(files.values()))).widest_vectors()
    return dict(list(files.items())[:count])


def chosen() -> str:
    """The widest instruction set, unless the environment names another, or NumPy."""
    names = {name.lower(): name for name in (NUMPY, *available())}
    asked = os.environ.get(CHOICE) or list(names)[-1]
    if asked.lower() not in names:
        raise InputError(
            f'{CHOICE} is "{asked}". Unset it, or choose from: {listing(names.values())}.'
        )
    return names[asked.lower()]
