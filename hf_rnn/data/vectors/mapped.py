"""The words of any language in the space of the bundled English vectors, so that the pretrained
RNN reads them too. `multilingual/README.md` describes the method."""

import json
import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors.torch import load_file
from torch import Tensor, nn
from tqdm.auto import tqdm

from ...core.errors import InputError, first_line
from ...core.normalization import folded
from . import bundled, encoders, word_lists
from .picking import Vectors
from .space import ENTRY_SIZE
from .word_lists import script_of

logger = logging.getLogger(__name__)

NAME = "multilingual"
ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MAP_FILE = word_lists.FOLDER / "map.safetensors"
_NEGATORS_FILE = word_lists.FOLDER / "negators.json"
_ENCODER_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")


class Map(nn.Module):
    """From the encoder's vectors, as `standardized` gives them, to the English space."""

    def __init__(self, source: int = 384, hidden: int = 512, width: int = 192) -> None:
        super().__init__()
        self.linear = nn.Linear(source, width)
        self.layers = nn.Sequential(nn.Linear(source, hidden), nn.GELU(), nn.Linear(hidden, width))

    def forward(self, vectors: Tensor) -> Tensor:
        return self.linear(vectors) + self.layers(vectors)


def fetch(languages: Sequence[str], words: Sequence[str], extra: int) -> Vectors:
    wanted = set(words)
    if weak := set(languages) - {*word_lists.FRAMES, "en", word_lists.NO_LANGUAGE}:
        logger.warning(
            'The encoder behind the word vectors was not trained on "%s", so expect to need more '
            "rows than in other languages.",
            ",".join(sorted(weak)),
        )
    listed = word_lists.entries(languages)
    for word in [word for word in listed if word not in wanted][extra:]:
        del listed[word]
    english = bundled.fetch([*listed, *words], 0)
    for word in words:
        if word_lists.LETTERS.search(word) and not re.fullmatch(r"<\w+>", word):
            listed.setdefault(word, {_likeliest_language(word, languages, english): 1.0})
        elif word in english:
            listed.setdefault(word, {"en": 1.0})
    by_language = defaultdict(list)
    for word, weights in listed.items():
        for language in weights:
            by_language[language].append(word)
    found = {
        language: english if language == "en" else _mapped(language, own)
        for language, own in by_language.items()
    }
    return {
        word: found[next(iter(weights))][word]
        if len(weights) == 1
        else np.average([found[each][word] for each in weights], 0, [*weights.values()]).astype("f")
        for word, weights in listed.items()
    }


def _likeliest_language(word: str, languages: Sequence[str], english: Vectors) -> str:
    """For a word that no list has: the first language of its script."""
    if "en" in languages and word in english:
        return "en"
    script, frames = script_of(word), word_lists.FRAMES
    alike = (code for code in languages if script in map(script_of, frames.get(code, "")))
    return next((each for each in alike if each != "en"), word_lists.NO_LANGUAGE)


@torch.inference_mode()
def _mapped(language: str, words: Sequence[str]) -> Vectors:
    """A vector is short if the encoder makes little of the word. Half of that is kept."""
    with torch.device("meta"):
        network = Map()
    network.load_state_dict(load_file(MAP_FILE), assign=True)
    vectors = network.float()(standardized(language, words))
    sizes = vectors.square().mean(1, keepdim=True).sqrt() / ENTRY_SIZE
    found = dict(zip(words, bundled.clipped((vectors / sizes.sqrt()).numpy()), strict=True))
    # The encoder makes a topic of a lone negator, where the network needs the English word itself.
    negators = json.loads(_NEGATORS_FILE.read_text("utf-8")).get(language, {})
    for english, vector in bundled.fetch(list(negators), 0).items():
        found |= dict.fromkeys(found.keys() & map(folded, negators[english].split()), vector)
    return found


def standardized(language: str, words: Sequence[str], frame: str | None = None) -> Tensor:
    """The encoder's vector for each word in a frame, by default the language's own. The typical
    word's is taken away, and the typical norm is 1."""
    frame = frame or word_lists.FRAMES.get(language, "{}")
    typical, name = word_lists.typical_words(language), f"-{zlib.crc32(frame.encode()):x}"
    job = "Word pieces" if language == word_lists.NO_LANGUAGE else f'Word vectors for "{language}"'
    _download()
    found = encoders.cached(ENCODER, [*typical, *words], partial(_framed, frame), name, job)
    usual, own = (torch.from_numpy(np.stack([found[w] for w in each])) for each in (typical, words))
    centre = usual.float().mean(0)
    return (own - centre) / (usual - centre).norm(dim=1).mean()


def _framed(frame: str, words: Sequence[str]) -> list[list[str]]:
    """The encoder tells letter cases apart, so each word is offered as it may have been written."""
    plain = [re.sub("σ$", "ς", word) for word in words]
    spellings = ({word, word.replace("ss", "ß")} for word in plain)
    return [
        [frame.format(each) for word in sorted(own) for each in (word, word.capitalize())]
        for own in spellings
    ]


def _download() -> None:
    missing = [n for n in _ENCODER_FILES if not isinstance(try_to_load_from_cache(ENCODER, n), str)]
    if missing:
        logger.info("Downloading %s (480 MB). Only training needs it, and it is cached.", ENCODER)
    bar: Any = partial(tqdm, disable=None, leave=False)  # The command line hides the Hub's own.
    try:
        for name in missing:
            hf_hub_download(ENCODER, name, tqdm_class=bar)
    except Exception as error:  # The client's network errors have no base class of their own.
        is_offline = isinstance(error, LocalEntryNotFoundError)
        cause = "the Hub cannot be reached." if is_offline else f"it failed: {first_line(error)}"
        raise InputError(
            f"Texts that are not English need one download, of {ENCODER}, and {cause}\n"
            "Connect once, or add --vectors random, which needs no download but far more rows. "
            "If the texts are English, add --language en."
        ) from error
