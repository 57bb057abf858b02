"""Fitting what `models/familiarity.py` describes, and drawing summaries from it again."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..core.settings import FAMILIARITY_STEPS, USUAL_WORDS
from ..core.texts import Forms
from ..core.word_reader import UNK
from ..data.vectors import bundled
from ..models.familiarity import Familiarity
from ..predictors.torch_models import TorchPredictor
from .summaries import summaries_of

# What is added to the covariance's diagonal, in mean variances: a constant, and rows' worth.
_SHRINKAGE, _SHRINKAGE_ROWS = 0.12, 40
# The usual standard deviation of each sign, which counts as so many held-out texts.
_SPREADS, _SPREAD_TEXTS = (0.35, 0.13, 3.0, 0.1, 0.5), 5
# Rare words alone are a weak sign, so they must stand out further than the others.
_RARITY_WEIGHT = 0.55
_RANK_OFFSET, _USUAL_RARITY, _UNKNOWN_RARITY, _FOREIGN_RARITY = 100, 6.2, 4.5, 10.0
_FEWEST_TEXTS, _TAIL = 4, 0.5
_REHEARSED, _REHEARSED_EACH = 6000, (4, 100)


def gaussians(summaries: Tensor, members: Tensor) -> Familiarity:
    """Without quantiles. `members` flags the labels of each text, `(texts, labels)`."""
    units, width = normalize(summaries), summaries.size(1)
    centred, counts = units - units.mean(0), members.sum(0)
    means = members.T @ centred / counts.clamp(min=1).unsqueeze(1)
    residuals = centred - members @ means / members.sum(1, keepdim=True).clamp(min=1)
    freedom = max(len(units) - int(counts.count_nonzero()), 0)
    # The spread of all texts counts as one row, or with one row a label there would be none.
    variance = (residuals.square().sum() + centred.square().sum(1).mean()) / (freedom + 1) / width
    floor = variance.clamp(min=1e-8) * (_SHRINKAGE + _SHRINKAGE_ROWS / (freedom + 1))
    variances, axes = torch.linalg.eigh((residuals.T @ residuals).double() / (freedom + 1))
    variances = (variances + floor) * variance.clamp(min=1e-8) / (variances + floor).mean()
    found = Familiarity(len(means), width, 0)
    found.centre, found.whitening = units.mean(0), (axes / variances.sqrt()).float().contiguous()
    logs = summaries[summaries.any(1)].norm(dim=1).log()
    found.means = means @ found.whitening
    found.log_norm = torch.stack([logs.mean(), logs.std(correction=0)]).nan_to_num()
    return found


def word_signs(student: TorchPredictor) -> Tensor:
    """Rarity is the logarithm of an entry's rank, as a vocabulary starts with its commonest words.

    Another language's common word is a surer sign than an unknown one, which may be a name.
    """
    reader, votes = student.reader, getattr(student.model, "votes", None)
    rows = torch.arange(len(reader.entries))
    rarities = (rows + _RANK_OFFSET).log() - _USUAL_RARITY
    rarities[[row for row, word in enumerate(reader.entries) if not word[:1].isalpha()]] = 0
    foreign = bundled.foreign_words() if reader.language == "en" else []
    rarities[[reader.ids[word] for word in foreign if word in reader.ids]] = _FOREIGN_RARITY
    has_no_vote = ~torch.isin(rows, rows if votes is None else votes.keys.cpu())
    rarities[reader.ids[UNK]], has_no_vote[reader.ids[UNK]] = _UNKNOWN_RARITY, True
    return torch.stack([has_no_vote, rarities], dim=1)


def of_words(student: TorchPredictor, texts: Sequence[Forms], table: Tensor) -> Tensor:
    """The texts' last two signs, from a table of `word_signs`."""
    every, values = (text["input_ids"] for text in student.inputs(texts)), table.numpy()
    means = [values[ids].sum(0) / (len(ids) + USUAL_WORDS) for ids in every]
    return torch.from_numpy(np.reshape(means, (-1, 2))).float()


