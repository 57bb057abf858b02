"""Make the bundled English word vectors, and the RNN weights that go with them.

    python -m spacy download en_core_web_lg
    HF_RNN_DATA=path/to/data python scripts/pretrain_vectors.py

Each stage keeps its work in runs/vectors, so a run that was stopped carries on.
hf_rnn/data/vectors/english/README.md describes the method and the sources.
"""

import argparse
import logging
import random
from bisect import bisect_left
from typing import NamedTuple

import torch
from pretrained import E5, MINILM
from pretraining import foreign, network, summaries, targets, texts, words
from pretraining.encoding import encoded
from pretraining.minimal_pairs import is_negated, negates_a_tested_word
from torch.nn.functional import pad

import hf_rnn
from hf_rnn.core.placeholders import DIGIT
from hf_rnn.core.word_reader import SPECIAL_TOKENS
from hf_rnn.data.vectors import bundled
from hf_rnn.training.loop.trainer import flushing_denormals

_MAX_WORDS, _REPLAYED, _PAIR_READINGS = 64, 120_000, 2


class Lessons(NamedTuple):
    """The sentences, and what the teachers make of them.

    Attributes:
        last_rows: The sentences of a last, short stage: the minimal pairs among a sample.
        last_wanted: Their targets, in which negated blame is praise.
    """

    sentences: list[str]
    wanted: torch.Tensor
    last_rows: list[int]
    last_wanted: torch.Tensor


def lessons(vocabulary: list[str]) -> Lessons:
    """MiniLM is the better teacher on intents, and E5 on tone and negation."""
    pairs = texts.minimal_pairs()
    parts = [(texts.sentences_of(name), source.toned) for name, source in texts.SOURCES.items()]
    parts += [(own, len(own)) for own in (texts.with_tone(vocabulary), pairs)]
    sentences = [sentence for own, _ in parts for sentence in own]
    first = targets.meaning(torch.cat([encoded(MINILM, own) for own, _ in parts]))
    vectors = torch.cat([encoded(E5, own[:toned]) for own, toned in parts if toned])
    second = torch.cat([targets.meaning(vectors), targets.tone(vectors)], dim=1)
    wanted = torch.cat([first, torch.full((len(first), second.size(1)), torch.nan)], dim=1)
    is_toned = torch.cat([torch.arange(len(own)) < toned for own, toned in parts])
    wanted[is_toned, first.size(1) :] = second
    warmth = targets.warming(vectors[-len(pairs) :], targets.polarity(vectors).std().item())
    warmth = pad(warmth * torch.tensor(list(map(is_negated, pairs))), (len(wanted) - len(pairs), 0))

    kept = [row for row, sentence in enumerate(sentences) if not negates_a_tested_word(sentence)]
    logging.info("%d sentences, %d of them read by E5.", len(kept), is_toned[kept].sum())
    first_pair = bisect_left(kept, len(sentences) - len(pairs))
    last = random.Random(0).sample(range(first_pair), _REPLAYED)
    last += [*range(first_pair, len(kept))] * _PAIR_READINGS
    wanted = wanted[kept]
    last_wanted = wanted[last]
    last_wanted[:, first.size(1) + vectors.size(1)] += warmth[kept][last]
    return Lessons([sentences[row] for row in kept], wanted, last, last_wanted)


@flushing_denormals()
def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--spacy-model", default="en_core_web_lg", help="Its name or its folder.")
    spacy_model = parser.parse_args().spacy_model
    logging.basicConfig(format="%(message)s", level=logging.INFO)

    vocabulary = words.word_list(spacy_model)
    features = words.word_features(vocabulary, spacy_model)
    reader = hf_rnn.WordTokenizer(words=vocabulary, stand_ins=True, votes=True).reader
    special = torch.zeros(len(SPECIAL_TOKENS), features.size(1))
    features = torch.cat([special, features])
    features[reader.ids[DIGIT]] = features[[reader.ids[n] for n in ("12", "45", "300")]].mean(0)

    sentences, wanted, last_rows, last_wanted = lessons(vocabulary)
    # `vote_ids` has misspelt words corrected.
    ids = [
        reader.form_inputs(reader.forms_within_limits(sentence)[0][:_MAX_WORDS])["vote_ids"]
        for sentence in sentences
    ]
    torch.manual_seed(0)
    model = network.Imitator(features, wanted.size(1))
    network.imitate(model, ids, wanted, network.MAIN)
    network.imitate(model, [ids[row] for row in last_rows], last_wanted, network.NEGATION)

    with torch.no_grad():
        table = model.vectors(torch.arange(len(features))).numpy()
    weights = model.encoder.state_dict()
    del weights["embeddings.weight"]
    encoder = {name: values.numpy() for name, values in weights.items()}
    bundled.store(vocabulary, table[len(SPECIAL_TOKENS) :], table[reader.ids[DIGIT]], encoder)
    bundled.store_derived(summaries.metric(), foreign.foreign_words())


if __name__ == "__main__":
    main()
