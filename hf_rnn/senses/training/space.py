"""The space that a sense model's words, senses and targets share."""

import dataclasses
from collections.abc import Sequence

import torch
from torch import Tensor

from ...core.word_reader import SPECIAL_TOKENS
from ...data import vectors
from ...data.vectors.picking import Vectors
from ...data.vectors.space import VectorSpace, special_rows, stack, word_rows
from ...training.recipes import SenseTraining


def plain_table(words: Sequence[str], found: Vectors, width: int, whitening: float) -> Tensor:
    """The embedding table of a model that has no teacher."""
    space = VectorSpace.fit(stack(found, list(found)), width, whitening) if found else None
    return torch.cat([special_rows(width), word_rows(words, found, space, width)])


def without_frequency(table: Tensor, uses: Tensor) -> Tensor:
    """The table without the direction that frequent words share, with its rows as long as before.

    Every context leans that way, so a sense that lay there would fit them all.
    """
    shared = torch.nn.functional.normalize(uses.float().sqrt() @ table, dim=0)
    rest = torch.nn.functional.normalize(table - torch.outer(table @ shared, shared))
    return rest * table.norm(dim=1, keepdim=True)


class TeacherSpace:
    """A word's static vector beside the teacher's, cut down to the model's width.

    In the embedding table, the teacher's half is its vector for the word alone. In a target it
    is its state for the word in context. So the two differ by what the context adds.
    """

    def __init__(
        self,
        words: Sequence[str],
        found: Vectors,
        width: int,
        settings: SenseTraining,
        some_states: Tensor,
    ) -> None:
        self._share = settings.teacher_share
        self._static, _ = _whitened(words, found, settings.whitening)
        alone, space = _whitened(
            words, vectors.fetch(settings.teacher, words, 0), settings.whitening
        )
        # The teacher's states in context have a different mean from its states for lone words.
        self._in_context = dataclasses.replace(space, mean=some_states.mean(0))
        joined = self._join(self._static, alone)[len(SPECIAL_TOKENS) :]
        self._reduce = VectorSpace.fit(joined, width)
        self.table = torch.cat([special_rows(width), self._reduce(joined)])

    def targets(self, ids: Tensor, states: Tensor) -> Tensor:
        return self._reduce(self._join(self._static[ids], self._in_context(states)))

    def _join(self, static: Tensor, teacher: Tensor) -> Tensor:
        """A cosine between two results is the weighted mean of their halves' cosines."""
        halves = (torch.nn.functional.normalize(half, dim=1) for half in (static, teacher))
        return torch.cat(
            [
                half * share**0.5
                for half, share in zip(halves, (1 - self._share, self._share), strict=True)
            ],
            dim=1,
        )


def _whitened(words: Sequence[str], found: Vectors, whitening: float) -> tuple[Tensor, VectorSpace]:
    """A row per vocabulary entry at the source's own width, zero where it has no vector."""
    covered = [index for index, word in enumerate(words) if word in found]
    raw = stack(found, [words[index] for index in covered])
    space = VectorSpace.fit(raw, raw.size(1), whitening)
    rows = torch.zeros(len(SPECIAL_TOKENS) + len(words), raw.size(1))
    rows[len(SPECIAL_TOKENS) :][covered] = space(raw)
    return rows, space
