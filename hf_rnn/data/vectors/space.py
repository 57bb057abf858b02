"""Moving a source's vectors into the space that the models expect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ...core.word_reader import PAD, SPECIAL_TOKENS, UNK
from .picking import Vectors

# The root mean square of a vector's entries: norm 6 at width 300. Tying pulls the states onto
# the vectors, so those must lie well inside the range of tanh.
ENTRY_SIZE = 6 / 300**0.5


@dataclass(frozen=True)
class VectorSpace:
    """v ↦ (v − mean) · projection, scaled to one norm."""

    mean: Tensor
    projection: Tensor

    @classmethod
    def fit(cls, vectors: Tensor, width: int, whitening: float = 0.0) -> "VectorSpace":
        """Centre `(words, source width)` vectors, and bring them to `width` with the least loss.

        Args:
            whitening: How far to even out the variance of the principal axes, from 0 to 1.
        """
        mean, source_width = vectors.mean(0), vectors.size(1)
        if source_width <= width and not whitening:
            same = source_width == width
            return cls(mean, torch.eye(width) if same else _orthonormal(source_width, width))
        centred = (vectors - mean).double()
        variances, axes = torch.linalg.eigh(centred.T @ centred)
        axes = (axes * (variances / variances[-1]).clamp(min=1e-4) ** (-whitening / 2))[:, -width:]
        # Principal axes pile the variance into a few entries, which would then exceed tanh's
        # range. A rotation spreads it out and changes no angle.
        return cls(mean, axes.float() @ _orthonormal(axes.size(1), width))

    def __call__(self, vectors: Tensor) -> Tensor:
        return _rescale((vectors - self.mean) @ self.projection)


def special_rows(width: int) -> Tensor:
    """Padding and unknown words are zero, like the baseline that explanations start from."""
    is_symbol = torch.tensor([token not in (PAD, UNK) for token in SPECIAL_TOKENS])
    return _random_vectors(len(SPECIAL_TOKENS), width) * is_symbol.unsqueeze(1)


def word_rows(
    words: Sequence[str], found: Vectors, space: VectorSpace | None, width: int
) -> Tensor:
    """Each word's vector in the model's space; a random one where the source has none."""
    rows = _random_vectors(len(words), width)
    covered = [index for index, word in enumerate(words) if word in found]
    if covered and space is not None:
        rows[covered] = space(stack(found, [words[index] for index in covered]))
    return rows


def stack(found: Vectors, words: Sequence[str]) -> Tensor:
    return torch.from_numpy(np.stack([found[word] for word in words]))


def _random_vectors(count: int, width: int) -> Tensor:
    return _rescale(torch.randn(count, width))


def _rescale(vectors: Tensor) -> Tensor:
    return normalize(vectors, dim=-1) * ENTRY_SIZE * vectors.size(-1) ** 0.5


def _orthonormal(rows: int, columns: int) -> Tensor:
    noise = torch.randn(columns, rows, generator=torch.Generator().manual_seed(0))
    return torch.linalg.qr(noise).Q.T.contiguous()
