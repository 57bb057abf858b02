"""The methods that draw random numbers: LIME, and the random scores that any method must beat."""

import zlib
from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..core.decoding import Attribution
from ..core.explaining import ExplainerInput
from ..models.batches import joined

LIME_SAMPLES = 500


def lime(given: ExplainerInput) -> Attribution:
    """The weights of a ridge regression from kept words to the margin (Ribeiro et al. 2016)."""
    return Attribution(
        joined(_lime_of_text(given, i) for i, text in enumerate(given.texts) if text)
    )


def random_scores(given: ExplainerInput) -> Attribution:
    return Attribution(
        joined(
            torch.rand(len(text), generator=_generator(given, index)).numpy()
            for index, text in enumerate(given.texts)
        )
    )


def text_generator(fingerprint: bytes) -> torch.Generator:
    """Randomness that depends on the text alone, not on its batch or on earlier calls."""
    return torch.Generator().manual_seed(zlib.crc32(fingerprint))


def _generator(given: ExplainerInput, index: int) -> torch.Generator:
    return text_generator(given.predictor.reader.fingerprint(given.texts[index]))


def _lime_of_text(given: ExplainerInput, index: int) -> np.ndarray:
    from captum._utils.models.linear_model import SkLearnRidge
    from captum.attr import LimeBase

    text, generator = given.texts[index], _generator(given, index)
    # Each sample deletes its own share of the words, up to half, so all stay near the text.
    rates = torch.rand(LIME_SAMPLES, 1, generator=generator) / 2
    samples = (torch.rand(LIME_SAMPLES, len(text), generator=generator) >= rates).float()

    def draw(*_: Any, **__: Any) -> Iterator[Tensor]:
        yield from samples.split(1)

    def margins(kept: Tensor) -> Tensor:
        versions = [list(compress(text, row)) for row in kept.bool().tolist()]
        return torch.from_numpy(given.margins(index, versions)).float()

    # Captum's input is the mask of kept words, so that closeness is measured in words, not ids.
    explainer = LimeBase(
        forward_func=margins,
        interpretable_model=SkLearnRidge(alpha=1.0),
        similarity_func=lambda _, kept, __, **___: kept.mean(),
        perturb_func=draw,
        perturb_interpretable_space=False,
        from_interp_rep_transform=None,
        to_interp_rep_transform=lambda kept, _, **__: kept,
    )
    whole = torch.ones(1, len(text))
    weights = explainer.attribute(
        whole, n_samples=LIME_SAMPLES, perturbations_per_eval=LIME_SAMPLES
    )
    return weights[0].numpy()
