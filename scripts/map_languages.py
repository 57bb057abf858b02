"""Make the bundled files through which other languages reach the English vectors' space.

    python scripts/map_languages.py

The encoder's outputs are cached, so a run that was stopped carries on.
hf_rnn/data/vectors/multilingual/README.md describes the method.
"""

import json
import logging
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import normalize

from hf_rnn.core.unspaced import UNSPACED
from hf_rnn.data.vectors import bundled, mapped, word_lists

_SHORTEST_PIECE, _NORM_POWER, _BLOCK = {"HANGUL": 2, "ARABIC": 3, "HEBREW": 3}, 2.5, 45_000
_ENGLISH_WORDS, _FRAMES = 25_000, ("it is about {}", "{}")
_STEPS, _BATCH, _RATE, _NOISE, _INPUT_SCALE = 4000, 512, 3e-3, 0.3, 10


def candidates() -> dict[str, float]:
    """The log probability of each piece that can start a word in one of the encoder's scripts."""
    file = Path(hf_hub_download(mapped.ENCODER, "tokenizer.json"))
    letters = "".join(word_lists.LETTERS.findall(" ".join(word_lists.FRAMES.values())))
    scripts, found = {"KATAKANA", *map(word_lists.script_of, letters)}, dict[str, float]()
    for piece, score in json.loads(file.read_text("utf-8"))["model"]["vocab"]:
        word = word_lists.form_of(piece.lstrip("▁"))
        if word_lists.LETTERS.fullmatch(word) and (own := word_lists.script_of(word)) in scripts:
            is_start = piece[0] == "▁" and len(word) >= _SHORTEST_PIECE.get(own, 4)
            if is_start or UNSPACED.fullmatch(word):
                found[word] = np.logaddexp(found.get(word, -np.inf), score)
    return found


def store_pieces() -> None:
    """Those that are common and mean much to the encoder come first. Each block of them is in the
    order of frequency, which the splitting of Thai and Chinese goes by."""
    scores = candidates()
    words = sorted(scores, key=lambda word: -scores[word])
    _write(words)
    norms = mapped.standardized(word_lists.NO_LANGUAGE, words).norm(dim=1).numpy()
    order = np.argsort(-np.array([scores[word] for word in words]) - _NORM_POWER * np.log(norms))
    blocks = np.split(order, range(_BLOCK, len(order), _BLOCK // 9))
    _write([words[row] for block in blocks for row in np.sort(block)])


def _write(pieces: list[str]) -> None:
    word_lists.PIECES_FILE.write_text("".join(f"{piece}\n" for piece in pieces), "utf-8")
    word_lists.pieces.cache_clear()


def fitted_map(inputs: Tensor, targets: Tensor) -> mapped.Map:
    """From `(frames, words, width)` to `(words, width)`, the most common word first.

    The encoder knows other languages less well than English, so each input is scaled at random
    and gets noise that is shaped like the words themselves.
    """
    torch.manual_seed(0)
    network, chances = mapped.Map(), (torch.arange(len(targets)) + 50.0) ** -0.7
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    colouring = torch.linalg.cholesky(torch.cov(normalize(inputs[0]).T) + 1e-6 * torch.eye(384))
    for step, rows in enumerate(chances.multinomial(_STEPS * _BATCH, True).view(_STEPS, -1)):
        clean = inputs[torch.randint(len(inputs), rows.shape), rows]
        scales = 0.9 * (1 + 0.3 * torch.randn(_BATCH, 1)).clamp(min=0.3)
        sizes = _NOISE * torch.rand(_BATCH, 1) * (clean.norm(dim=1, keepdim=True) + 0.5)
        noisy = scales * clean + sizes * torch.randn_like(clean) @ colouring.T
        optimizer.param_groups[0]["lr"] = _RATE * min((step + 1) / 20, 1) * (1 - step / _STEPS)
        optimizer.zero_grad()
        (network(_INPUT_SCALE * noisy) - targets[rows]).square().mean().backward()
        optimizer.step()
    for first in (network.linear, network.layers[0]):
        first.get_parameter("weight").data *= _INPUT_SCALE
    return network


def store_map() -> None:
    words = list(filter(word_lists.LETTERS.fullmatch, bundled.words()))[:_ENGLISH_WORDS]
    inputs = torch.stack([mapped.standardized("en", words, frame) for frame in _FRAMES])
    english = bundled.fetch(words, 0)
    network = fitted_map(inputs, torch.from_numpy(np.stack([english[word] for word in words])))
    save_file(network.half().state_dict(), mapped.MAP_FILE)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rnn").setLevel(logging.INFO)
    store_pieces()
    store_map()
