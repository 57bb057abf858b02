"""Train a bundled starter, and put it in the package in half precision.

    python -m spacy download en_core_web_lg
    python scripts/train_starters.py sentiment

The full-precision model stays in `runs/NAME`. If it is there already it is only packed again, and
an unfinished run is resumed. `senses` reads the text files in `$HF_RNN_DATA/wiki`.
"""

import argparse
import json
import logging
import os
import random
import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from safetensors.torch import load_file, save_file

import hf_rnn

TEACHER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
# Light tying leaves the states room for negation and contrast, which the teacher shows them.
STUDENT = {
    "tying_weight": 1,
    "embedding_dropout": 0.3,
    "epochs": 6,
    "batch_size": 128,
    "learning_rate": 4e-3,
    "class_weights": "none",
    "prior_adjustment": 0,
}


def review_sentences(count: int) -> list[str]:
    """A seeded sample of IMDb's training sentences with 6 to 30 words, about the range of SST's."""
    reviews = hf_rnn.load_benchmark("imdb")["train"]["text"]
    pieces = (piece.split() for text in reviews for piece in re.split(r"<br />|(?<=[.!?]) ", text))
    sentences = sorted({" ".join(words) for words in pieces if 6 <= len(words) <= 30})
    random.Random(0).shuffle(sentences)
    return sentences[:count]


STARTERS: dict[str, Callable[..., object]] = {
    "sentiment": lambda **options: hf_rnn.train(
        "sst2-phrases", teacher=TEACHER, unlabelled=review_sentences(30_000), set=STUDENT, **options
    ),
    # A smaller vocabulary makes room for IRAM's other weights.
    "sentiment-iram": partial(
        hf_rnn.train, "sst2-phrases", recipe="iram", set={"vocab_size": 18_000}
    ),
    "senses": partial(hf_rnn.train_senses, Path(os.environ.get("HF_RNN_DATA", "."), "wiki")),
}
MAX_BYTES = 20_000_000


def pack(run: Path, starter: Path) -> None:
    """Copy a checkpoint without its code. The config still says float32, and so it loads."""
    shutil.rmtree(starter, ignore_errors=True)
    shutil.copytree(
        run, starter, ignore=shutil.ignore_patterns("*.py", "*.safetensors", "*.md", "*.png")
    )
    weights = load_file(run / "model.safetensors")
    halved = {
        name: value.half() if value.is_floating_point() else value
        for name, value in weights.items()
    }
    save_file(halved, starter / "model.safetensors", metadata={"format": "pt"})
    for path in (starter / "config.json", starter / "tokenizer_config.json"):
        settings = json.loads(path.read_text("utf-8"))
        del settings["auto_map"]
        settings.pop("custom_pipelines", None)
        path.write_text(json.dumps(settings, indent=2) + "\n", "utf-8")
    size = sum(file.stat().st_size for file in starter.iterdir())
    if size > MAX_BYTES:
        raise SystemExit(f"{starter} takes {size:,} bytes, over the limit of {MAX_BYTES:,}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("name", choices=STARTERS)
    name = parser.parse_args().name
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rnn").setLevel(logging.INFO)
    run = Path("runs", name)
    if not (run / "config.json").exists():
        STARTERS[name](out=run, vectors="en_core_web_lg", resume=True)
    pack(run, Path(hf_rnn.__file__).parent / "starters" / name)


if __name__ == "__main__":
    main()
