"""Show how widely the untied and the tied LSTM spread their attention on SST's validation set.

python scripts/attention_spread.py
"""

from pathlib import Path

import numpy as np
from measuring.cases import columns, load_case
from reproducing.chapter3 import run
from scipy.stats import entropy

import hf_rnn
from hf_rnn.data.lexicon import load_lexicon


def main() -> None:
    opinion_words = set().union(*load_lexicon(Path("opinion_lexicon")).values())
    texts, _ = columns(load_case("sst-binary").valid)
    for variant in ("base", "l2"):
        spread, hits = [], []
        for explanation in hf_rnn.load(run("sst-binary", variant).folder()).explain(texts):
            attention = [word.attention for word in explanation.words]
            spread.append(np.exp(entropy(attention)))
            if any(listed := [word.text.lower() in opinion_words for word in explanation.words]):
                hits.append(listed[np.argmax(attention)])
        print(
            f"{variant}: attention's perplexity is {np.mean(spread):.1f} words. Where there is an "
            f"opinion word, one gets the most attention in {np.mean(hits):.0%} of sentences."
        )


if __name__ == "__main__":
    main()
