"""Pretrain the default network on the bundled word vectors.

    HF_RNN_DATA=path/to/data python scripts/pretrain_network.py
    python scripts/pretrain_network.py --steps 6000 --set hidden_size=32 --out runs/narrow

It takes about five minutes on an H100. The teachers would need days on a few CPU cores. The corpus
and their outputs are kept in runs/vectors. hf_rnn/data/vectors/english/README.md has the method.
"""

import argparse
import json
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from pretraining import probes
from pretraining.lessons import AXES, Lessons, ids_of, lessons
from pretraining.teachers import DEVICE
from safetensors.torch import save_file
from torch import Tensor, nn

import hf_rnn
from hf_rnn.data.vectors import bundled

SHAPE = {
    "hidden_size": 48,
    "word_layer_size": 512,
    "attention_size": 32,
    "context_size": 128,
    "feed_forward_size": 512,
}
TRAINING = {
    "rate": 3e-3,
    "decay": 0.02,
    "dropout": 0.1,
    "noise": 0.05,
    "batch_words": 12_000,
    # The weight of each teacher's meaning, and of tone.
    "mpnet": 1.0,
    "minilm": 0.5,
    "e5": 1.0,
    "tone": 1.0,
}
_WARMUP_STEPS, _BATCH_TEXTS = 200, 2048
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

    def pooled(self, ids: Tensor) -> Tensor:
        """For texts of one length, which need no mask."""
        lookup, vectors = self.encoder.lookup, self.table[ids]
        assert lookup is not None
        if self.training:
            vectors = vectors + self.settings["noise"] * torch.randn_like(vectors)
        inputs = nn.functional.dropout(
            lookup.widened(vectors), self.settings["dropout"], self.training
        )
        states = self.encoder.layers[0].rnn(inputs.transpose(0, 1))[0].transpose(0, 1)
        energies, features = lookup(lookup.from_word(inputs), states)
        return (energies.sigmoid().unsqueeze(-1) * features).sum(1) / (ids.size(1) + 4) ** 0.5

    def forward(self, ids: Tensor) -> Tensor:
        return self.head(self.pooled(ids) * min(_USUAL_WORDS / ids.size(1), 1) ** _GROWTH)

    @torch.no_grad()
    def of_texts(self, texts: Sequence[str]) -> Tensor:
        ids = list(map(ids_of, texts))
        lengths = np.array(list(map(len, ids)))
        found = torch.zeros(len(ids), self.head.in_features, device=DEVICE)
        for length in np.unique(lengths[lengths > 0]):
            rows = np.flatnonzero(lengths == length)
            found[rows] = self.pooled(torch.tensor(np.stack([ids[row] for row in rows])).long())
        return found


def batches(data: Lessons, words: int) -> Iterator[tuple[Tensor, Tensor]]:
    """The rows and the word ids of texts of one length, without end."""
    starts, lengths = data.lengths.cumsum(0) - data.lengths, data.lengths.cpu().numpy()
    alike = {n: np.flatnonzero(lengths == n) for n in np.unique(lengths[lengths > 0]).tolist()}
    for generator in map(np.random.default_rng, count()):
        parts = [
            (length, part)
            for length, rows in alike.items()
            for part in torch.tensor(generator.permutation(rows), device=DEVICE).tensor_split(
                1 + len(rows) // min(words // length, _BATCH_TEXTS)
            )
        ]
        for index in generator.permutation(len(parts)):
            length, rows = parts[index]
            yield rows, data.ids[starts[rows, None] + torch.arange(length, device=DEVICE)].long()


def train(student: Student, data: Lessons, steps: int) -> None:
    settings = student.settings
    weights = torch.tensor([settings[name] for name in ("mpnet", "minilm", "e5", "tone")])
    sizes = torch.tensor([AXES] * 3 + [data.targets.size(1) - 3 * AXES])
    weights, words = weights.repeat_interleave(sizes).to(DEVICE), int(settings["batch_words"])
    trained = [values for values in student.parameters() if values.requires_grad]
    adam = torch.optim.AdamW(trained, betas=(0.9, 0.98), weight_decay=settings["decay"], fused=True)
    student.train()
    for step, (rows, ids) in enumerate(islice(batches(data, words), steps)):
        share = min((step + 1) / _WARMUP_STEPS, 1 - step / steps)
        adam.param_groups[0]["lr"] = settings["rate"] * share
        # Each batch counts by its words, or the few long texts of a rare length would shout.
        errors = (student(ids) - data.targets[rows]).square() @ weights
        (errors.mean() * ids.numel() / words).backward()
        adam.step()
        adam.zero_grad()
    student.eval()


@torch.no_grad()
def metric(student: Student, data: Lessons) -> Tensor:
    """The map under which pooled embeddings are best compared, `(width, width)`.

    It takes out the direction of the mean, which grows with a text's length and not its meaning.
    Then it partly whitens: in full, it would drown tone, which has few directions.
    """
    some = (ids for _, ids in islice(batches(data, 2000), 1000) if 3 <= ids.size(1) <= 30)
    pooled = torch.cat(list(map(student.pooled, some))).double()
    direction = nn.functional.normalize(pooled.mean(0), dim=0)
    projection = torch.eye(len(direction)).to(pooled) - direction.outer(direction)
    variances, axes = torch.linalg.eigh((pooled @ projection).T.cov())
    return projection @ axes * (variances / variances[-1]).clamp(min=_SMALLEST) ** (-_WHITENING / 2)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--steps", type=int, default=40_000)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--out", type=Path, default=bundled.FOLDER / "lookup.safetensors")
    options = parser.parse_args()
    changes = {key: json.loads(value) for key, value in (each.split("=") for each in options.set)}
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    data = lessons()
    student = Student(data.table, SHAPE | TRAINING | changes, data.targets.size(1)).to(DEVICE)
    train(student, data, options.steps)
    weights = student.encoder.state_dict() | {"metric": metric(student, data)}
    del weights["embeddings.weight"]
    weights["group_vectors"] = data.table[data.group_ids]
    saved = {name: values.half().contiguous() for name, values in weights.items()}
    save_file(saved | {"group_ids": data.group_ids}, options.out)
    figures = {name: round(value, 4) for name, value in probes.probed(student.of_texts).items()}
    print(json.dumps({"steps": options.steps} | changes | figures))


if __name__ == "__main__":
    main()
