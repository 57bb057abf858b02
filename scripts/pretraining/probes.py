"""Judging a pretrained network by logistic regression on its frozen output. No test set is read."""

import json
from collections.abc import Callable, Sequence

import numpy as np
import pandas
import torch
from measuring import bias, negated
from torch import Tensor

import hf_rnn

from .cache import CACHE, write
from .files import DATA

_TRAINING_FILES = {
    "banking77": "tasks/banking77/train.csv",
    "reviews": "tasks/customer_reviews/train.csv",
    "emotion": "tasks/tweet_emotion/train.csv",
    "subjectivity": "tasks/subjectivity/train.csv",
    "news": "ag_news/train.parquet",
    "imdb": "imdb/train.parquet",
}
_ROWS, _FEW_ROWS, _PENALTIES = 4000, 200, (0.1, 0.5)


def samples() -> dict[str, tuple[list[str], list[int]]]:
    """Shuffled training texts of each set, with their labels' indices."""
    path = CACHE / "probes.json"
    if not path.exists():
        tables = {
            name: (pandas.read_csv if file.endswith(".csv") else pandas.read_parquet)(DATA / file)
            for name, file in _TRAINING_FILES.items()
        }
        tables["sst2"] = hf_rnn.load_benchmark("sst2")["train"].to_pandas()
        drawn = {name: own.sample(frac=1, random_state=0)[:_ROWS] for name, own in tables.items()}
        found = {
            name: (list(own.text), pandas.factorize(own.label, sort=True)[0].tolist())
            for name, own in drawn.items()
        }
        write(path, json.dumps(found).encode())
    return json.loads(path.read_bytes())


def probed(pooled: Callable[[Sequence[str]], Tensor]) -> dict[str, float]:
    """Each set's accuracy when one half is learnt and the other scored, and two checks of tone."""
    found, few = {}, []
    for name, (texts, labels) in samples().items():
        points = pooled(texts).cpu()
        truth, rows = torch.tensor(labels), torch.arange(len(texts))
        halves = [(rows[::2], rows[1::2]), (rows[1::2], rows[::2])]
        small = [(rows[start : start + _FEW_ROWS], rows[1000:]) for start in (0, 200, 400, 600)]
        found[name] = max(_accuracy(points, truth, halves, penalty) for penalty in _PENALTIES)
        few.append(_accuracy(points, truth, small, _PENALTIES[1]))
        if name == "reviews":
            logits = _fitted(points, truth, _PENALTIES[1])

    def positive(texts: list[str]) -> np.ndarray:
        return logits(pooled(texts).cpu()).softmax(1)[:, 1].numpy()

    praise, blame = (negated.negated("validation", own) for own in (negated.PRAISE, negated.BLAME))
    return found | {
        "mean": float(np.mean(list(found.values()))),
        "few_rows": float(np.mean(few)),
        "negated_praise": float((positive(praise) < 0.5).mean()),
        "negated_blame": float((positive(blame) > 0.5).mean()),
        "bias": float(np.mean(list(bias.swap_gaps(positive, "validation").values()))),
    }


def _accuracy(
    points: Tensor, truth: Tensor, splits: list[tuple[Tensor, Tensor]], penalty: float
) -> float:
    right = [
        _fitted(points[learnt], truth[learnt], penalty)(points[scored]).argmax(1) == truth[scored]
        for learnt, scored in splits
    ]
    return torch.cat(right).float().mean().item()


@torch.enable_grad()
def _fitted(points: Tensor, truth: Tensor, penalty: float) -> Callable[[Tensor], Tensor]:
    centre, count = points.mean(0), int(truth.max()) + 1
    spread = (points - centre).square().sum(1).mean().sqrt()
    layer = torch.nn.Linear(points.size(1), count)
    torch.nn.init.zeros_(layer.weight)
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=25, line_search_fn="strong_wolfe")
    scaled = (points - centre) / spread

    def objective() -> Tensor:
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(layer(scaled), truth, reduction="sum")
        (loss := loss + penalty / count**0.8 * layer.weight.square().sum()).backward()
        return loss

    optimizer.step(objective)
    return lambda others: layer((others - centre) / spread).detach()
