"""Pretrain a sense model on one device or many. Copy this file and make it yours.

    accelerate launch scripts/pretrain_senses.py wiki.txt --out my-senses

Run the same command again to carry on after a stop.
"""

import argparse
import logging

import hf_rnn


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus", help="a text file, a folder of them, or a Hub dataset")
    parser.add_argument("--out", required=True, help="the folder to save the model in")
    parser.add_argument(
        "--recipe", help="senses, thesis-ch4, or a TOML file with the keys to change"
    )
    parser.add_argument(
        "--vectors", help="a Hub encoder, a spaCy model, a GloVe-style file, or random"
    )
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_rnn").setLevel(logging.INFO)

    hf_rnn.train_senses(
        options.corpus, out=options.out, recipe=options.recipe, vectors=options.vectors, resume=True
    )


if __name__ == "__main__":
    main()
