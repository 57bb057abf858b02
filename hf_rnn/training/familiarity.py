"""Fitting what `models/familiarity.py` describes, and drawing pooled embeddings from it again."""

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
from ..models.torch_predictor import TorchPredictor
from .features import Features
from .job import Job, Trained

# What is added to the covariance's diagonal, in mean variances: a constant, and rows' worth.
_SHRINKAGE, _SHRINKAGE_ROWS = 0.12, 40
# The usual standard deviation of each sign, which counts as so many held-out texts.
_SPREADS, _SPREAD_TEXTS = (0.35, 0.13, 3.0, 0.1, 0.5), 5
# Rare words alone are a weak sign, so they must stand out further than the others.
_RARITY_WEIGHT = 0.55
_RANK_OFFSET, _USUAL_RARITY, _UNKNOWN_RARITY, _FOREIGN_RARITY = 100, 6.2, 4.5, 10.0
_FEWEST_TEXTS, _TAIL = 4, 0.5
_REHEARSED, _REHEARSED_EACH = 6000, (4, 100)
_FEWEST_EACH = 3


def fit_familiarity(job: Job, trained: Trained, logits: np.ndarray) -> None:
    """Give the finished model its Gaussians. The folds, with their `logits`, give the quantiles."""
    predictor, start, flags = job.predictor, job.data.start, torch.eye(len(job.data.labels))
    features = Features(predictor) if trained.tuned_share else job.features
    sample, table = job.sample(job.final), word_signs(predictor)
    inherits = start and job.data.inherited_labels and not trained.tuned_share
    drawn = rehearsal(start.predictor) if start and inherits else None

    def completed(embeddings: Tensor, members: Tensor) -> tuple[Tensor, Tensor]:
        """With any rehearsed embeddings, and the name of each label that still has none."""
        if drawn:
            embeddings = torch.cat([embeddings, drawn.embeddings])
            members = torch.cat([members, flags[drawn.labels]])
        if not job.data.task.has_names:
            return embeddings, members
        absent = ~members.any(0) & job.names.any(1)
        return torch.cat([embeddings, job.names[absent]]), torch.cat([members, flags[absent]])

    # A word in just enough texts for a vote would have none without any one of them.
    ids, least, without_own = predictor.reader.ids, job.recipe.training.min_texts, table.clone()
    barely = [word for word, count in job.counts.texts.items() if count == least and word in ids]
    if np.isin([fold.split.scored[0] for fold in trained.folds], job.final).all():
        without_own[[ids[word] for word in barely], 0] = 1
    signs, ends = list[Tensor](), np.cumsum([len(fold.logits) for fold in trained.folds])
    for fold, own in zip(trained.folds, np.split(logits, ends), strict=False):
        found = gaussians(*completed(fold.sample_embeddings, job.members(fold.sample)))
        words = of_words(predictor, job.forms(fold.split.scored), without_own)
        signs.append(
            found.signs(fold.embeddings, torch.from_numpy(own), words)[fold.embeddings.any(1)]
        )
    known = features.embeddings(job.forms(sample)), job.members(sample)
    if len(job.final) < _FEWEST_EACH * len(flags) and (texts := job.unlabelled):
        # So few rows say little, so the unlabelled texts join them under the model's own labels.
        more = features.embeddings(texts)
        given = torch.from_numpy(Features(predictor).logits(texts))
        known = torch.cat([known[0], more]), torch.cat([known[1], flags[given.argmax(1)]])
        words, places = of_words(predictor, texts, table), torch.arange(-len(sample), len(texts))
        signs = []
        for half in (0, 1):
            is_out = (places >= 0) & (places % 2 == half)
            found = gaussians(*completed(known[0][~is_out], known[1][~is_out]))
            signs.append(found.signs(more[half::2], given[half::2], words[half::2]))
    if start and drawn and (job.data.kept_labels or sum(map(len, signs)) < _FEWEST_TEXTS):
        old = start.predictor.model
        keep(predictor, with_more_labels(old.familiarity, *completed(*known)), None)
        predictor.model.config.has_familiarity = old.config.has_familiarity
    else:
        keep(predictor, gaussians(*completed(*known)), torch.cat(signs) if signs else None)


def gaussians(embeddings: Tensor, members: Tensor) -> Familiarity:
    """Without quantiles. `members` flags the labels of each text, `(texts, labels)`."""
    units, width = normalize(embeddings), embeddings.size(1)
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
    logs = embeddings[embeddings.any(1)].norm(dim=1).log()
    found.means = means @ found.whitening
    found.log_norm = torch.stack([logs.mean(), logs.std(correction=0)]).nan_to_num()
    return found


def word_signs(predictor: TorchPredictor) -> Tensor:
    """Rarity is the logarithm of an entry's rank, as a vocabulary starts with its commonest words.

    Another language's common word is a surer sign than an unknown one, which may be a name.
    """
    reader, votes = predictor.reader, getattr(predictor.model, "votes", None)
    rows = torch.arange(len(reader.entries))
    rarities = (rows + _RANK_OFFSET).log() - _USUAL_RARITY
    rarities[[row for row, word in enumerate(reader.entries) if not word[:1].isalpha()]] = 0
    foreign = bundled.foreign_words() if reader.language == "en" else []
    rarities[[reader.ids[word] for word in foreign if word in reader.ids]] = _FOREIGN_RARITY
    has_no_vote = ~torch.isin(rows, rows if votes is None else votes.keys.cpu())
    rarities[reader.ids[UNK]], has_no_vote[reader.ids[UNK]] = _UNKNOWN_RARITY, True
    return torch.stack([has_no_vote, rarities], dim=1)


def of_words(predictor: TorchPredictor, texts: Sequence[Forms], table: Tensor) -> Tensor:
    """The texts' last two signs, from a table of `word_signs`."""
    every, values = (text["input_ids"] for text in predictor.inputs(texts)), table.numpy()
    means = [values[ids].sum(0) / (len(ids) + USUAL_WORDS) for ids in every]
    return torch.from_numpy(np.reshape(means, (-1, 2))).float()


def keep(predictor: TorchPredictor, found: Familiarity, signs: Tensor | None) -> None:
    """Give a model its Gaussians, and the quantiles of held-out texts' `signs`, if any."""
    model = predictor.model
    if can_tell := signs is not None and len(signs) >= _FEWEST_TEXTS:
        assert signs is not None
        _calibrate(found, signs)
    found.word_signs = word_signs(predictor)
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


def with_more_labels(old: Familiarity, embeddings: Tensor, members: Tensor) -> Familiarity:
    """The same measure, with a mean for each label beyond its own."""
    new = members[:, len(old.means) :]
    found = Familiarity(0, 0, 0)
    for name, values in old.named_buffers():
        setattr(found, name, values.cpu().clone())
    means = new.T @ found.points(embeddings) / new.sum(0).clamp(min=1).unsqueeze(1)
    found.means = torch.cat([found.means, means])
    return found


class Rehearsal(NamedTuple):
    embeddings: Tensor
    labels: Tensor


def rehearsal(start: TorchPredictor) -> Rehearsal | None:
    """Pooled embeddings like those of a model's training texts, if it keeps their Gaussians."""
    if start.model.config.mean_count != len(start.labels.names):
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
