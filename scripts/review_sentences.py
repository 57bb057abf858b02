"""Write sentences of IMDb's training reviews, one a line, as unlabelled text for distillation.

python scripts/review_sentences.py 30000 > sentences.txt
"""

import argparse
import random
import re

import hf_rnn


def review_sentences(count: int) -> list[str]:
    """A seeded sample of those with 6 to 30 words, which is about the range of SST's."""
    reviews = hf_rnn.load_benchmark("imdb")["train"]["text"]
    pieces = (piece.split() for text in reviews for piece in re.split(r"<br />|(?<=[.!?]) ", text))
    sentences = sorted({" ".join(words) for words in pieces if 6 <= len(words) <= 30})
    random.Random(0).shuffle(sentences)
    return sentences[:count]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    print(*review_sentences(parser.parse_args().count), sep="\n")
