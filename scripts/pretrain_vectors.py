"""Make the bundled English word vectors, and the RNN weights that go with them.

    python -m spacy download en_core_web_lg
    HF_RNN_DATA=path/to/data python scripts/pretrain_vectors.py

The encoders' outputs are cached in runs/vectors, so a second run only repeats the training.
hf_rnn/data/vectors/english/README.md describes the method and the sources.
"""

import argparse
import logging

import torch
from pretrained import E5
from pretraining import encoding, network, targets, texts, words

import hf_rnn
from hf_rnn.core.placeholders import DIGIT
from hf_rnn.core.word_reader import SPECIAL_TOKENS
from hf_rnn.data.vectors import bundled
from hf_rnn.training.trainer import flushing_denormals

_MAX_WORDS = 64


@flushing_denormals()
def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--spacy-model", default="en_core_web_lg", help="Its name or its folder.")
    spacy_model = parser.parse_args().spacy_model
    logging.basicConfig(format="%(message)s", level=logging.INFO)

    sentences = {source: texts.sentences_of(source) for source in texts.SOURCES}
    scores = words.candidates(sentences, spacy_model)
    features = words.word_features(list(scores), spacy_model)
    order = words.english_first(scores, sentences, texts.lines("wiki/train.txt.gz"))
    vocabulary = [word for word, _ in order]
    reader = hf_rnn.WordTokenizer(words=vocabulary, stand_ins=True, votes=True).reader
    special = torch.zeros(len(SPECIAL_TOKENS), features.size(1))
    features = torch.cat([special, features[[row for _, row in order]]])
    features[reader.ids[DIGIT]] = features[[reader.ids[n] for n in ("12", "45", "300")]].mean(0)

    # `vote_ids` has misspelt words corrected.
    ids = [
        reader.form_inputs(reader.forms_within_limits(sentence)[0][:_MAX_WORDS])["vote_ids"]
        for own in sentences.values()
        for sentence in own
    ]
    vectors = torch.cat([encoding.encoded(E5, own) for own in sentences.values()])
    wanted = targets.sentence_targets(vectors)
    torch.manual_seed(0)
    model = network.Imitator(features, wanted.size(1))
    network.imitate(model, ids, wanted)

    with torch.no_grad():
        table = model.vectors(torch.arange(len(features))).numpy()
    weights = model.encoder.state_dict()
    del weights["embeddings.weight"]
    encoder = {name: values.numpy() for name, values in weights.items()}
    bundled.store(vocabulary, table[len(SPECIAL_TOKENS) :], table[reader.ids[DIGIT]], encoder)


if __name__ == "__main__":
    main()