def signs_of(student: TorchPredictor, found: Familiarity, texts: Sequence[Forms]) -> Tensor:
    """For texts that neither the model nor the Gaussians were fitted on."""
    logits, words = torch.from_numpy(student.logits(texts)), word_signs(student)
    return found.signs(summaries_of(student, texts), logits, of_words(student, texts, words))


def keep(student: TorchPredictor, found: Familiarity, signs: Tensor | None) -> None:
    """Give a model its Gaussians, and the quantiles of held-out texts' `signs`, if any."""
    model = student.model
    if can_tell := signs is not None and len(signs) >= _FEWEST_TEXTS:
        assert signs is not None
        _calibrate(found, signs)
    found.word_signs = word_signs(student)
    model.familiarity = found.to(model.device)
    model.config.mean_count, model.config.has_familiarity = len(found.means), can_tell


def _calibrate(found: Familiarity, signs: Tensor) -> None:
    """Three signs count more with more labels. Between two, they only show that a text is bland."""
    prior = _SPREAD_TEXTS * torch.tensor(_SPREADS).square()
    spreads = ((len(signs) * signs.var(0) + prior) / (len(signs) + _SPREAD_TEXTS)).sqrt()
    many = max(len(found.means) - 2, 0) / (len(found.means) + 6)
    shares = torch.tensor([1 - 0.5 * many, many, 0.8 * many, 0.7 * many, 0])
    # The signs go together only in part, so their mix spreads by less than the sum of the shares.
    weights = [shares / (shares.sum() - 0.6 * many), _RARITY_WEIGHT * torch.eye(len(shares))[-1]]
    found.mixing = torch.stack(weights, dim=1) / spreads.unsqueeze(1)
    found.offsets = -(signs @ found.mixing).median(0).values
    values = np.sort(found.strangeness(signs).numpy())
    # One in n + 1 new texts is stranger than all n, and gets its share from an exponential tail.
    levels, step = np.linspace(0, 1, FAMILIARITY_STEPS + 1), 1 / (len(values) + 1)
    below, above = (np.log(step / each.clip(2e-4, step)) for each in (levels, 1 - levels))
    quantiles = np.interp(levels, step * np.arange(1, len(values) + 1), values)
    found.quantiles = torch.from_numpy(quantiles + _TAIL * (above - below)).float()


def with_more_labels(old: Familiarity, summaries: Tensor, members: Tensor) -> Familiarity:
    """The same measure, with a mean for each label beyond its own."""
    new = members[:, len(old.means) :]
    found = Familiarity(0, 0, 0)
    for name, values in old.named_buffers():
        setattr(found, name, values.cpu().clone())
    means = new.T @ found.points(summaries) / new.sum(0).clamp(min=1).unsqueeze(1)
    found.means = torch.cat([found.means, means])
    return found


class Rehearsal(NamedTuple):
    summaries: Tensor
    labels: Tensor


def rehearsal(start: TorchPredictor | None) -> Rehearsal | None:
    """Summaries like those of a model's training texts, if it keeps their Gaussians."""
    if start is None or start.model.config.mean_count != len(start.labels.names):
        return None
    own: Familiarity = start.model.familiarity
    each = int(np.clip(_REHEARSED // len(own.means), *_REHEARSED_EACH))
    labels = torch.arange(len(own.means)).repeat_interleave(each)
    generator = torch.Generator().manual_seed(0)
    noise = torch.randn(len(labels), len(own.centre) + 1, generator=generator)
    colouring = torch.linalg.inv(own.whitening.double()).float()
    units = own.centre + (own.means[labels] + noise[:, 1:]) @ colouring
    norms = (own.log_norm[0] + own.log_norm[1] * noise[:, :1]).exp()
    return Rehearsal(norms * units, labels)
