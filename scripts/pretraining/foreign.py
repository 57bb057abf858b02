"""Which of the bundled words belong to other languages, as "le" and "und" do."""

import importlib

import numpy as np
from sklearn.linear_model import LogisticRegression

from hf_rnn.data.vectors import bundled

_LANGUAGES = ("da", "de", "es", "fr", "id", "it", "nl", "pl", "pt", "ro", "sv", "tr")
_SURELY_ENGLISH, _SURE = 1400, 0.8


def foreign_words() -> list[str]:
    """Other languages' stop words.

    spaCy's stop words also hold English ones, such as "bland". So those only train a probe on the
    word vectors, and a word must convince the probe too.
    """
    modules = (importlib.import_module(f"spacy.lang.{code}.stop_words") for code in _LANGUAGES)
    stop_words = set().union(*(module.STOP_WORDS for module in modules))
    found = list(bundled.fetch([], 10**6).items())[_SURELY_ENGLISH:]
    vectors = np.stack([vector for _, vector in found])
    is_listed = np.array([word in stop_words and len(word) > 1 for word, _ in found])
    probe = LogisticRegression(class_weight="balanced", max_iter=500).fit(vectors, is_listed)
    flags = is_listed & (probe.predict_proba(vectors)[:, 1] > _SURE)
    return [found[row][0] for row in np.flatnonzero(flags)]
