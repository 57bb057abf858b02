"""Pretrain all of IRAM, its steps too, to imitate the default network's pooled embedding.

    HF_RNN_DATA=path/to/data python scripts/pretrain_iram.py

It takes about 20 minutes on one core, and goes on from where it was stopped.
hf_rnn/data/vectors/english/README.md has the method.
"""

import argparse
import io
import random
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pretraining.cache import CACHE, write
from pretraining.descent import batches, descend
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import normalize

from hf_rnn.core.word_reader import READING_VERSION, SPECIAL_TOKENS, WordReader
from hf_rnn.data.vectors import bundled
from hf_rnn.data.vocabulary import WordCounts
from hf_rnn.models.torch_predictor import TorchPredictor
from hf_rnn.training.loop.trainer import uses_bf16
from hf_rnn.training.recipes import load_recipe
from hf_rnn.training.starts.new import assemble, new_classifier

TRAINING = {"rate": 3e-3, "decay": 0.05}
_TEXTS, _MOST_WORDS, _FAMILIES = 900_000, 128, 5_000


def default_network() -> TorchPredictor:
    recipe = load_recipe("default", {}, ["regularized-rnn"], source=bundled.NAME)
    reader = WordReader(SPECIAL_TOKENS, language="en", rules=None, reading_version=READING_VERSION)
    return new_classifier(recipe, WordCounts(Counter(), Counter()), "ab", bundled.NAME, reader)


def lessons(reader: WordReader) -> tuple[Tensor, Tensor]:
    """The word ids of one text after another, and the texts' lengths."""
    path = CACHE / "iram-texts.npz"
    if not path.exists():
        from pretraining.corpus import corpus  # Only this needs the teachers' libraries.

        found = corpus()
        naming = chain(*found.swapped[:_FAMILIES], *found.framed[:_FAMILIES])
        texts = [*bundled.words(), *found.pairs, *naming]
        texts += random.Random(0).sample(found.texts, _TEXTS - len(texts))
        forms = [reader.forms_within_limits(text)[0][:_MOST_WORDS] for text in texts]
        ids = reader.form_inputs(list(chain.from_iterable(forms)))["vote_ids"].astype(np.uint16)
        np.savez_compressed(saved := io.BytesIO(), ids, np.array(list(map(len, forms)), np.uint8))
        write(path, saved.getvalue())
    words, lengths = (torch.from_numpy(each.astype(int)) for each in np.load(path).values())
    return words, lengths


def student_for(teacher: TorchPredictor, steps: int) -> Any:
    """An IRAM on the teacher's word vectors, whose output is as wide as its pooled embedding."""
    changes = {"steps": steps, "freeze_embeddings": True, "embedding_dropout": 0.05, "dropout": 0.0}
    table, width = teacher.model.get_input_embeddings().weight, teacher.model.classifier.in_features
    recipe = load_recipe("iram", changes, ["iram"])
    student: Any = assemble(recipe, list(map(str, range(width))), table.detach(), None)
    student.classifier = nn.Linear(student.classifier.in_features, width, bias=False)
    student.model.ngrams.table.weight.data *= 0.1
    return student


def pretrained(
    teacher: TorchPredictor,
    texts: tuple[Tensor, Tensor],
    steps: int,
    seed: int,
    updates: int,
    batch_words: int,
    saved: Path,
) -> Any:
    """`steps` are those of attention. `saved` holds the state of an unfinished run."""
    torch.manual_seed(seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    student = student_for(teacher, steps).to(device)
    metric = torch.from_numpy(bundled.network("lookup")["metric"]).float().to(device)
    speller = WordReader(SPECIAL_TOKENS, language="en", rules=None, spell=True)
    spellings = torch.from_numpy(speller.form_inputs(teacher.reader.entries)["char_ids"]).to(device)
    teacher.model.to(device).eval()

    def loss_of(step: int, rows: Tensor, ids: Tensor) -> Tensor:
        ids = ids.to(device)
        given = {"input_ids": ids, "stand_in_ids": torch.zeros_like(ids).unsqueeze(-1)}
        with torch.autocast(device, torch.bfloat16, uses_bf16("auto")):
            with torch.no_grad():
                wanted = teacher.model(**given, vote_ids=ids, output_summary=True).summary @ metric
            found = student(**given, char_ids=spellings[ids]).logits
        errors = (found.float() - normalize(wanted.float())).square().sum(1)
        return errors.mean() * ids.numel() / batch_words

    descend(student, loss_of, batches(*texts, batch_words, seed), TRAINING, updates, saved)
    return student


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--updates", type=int, default=3_000)
    parser.add_argument("--batch-words", type=int, default=8_000)
    parser.add_argument("--out", type=Path, default=bundled.FOLDER / bundled.IRAM_FILE)
    options, teacher, default = parser.parse_args(), default_network(), bundled.network("lookup")
    sizes, saved = (options.updates, options.batch_words), CACHE / f"iram-{options.updates}.pt"
    student = pretrained(teacher, lessons(teacher.reader), 3, 0, *sizes, saved)
    weights = student.model.state_dict() | student.maxout.state_dict(prefix="maxout.")
    del weights["embeddings.weight"]
    # Under this map, two texts are as far apart as in the imitated embedding.
    weights["metric"] = torch.linalg.qr(student.classifier.weight.detach()).R.T
    halved = {name: values.cpu().half().contiguous() for name, values in weights.items()}
    groups = {name: torch.from_numpy(default[name]) for name in ("group_ids", "group_vectors")}
    save_file(halved | groups, options.out)


if __name__ == "__main__":
    main()
