"""Evaluate and audit a starter, and write its card to model_cards/.

python scripts/write_cards.py sentiment
"""

import argparse
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import hf_rnn
from hf_rnn.hub.cards import model_card
from hf_rnn.predictors.locating import STARTERS

_SENTIMENT = (
    "It learnt from the labelled phrases of the Stanford Sentiment Treebank (Socher et al. 2013), "
    "which come from film reviews and state no licence. It has no neutral label."
)
ABOUT = {
    "sentiment": f"{_SENTIMENT} It also learnt from IMDb's training reviews and reviews of clothes "
    "with their ratings, from templates with emoji, and from model-labelled "
    "sentences. DistilBERT (Apache-2.0) labelled some of IMDb's sentences (Maas et al. "
    "2011) and of the subjectivity data (Pang and Lee 2004), which state no licence either. E5 "
    "(MIT) labelled reviews of clothes and hotels, chat and negations, out of the bundled vectors' "
    "own sources. Words for groups of people were swapped at random. It never "
    "saw the customer reviews.",
    "sentiment-iram": f"{_SENTIMENT} It also learnt from sentences that DistilBERT (Apache-2.0) "
    "labelled, out of IMDb's training reviews (Maas et al. 2011) and the subjectivity data (Pang "
    "and Lee 2004), which state no licence either. Words for groups of people were swapped at "
    "random.",
    "senses": "It learnt from English Wikipedia (by its contributors, CC BY-SA 3.0) and from the "
    "openly licensed reviews and dialogues that `hf_rnn`'s bundled vectors read, whose README "
    "credits each. It saw no sense labels. Its word vectors join the bundled ones, spaCy's "
    "`en_core_web_lg` (CC0) and `all-MiniLM-L6-v2` (Apache-2.0).",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("name", choices=ABOUT)
    name = parser.parse_args().name
    starter, audit = hf_rnn.load(STARTERS / name), None
    scores: dict[tuple[str, str], dict[str, Any]]
    if isinstance(starter, hf_rnn.Classifier):
        audit = asdict(hf_rnn.audit(starter, "sst2"))
        scores = {("sst2", "test"): audit["performance"]}
        if name == "sentiment":
            scores["imdb", "test"] = asdict(starter.evaluate("imdb"))
            products = Path(os.environ["HF_RNN_DATA"], "tasks", "customer_reviews", "test.csv")
            scores["customer_reviews", "test"] = asdict(starter.evaluate(products))
    else:
        result = starter.evaluate()
        scores = {
            ("scws", "test"): {"scws": result.scws.all.value},
            ("wic", "development"): {"wic": result.wic.development.value},
            ("coarse_wsd", "test"): {"coarse_wsd": result.coarse_wsd.value},
        }
    card = model_card(
        STARTERS / name, name, licence="apache-2.0", about=ABOUT[name], scores=scores, audit=audit
    )
    card.save(Path(__file__).parent.parent / "model_cards" / f"{name}.md")


if __name__ == "__main__":
    main()
