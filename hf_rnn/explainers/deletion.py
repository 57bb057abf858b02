"""Leave-one-out, which deletes each word in turn."""

import numpy as np

from ..core.decoding import Attribution
from ..core.explaining import ExplainerInput

_WORDS_PER_CALL = 500_000  # This bounds the shortened texts that exist at one time.


def leave_one_out(given: ExplainerInput) -> Attribution:
    """How far the margin falls when one word is deleted. The cost grows with length squared."""
    whole = (given.predictor.labels.margins(given.inspection.logits) * given.contrasts).sum(-1)
    drops = [np.empty(0)]
    for index, text in enumerate(given.texts):
        step = max(_WORDS_PER_CALL // max(len(text), 1), 1)
        for first in range(0, len(text), step):
            deleted = range(len(text))[first : first + step]
            versions = [[*text[:position], *text[position + 1 :]] for position in deleted]
            drops.append(whole[index] - given.margins(index, versions))
    return Attribution(np.concatenate(drops))
