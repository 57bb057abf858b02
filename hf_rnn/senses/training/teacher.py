"""A transformer's states for words in context, computed once and memory-mapped."""

import logging
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from datasets import Dataset, Features, List, Value
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from ...core.batching import batches_by_length
from ...core.word_reader import SEP
from ...data.vectors.encoders import cache_key, load_pretrained
from ...training.loop.devices import processes
from ..corpus import cached_rows, frequent_count

logger = logging.getLogger(__name__)


def with_teacher_states(rows: Dataset, teacher: str, counts: Counter[str], bf16: bool) -> Dataset:
    """The rows with two more columns: the `positions` to learn from, and the `states` there."""
    threshold = frequent_count(counts)
    tokenizer = load_pretrained(AutoTokenizer, teacher, add_prefix_space=True)

    def annotated() -> Iterator[dict[str, Any]]:
        logger.info("Running %s over %d rows; its states are cached.", teacher, len(rows))
        model = load_pretrained(AutoModel, teacher)
        model.to(
            processes().device,
            torch.bfloat16 if bf16 else torch.float32,
        )
        for part in rows.iter(512):
            texts = [row.split(" ") for row in part["words"]]
            for words, states in zip(texts, word_states(model, tokenizer, texts), strict=True):
                row = " ".join(words)
                probabilities = np.array(
                    [word != SEP and (threshold / max(counts[word], 1)) ** 0.5 for word in words]
                )
                draws = np.random.default_rng(zlib.crc32(row.encode())).random(len(words))
                kept = np.flatnonzero((draws < probabilities) & states.any(1))
                yield {
                    "words": row,
                    "length": len(words),
                    "positions": kept,
                    "states": states[kept].tobytes(),
                }

    features = Features(
        rows.features | {"positions": List(Value("int32")), "states": Value("large_binary")}
    )
    return cached_rows(
        annotated, features, [rows._fingerprint, cache_key(teacher), counts.total(), bf16]
    )


@torch.inference_mode()
def word_states(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, texts: list[list[str]]
) -> list[np.ndarray]:
    """The mean state of each word's pieces, in half precision; zero past the teacher's limit."""
    punctuated = [["." if word == SEP else word for word in words] for words in texts]
    encoded = tokenizer(punctuated, is_split_into_words=True, truncation=True)
    results: list[Any] = [None] * len(texts)
    for batch in batches_by_length([len(ids) for ids in encoded["input_ids"]], 256, 1024):
        inputs = tokenizer.pad(
            {"input_ids": [encoded["input_ids"][i] for i in batch]},
            padding_side="right",
            return_tensors="pt",
        )
        for index, states in zip(
            batch, model(**inputs.to(model.device)).last_hidden_state.float().cpu(), strict=True
        ):
            owners = torch.tensor(
                [-1 if word is None else word for word in encoded.word_ids(index)]
            )
            shares = (owners == torch.arange(len(texts[index])).unsqueeze(1)).float()
            means = shares / shares.sum(1, keepdim=True).clamp(min=1) @ states[: len(owners)]
            results[index] = means.half().numpy()
    return results


def states_of(positions: list[list[int]], states: list[bytes]) -> torch.Tensor:
    """Some rows' teacher states as one `(positions, width)` tensor."""
    flat = np.frombuffer(b"".join(states), np.float16).astype(np.float32)
    return torch.from_numpy(flat).view(sum(map(len, positions)), -1 if len(flat) else 0)
