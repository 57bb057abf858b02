"""Methods that delete words and watch the margin, and the random scores they must beat."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from .case import WORDS_PER_PASS, Attribution, Case, text_generator

LIME_SAMPLES = 500


def leave_one_out(case: Case) -> Attribution:
    """How far the margin falls when one word is deleted. The cost grows with length squared."""
    scores = torch.zeros(case.mask.shape, device=case.mask.device)
    for row, text in case.texts():
        positions = torch.arange(len(text["input_ids"]), device=scores.device)
        whole = _margins(case, row, text, text["attention_mask"].unsqueeze(0))
        for deleted in positions.split(_rows_per_pass(text)):
            scores[row, deleted] = whole - _margins(
                case, row, text, positions != deleted.unsqueeze(1)
            )
    return Attribution(scores)


def lime(case: Case) -> Attribution:
    """The weights of a ridge regression from kept words to the margin (Ribeiro et al. 2016)."""
    scores = torch.zeros(case.mask.shape, device=case.mask.device)
    for row, text in case.texts():
        scores[row, : len(text["input_ids"])] = _lime_of_text(case, row, text)
    return Attribution(scores)


def random_scores(case: Case) -> Attribution:
    scores = torch.zeros(case.mask.shape)
    for row, text in case.texts():
        length = len(text["input_ids"])
        scores[row, :length] = torch.rand(length, generator=text_generator(text))
    return Attribution(scores)


def _lime_of_text(case: Case, row: int, text: dict[str, Tensor]) -> Tensor:
    from captum._utils.models.linear_model import SkLearnRidge
    from captum.attr import LimeBase

    length = len(text["input_ids"])
    generator = text_generator(text)
    # Each sample deletes its own share of the words, up to half, so all stay near the text.
    rates = torch.rand(LIME_SAMPLES, 1, generator=generator) / 2
    samples = (torch.rand(LIME_SAMPLES, length, generator=generator) >= rates).float()

    def draw(*_: Any, **__: Any) -> Iterator[Tensor]:
        yield from samples.split(1)

    # Captum's input is the mask of kept words, so that closeness is measured in words, not ids.
    explainer = LimeBase(
        forward_func=lambda kept: _margins(case, row, text, kept.bool().to(case.mask.device)).cpu(),
        interpretable_model=SkLearnRidge(alpha=1.0),
        similarity_func=lambda _, kept, __, **___: kept.mean(),
        perturb_func=draw,
        perturb_interpretable_space=False,
        from_interp_rep_transform=None,
        to_interp_rep_transform=lambda kept, _, **__: kept,
    )
    whole = torch.ones(1, length)
    return explainer.attribute(
        whole, n_samples=LIME_SAMPLES, perturbations_per_eval=_rows_per_pass(text)
    )[0]


def _rows_per_pass(text: dict[str, Tensor]) -> int:
    return max(WORDS_PER_PASS // len(text["input_ids"]), 1)


def _margins(case: Case, row: int, text: dict[str, Tensor], kept: Tensor) -> Tensor:
    """The margin of each version of a text. To the models, a masked word is a deleted word."""
    copies = {key: value.expand(len(kept), *value.shape) for key, value in text.items()}
    return case.margin(case.targets[row].expand(len(kept)), **copies | {"attention_mask": kept})
