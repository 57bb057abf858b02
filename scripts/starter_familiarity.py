"""Give a packed sentiment starter a familiarity that stands for reviews of any kind.

    HF_RNN_DATA=path/to/data python scripts/starter_familiarity.py sentiment

Its own run measured that only on SST's validation sentences, beside which any hotel is strange.
"""

import argparse
import json
import random

import torch
from pretraining.files import split_sentences, texts_in
from pretraining.texts import SOURCES
from safetensors.torch import load_file, save_file

from hf_rnn.core.checksums import CONFIG_FILE, WEIGHTS_FILE, seal
from hf_rnn.data.sources import Source
from hf_rnn.files.columns import Columns
from hf_rnn.loading import torch_predictor
from hf_rnn.predictors.locating import STARTERS
from hf_rnn.training import familiarity
from hf_rnn.training.features import Features

_EACH, _HELD_OUT = 2000, 4000


def sample() -> list[str]:
    """Sentences and phrases on films, and sentences on clothes, hotels and daily life."""
    kinds = [
        [e.text for e in Source(name, Columns()).training()] for name in ("sst2", "sst2-phrases")
    ]
    kinds += [
        list(split_sentences(texts_in(SOURCES[name].file)[:10_000]))
        for name in ("clothing", "hotel_reviews", "go_emotions")
    ]
    generator = random.Random(0)
    texts = [text for kind in kinds for text in generator.sample(kind, _EACH)]
    return generator.sample(texts, len(texts))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("name", choices=("sentiment", "sentiment-iram"))
    starter = torch_predictor(folder := STARTERS / parser.parse_args().name)
    texts = [text.forms for text in starter.split(sample()) if text.forms]
    held_out, fitted = texts[:_HELD_OUT], texts[_HELD_OUT:]
    members = torch.eye(2)[starter.logits(fitted).argmax(1)]
    features, table = Features(starter), familiarity.word_signs(starter)
    found = familiarity.gaussians(features.embeddings(fitted), members).half().float()
    logits, words = features.logits(held_out), familiarity.of_words(starter, held_out, table)
    signs = found.signs(features.embeddings(held_out), torch.from_numpy(logits), words)
    familiarity.keep(starter, found, signs)

    weights = load_file(folder / WEIGHTS_FILE) | found.half().state_dict(prefix="familiarity.")
    save_file(weights, folder / WEIGHTS_FILE, metadata={"format": "pt"})
    config = json.loads((folder / CONFIG_FILE).read_text("utf-8"))
    config |= {"has_familiarity": True, "mean_count": 2}
    (folder / CONFIG_FILE).write_text(json.dumps(config, indent=2) + "\n", "utf-8")
    seal(folder)


if __name__ == "__main__":
    main()
