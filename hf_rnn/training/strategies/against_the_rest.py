"""A start for labels that must each stand out from all other texts: those beside a catch-all such
as "other", and those of a multi-label model.

"Other" has no direction of its own. Each label gets one, from its name and its rows, and a
threshold on the likeness to it. Unlabelled texts above the threshold draw the direction towards
themselves, in a few rounds. The constants were chosen on news topics, intents and newsgroups.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import normalize

from .linear import Head

_NAME_ROWS, _SCALE = 2.5, 20.0
_FEWEST_UNLABELLED, _ROUNDS, _NEAREST, _PEAK = 200, 8, 20, 10
# The unlabelled texts weigh so many times as much as a name alone.
_PULL = 2.0


def against_the_rest(
    points: Tensor, members: Tensor, names: Tensor, unlabelled: Tensor, compete: bool
) -> Head:
    """Logits that are above zero where a label applies.

    Args:
        points: The labelled texts in the output layer's frame, `(texts, width)`; and so are
            `unlabelled`.
        members: How much each text counts for each label, `(texts, labels)`.
        names: `(labels, width)`; zero for a name that says nothing.
        compete: Whether a text has at most one of the labels.
    """
    names, counts = normalize(names), members.sum(0).unsqueeze(1)
    # The more labels there are, the narrower each is, and the more chances a text has to pass for
    # one. A narrow label also drifts sooner to a neighbouring subject, so it gets fewer rounds.
    floor = min(0.09 + 0.04 * max(len(names) - 2, 0), 0.4)
    rounds, reach = min(_ROUNDS, max(3 * _ROUNDS // len(names), 1)), 1.0
    if not compete:  # A text of several labels is less like each of them.
        floor, rounds, reach = 0.09 + 0.08 * math.log(len(names)), _ROUNDS, 0.7
    if len(unlabelled) < _FEWEST_UNLABELLED:
        directions = normalize(members.T @ normalize(points) + _NAME_ROWS * names)
        thresholds = max(floor, 0.15) + 0.1 * (counts[:, 0] > 0)
        size = torch.cat([points, unlabelled]).norm(dim=1).mean() if len(points) else 1.0
        return Head(_SCALE * directions / size, -_SCALE * reach * thresholds)

    # Half whitened, the few subjects that fill the pile do not decide every likeness.
    centre = normalize(unlabelled).mean(0)
    texts = normalize(normalize(unlabelled) - centre)
    variances, axes = torch.linalg.eigh(texts.T @ texts / len(texts))
    whitening = axes * (variances + variances.mean()).clamp(min=1e-9) ** -0.25
    texts, rows = normalize(texts @ whitening), normalize((normalize(points) - centre) @ whitening)
    seeds = normalize(members.T @ rows + _NAME_ROWS * normalize(names @ whitening))

    def leading(values: Tensor) -> Tensor:
        return values >= (values.amax(1, keepdim=True) if compete else -torch.inf)

    # A narrow label has some texts that are very like its name, and its other texts are near those.
    # A broad label has none, so its threshold is a smaller share of the highest likeness.
    likeness = texts @ seeds.T
    shares = (1.4 * likeness.topk(_PEAK, 0).values.mean(0).clamp(min=0) ** 1.5).clamp(max=0.65)
    chosen = (likeness >= likeness.topk(_NEAREST, 0).values[-1]) & leading(likeness)
    pull = _PULL * _NAME_ROWS / (_NAME_ROWS + counts) * seeds.any(1, keepdim=True)
    for number in range(rounds):
        directions = normalize(
            seeds + pull * normalize(chosen.T.float() @ texts) / (1 if number else 2)
        )
        likeness = texts @ directions.T
        thresholds = (shares * likeness.topk(_PEAK, 0).values.mean(0)).clamp(min=floor)
        chosen = (likeness > thresholds) & leading(likeness - thresholds)

    # The output layer cannot divide by each text's own norm, so it takes the usual one.
    size = unlabelled.norm(dim=1).mean()
    spread = ((normalize(unlabelled) - centre) @ whitening).norm(dim=1).mean()
    weight = directions @ whitening.T / spread
    return Head(_SCALE * weight / size, -_SCALE * (weight @ centre + reach * thresholds))
