"""Loading the kernel that suits this CPU, and the structures that `forward.c` reads."""

import ctypes
import functools
import logging
import os
from ctypes import POINTER, Structure, c_double, c_float, c_int64, c_void_p
from pathlib import Path
from typing import Any

from ..core.errors import InputError, first_line, listing
from .building import INSTRUCTION_SETS, library_file, this_platform

logger = logging.getLogger(__name__)

CHOICE, NUMPY = "HF_RNN_KERNEL", "NumPy"
_NO_BYTES = ctypes.c_char * 0


def _fields(kind: type, names: str) -> list[tuple[str, type]]:
    return [(name, kind) for name in names.split()]


class Layer(Structure):
    _fields_ = _fields(c_int64, "inputs outputs") + _fields(c_void_p, "weights scales bias")


class Table(Structure):
    _fields_ = (
        _fields(Layer, "word_layer terms")
        + _fields(c_void_p, "vectors kept slots")
        + _fields(c_int64, "entries width kept_words zero_entry first_feature first_alone")
        + _fields(c_float, "step floor")
    )


class Votes(Structure):
    _fields_ = _fields(c_void_p, "keys weights slots") + _fields(c_int64, "rows size ngrams")


class Familiarity(Structure):
    _fields_ = _fields(Layer, "whitening means") + _fields(
        c_void_p, "centre sizes word_signs mixing offsets quantiles"
    )


class Model(Structure):
    _fields_ = (
        ("table", Table),
        ("votes", Votes),
        ("familiarity", Familiarity),
        *_fields(Layer, "forwards backwards from_context"),
        *_fields(c_void_p, "energy classifier bias"),
        *_fields(c_int64, "hidden attention features labels linear_labels"),
        ("negative_slope", c_float),
    )


class Batch(Structure):
    _fields_ = _fields(c_int64, "texts words table_rows") + _fields(
        c_void_p, "lengths order table rows logits word_logits energies summaries familiarity"
    )


class Strings(Structure):
    _fields_ = _fields(c_void_p, "slots strings bytes") + _fields(
        c_int64, "slot_bits count byte_count seed"
    )


class Lexicon(Structure):
    _fields_ = (
        ("words", Strings),
        *_fields(c_void_p, "named letters costs"),
        *_fields(c_int64, "entries letter_count unknown_id"),
        *_fields(c_double, "cheapest typo_cost skip_cost"),
    )


# Each function's result, and then its arguments.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "lanes": (c_int64,),
    "widest_vectors": (c_int64,),
    "index_votes": (None, POINTER(Votes)),
    "scratch_bytes": (c_int64, POINTER(Model), POINTER(Batch)),
    "forward": (None, POINTER(Model), POINTER(Batch), c_void_p),
    "add_strings": (None, POINTER(Strings), c_void_p, c_int64),
    "read_by_shape": (
        c_int64,
        *(POINTER(Strings), c_int64, POINTER(Strings), POINTER(Lexicon), c_void_p, c_int64),
    ),
    "find_runs": (None, POINTER(Strings), c_void_p, c_void_p, c_int64, c_void_p),
    "list_words": (c_int64, POINTER(Strings), *[c_void_p] * 2, *[c_int64] * 2, *[c_void_p] * 2),
}


def address(array: Any) -> int:
    """Of a contiguous, writable NumPy array. It is three times as fast as `array.ctypes`."""
    return ctypes.addressof(_NO_BYTES.from_buffer(array))


@functools.cache
def opened(file: Path) -> ctypes.CDLL:
    """Its functions let go of the interpreter while they run."""
    library = ctypes.CDLL(str(file))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


@functools.cache
def available() -> dict[str, Path]:
    """The builds that this CPU can run, from the narrowest. If there is none, it says why."""
    if (platform := this_platform()) is None:
        return {}
    files = {name: library_file(name) for name in INSTRUCTION_SETS[platform[1]]}
    whole = {name: file for name, file in files.items() if file}
    try:
        if len(whole) < len(files):
            raise OSError("it was not built for this platform, or its file is damaged")
        return dict(list(whole.items())[: 1 + opened(next(iter(whole.values()))).widest_vectors()])
    except OSError as error:
        message = "Running on NumPy, which is slower, since the kernel cannot be loaded: %s."
        logger.warning(message, first_line(error))
        return {}


def chosen() -> str:
    """The widest instruction set, unless the environment names another, or NumPy."""
    if (asked := os.environ.get(CHOICE, "")).lower() == NUMPY.lower():
        return NUMPY
    names = {name.lower(): name for name in (NUMPY, *available())}
    if asked and asked.lower() not in names:
        raise InputError(
            f'{CHOICE} is "{asked}". Unset it, or choose from: {listing(names.values())}.'
        )
    return names[asked.lower() or list(names)[-1]]
