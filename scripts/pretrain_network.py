"""Pretrain the default network on the bundled word vectors.

    HF_RNN_DATA=path/to/data python scripts/pretrain_network.py
    python scripts/pretrain_network.py --steps 300 --set hidden_size=32 --out runs/narrow

The teachers need about an hour and a half on one core, and the training half an hour. Both go on
from where they were stopped, as their work is kept in runs/vectors.
hf_rnn/data/vectors/english/README.md has the method.
"""

import argparse
import json
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import cast

import numpy as np
import torch
from pretraining import probes
from pretraining.cache import CACHE
from pretraining.descent import batches, descend
from pretraining.lessons import AXES, Lessons, ids_of, lessons
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

import hf_rnn
from hf_rnn.data.vectors import bundled
from hf_rnn.models.distinct_words import DistinctWords
from hf_rnn.models.recurrent import BidirectionalLayer

SHAPE = {
    "hidden_size": 48,
    "word_layer_size": 512,
    "attention_size": 32,
    "context_size": 128,
    "feed_forward_size": 512,
}
TRAINING = {
    "rate": 4e-3,
    "decay": 0.05,
    "noise": 0.05,
    "batch_words": 16_000,
    # The weight of each teacher's meaning, and of tone.
    "minilm": 1.0,
    "e5": 0.7,
    "tone": 1.0,
}
# Some batches run texts together, so that the LSTM learns to read long ones sentence by sentence.
_JOINED = (1, 1, 1, 4)
# A sum over words grows with their number, where a teacher's vector does not.
_USUAL_WORDS, _GROWTH = 20, 0.3
_WHITENING, _SMALLEST = 0.35, 1e-3


class Student(nn.Module):
    def __init__(self, table: Tensor, settings: dict[str, float], targets: int) -> None:
        super().__init__()
        shape = {name: settings[name] for name in SHAPE}
        config = hf_rnn.RegularizedRNNConfig(
            vocab_size=1, embedding_size=table.size(1), variant="lookup", pooling="gates", **shape
        )
        self.table, self.settings = table, settings
        self.encoder = hf_rnn.RegularizedRNNModel(config)
        self.head = nn.Linear(config.feed_forward_size, targets)
        self.head.weight.data *= 0.3

    def pooled(self, ids: Tensor, joined: int = 1) -> Tensor:
        """For texts of one length. The LSTM reads `joined` of them at a time as one long text."""
        lookup, layer = self.encoder.lookup, cast(BidirectionalLayer, self.encoder.layers[0])
        assert lookup is not None
        words = DistinctWords.of(ids)
        vectors = self.table[ids.flatten()[words.first]]
        if self.training:
            vectors = vectors + self.settings["noise"] * torch.randn_like(vectors)
        inputs = lookup.widened(vectors)
        rows = words.rows.view(len(ids) // joined, -1)
        mask = torch.ones_like(rows, dtype=torch.bool)
        states = layer.stepped(layer.project(inputs), rows, mask, False)[0].view(*ids.shape, -1)
        # The features that see no context are worked out once for each distinct word.
        terms, seen = lookup.from_word(inputs).float(), lookup.from_context.out_features
        summed = words.spread(terms[:, :seen]) + lookup.from_context(states)
        for_attention, for_features = summed.tensor_split([lookup.sizes[0]], dim=-1)
        gates = lookup.energy(for_attention.tanh()).float().sigmoid()
        alone = functional.embedding_bag(
            words.rows, terms[:, seen:].relu(), mode="sum", per_sample_weights=gates[..., 0]
        )
        pooled = torch.cat([(gates * for_features.relu()).sum(1), alone], dim=1)
        return pooled / (ids.size(1) + 4) ** 0.5

    def forward(self, ids: Tensor, joined: int) -> Tensor:
        return self.head(self.pooled(ids, joined) * min(_USUAL_WORDS / ids.size(1), 1) ** _GROWTH)

    @torch.no_grad()
    def of_texts(self, texts: Sequence[str]) -> Tensor:
        ids = list(map(ids_of, texts))
        lengths = np.array(list(map(len, ids)))
        found = torch.zeros(len(ids), self.head.in_features)
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            found[rows] = self.pooled(torch.tensor(np.stack([ids[row] for row in rows])).long())
        return found


def train(student: Student, data: Lessons, steps: int, saved: Path) -> None:
    """`saved` holds the state of an unfinished run."""
    settings, words = student.settings, int(student.settings["batch_words"])
    weights = torch.tensor([settings[name] for name in ("minilm", "e5", "tone")])
    weights = weights.repeat_interleave(torch.tensor([AXES, AXES, data.targets.size(1) - 2 * AXES]))

    def loss_of(step: int, rows: Tensor, ids: Tensor) -> Tensor:
        joined = min(_JOINED[step % len(_JOINED)], len(rows)) if ids.size(1) > 3 else 1
        count = len(rows) - len(rows) % joined
        with torch.autocast("cpu", torch.bfloat16):
            found = student(ids[:count], joined)
        errors = (found.float() - data.targets[rows[:count]]).square() @ weights
        # Each batch counts by its words, or the few long texts of a rare length would shout.
        return errors.mean() * ids.numel() / words

    descend(student, loss_of, batches(data.ids, data.lengths, words), settings, steps, saved)


@torch.no_grad()
def metric(student: Student, data: Lessons) -> Tensor:
    """The map under which pooled embeddings are best compared, `(width, width)`.

    It takes out the direction of the mean, which grows with a text's length and not its meaning.
    Then it partly whitens: in full, it would drown tone, which has few directions.
    """
    some = (
        ids
        for _, ids in islice(batches(data.ids, data.lengths, 2000), 1000)
        if 3 <= ids.size(1) <= 30
    )
    pooled = torch.cat(list(map(student.pooled, some))).double()
    direction = nn.functional.normalize(pooled.mean(0), dim=0)
    projection = torch.eye(len(direction)).to(pooled) - direction.outer(direction)
    variances, axes = torch.linalg.eigh((pooled @ projection).T.cov())
    return projection @ axes * (variances / variances[-1]).clamp(min=_SMALLEST) ** (-_WHITENING / 2)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--steps", type=int, default=4_500)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--out", type=Path, default=bundled.FOLDER / bundled.LOOKUP_FILE)
    options = parser.parse_args()
    changes = {key: json.loads(value) for key, value in (each.split("=") for each in options.set)}
    torch.manual_seed(0)
    data = lessons()
    student = Student(data.table, SHAPE | TRAINING | changes, data.targets.size(1))
    train(student, data, options.steps, CACHE / f"network-{options.steps}{''.join(options.set)}.pt")
    weights = student.encoder.state_dict() | {"metric": metric(student, data)}
    del weights["embeddings.weight"]
    weights["group_vectors"] = data.table[data.group_ids]
    saved = {name: values.half().contiguous() for name, values in weights.items()}
    save_file(saved | {"group_ids": data.group_ids}, options.out)
    figures = {name: round(value, 4) for name, value in probes.probed(student.of_texts).items()}
    print(json.dumps({"steps": options.steps} | changes | figures))


if __name__ == "__main__":
    main()
