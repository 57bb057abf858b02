"""Naming senses by the words that are nearest to them."""

from collections.abc import Iterable

import torch
from torch.nn.functional import normalize

from ..core.word_reader import SPECIAL_TOKENS
from ..models.modeling_base import WordPreTrainedModel

_NEIGHBOURS, _SENSES_AT_ONCE = 5, 256


class SenseNames:
    """Each name is a search of the whole vocabulary, so it is kept until the weights change."""

    def __init__(self) -> None:
        self._checksum: list[float] = []
        self._rows: dict[int, list[int]] = {}

    @torch.no_grad()
    def nearest(self, model: WordPreTrainedModel, senses: Iterable[int]) -> dict[int, list[int]]:
        """The ids of the nearest words, for at least these senses."""
        table, inventory = model.embeddings.weight[len(SPECIAL_TOKENS) :], model.inventory.weight
        checksum = [table.sum().item(), inventory.sum().item()]
        rows = self._rows if checksum == self._checksum else {}
        if missing := sorted(set(senses) - rows.keys()):
            words, found = normalize(table, dim=1), []
            for part in inventory[missing].split(_SENSES_AT_ONCE):
                best = (part @ words.T).topk(min(_NEIGHBOURS, len(words))).indices
                found += (best + len(SPECIAL_TOKENS)).tolist()
            rows = rows | dict(zip(missing, found, strict=True))
        self._checksum, self._rows = checksum, rows
        return rows
