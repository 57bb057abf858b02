"""Tiny models and data that the tests share."""

import csv
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, BertConfig, BertModel, BertTokenizer

import hf_rnn
from hf_rnn.core.settings import NGRAM_KEY_BASE

ROOT = Path(__file__).parent.parent
WORDS = ["good", "bad", "film", "the", "not", "was", "plot", ".", "404", "café"]
TEXTS = [
    "The film was good.",
    "",
    "bad",
    "Not the plot , the zebra was not good at all 17",
    "good badd goodfilm",
]

VOTING = ["good", "bad", "film", "not", "not good", "was good", "good good", "the film was"]

CONFIGS = {
    "regularized-rnn": (
        hf_rnn.RegularizedRNNConfig,
        {
            "pooling": "gates",
            "skip_connection": True,
            "feed_forward_size": 6,
            "stand_ins": True,
            "vote_ngrams": 3,
            "vote_rows": 1 + len(VOTING),
        },
    ),
    "iram": (
        hf_rnn.IRAMConfig,
        {"ngram_size": 4, "ngram_buckets": 50, "maxout_size": 6, "maxout_pool": 2},
    ),
    "sense-autoencoder": (
        hf_rnn.SenseAutoencoderConfig,
        {
            "num_senses": 12,
            "encoder_type": "neighbours",
            "selector": "pursuit",
            "context_sharpness": 2,
        },
    ),
}
FAMILIES = list(CONFIGS)
_LOOKUP = {"variant": "lookup", "word_layer_size": 5, "attention_size": 3, "context_size": 4}
CONFIGS["lookup"] = (
    hf_rnn.RegularizedRNNConfig,
    CONFIGS["regularized-rnn"][1] | _LOOKUP | {"skip_connection": False},
)
CONFIGS["thesis-rnn"] = (hf_rnn.RegularizedRNNConfig, {})  # With none of our additions.

# Settings under which a run takes about a second.
QUICK = {
    "embedding_size": 16,
    "hidden_size": 8,
    "epochs": 1,
    "min_steps": 60,
    "evaluations": 2,
    "learning_rate": 0.02,
    "precision": "float32",
}
QUICK_FLAGS = [flag for key, value in QUICK.items() for flag in ("--set", f"{key}={value}")]
QUICK_SENSES = QUICK | {
    "num_senses": 20,
    "min_steps": 40,
    "ksvd_iterations": 2,
    "negative_samples": 0,
}
TOPICS = {"delivery": "late", "fraud": "stolen", "money": "refund"}
RECIPES = {"regularized-rnn": "default", "iram": "iram"}


def tiny_model(family="regularized-rnn", seed=0, **settings):
    """An untrained model in eval mode, with weights large enough for every input to matter."""
    config_class, own = CONFIGS[family]
    defaults = {
        "vocab_size": len(WORDS) + 5,
        "embedding_size": 8,
        "hidden_size": 4,
        "num_labels": 3,
    }
    torch.manual_seed(seed)
    model = AutoModelForSequenceClassification.from_config(
        config_class(**defaults | own | settings)
    )
    with torch.no_grad():
        for weight in model.parameters():
            weight.normal_(std=0.6)
        if getattr(model, "votes", None):
            model.votes.keys[1:] = torch.tensor(sorted(map(key_of, VOTING)))
            model.votes.weight[0] = 0
    return model.eval()


def key_of(ngram):
    ids = [WORDS.index(word) + 5 for word in ngram.split()]
    return sum(index * NGRAM_KEY_BASE**place for place, index in enumerate(reversed(ids)))


def tiny_classifier(family="regularized-rnn", seed=0, **settings):
    model = tiny_model(family, seed, **settings)
    tokenizer = hf_rnn.WordTokenizer(
        words=WORDS,
        spell=getattr(model.config, "ngram_size", 0) > 0,
        stand_ins=getattr(model.config, "stand_ins", False),
        votes=getattr(model.config, "vote_ngrams", 0) > 0,
    )
    return hf_rnn.Classifier(model, tokenizer)


def save(classifier, folder):
    classifier.model.save_pretrained(folder)
    classifier.tokenizer.save_pretrained(folder)
    return folder


def train(data, out, **options):
    """A quick run, on random vectors unless the options say otherwise."""
    options = {"vectors": "random"} | options | {"set": QUICK | options.get("set", {})}
    return hf_rnn.train(data, out=out, **options)


def record(folder):
    return json.loads((folder / "training.json").read_text())


def reviews(count=80, seed=0, cues=None):
    """Rows in which one cue word decides the label and the others are filler."""
    cues = cues or {"negative": ["bad", "awful"], "positive": ["good", "great"]}
    generator, rows = random.Random(seed), []
    filler = ["the", "film", "plot", "was", "cast", "and", "story", "a", "this", "very"]
    for index in range(count):
        label = list(cues)[index % len(cues)]
        words = generator.choices(filler, k=generator.randint(4, 9))
        words.insert(generator.randint(0, len(words)), generator.choice(cues[label]))
        rows.append({"text": " ".join(words), "label": label})
    return rows


def tickets(count=160, seed=0):
    """Rows in which each label that applies has its cue word among the filler."""
    generator, rows = random.Random(seed), []
    for _ in range(count):
        labels = [label for label in TOPICS if generator.random() < 0.4]
        words = generator.choices(
            ["the", "card", "was", "and", "i", "want", "a"], k=generator.randint(3, 8)
        )
        for label in labels:
            words.insert(generator.randint(0, len(words)), TOPICS[label])
        rows.append({"text": " ".join(words), "labels": labels})
    return rows


def ratings(count=160, seed=0, low=1, high=5):
    """Rows whose number goes from `low` to `high`, as their one cue word says."""
    steps = {"awful": 0, "bad": 1, "fine": 2, "good": 3, "great": 4}
    rows = reviews(count, seed, {word: [word] for word in steps})
    return [
        {"text": row["text"], "stars": low + (high - low) * steps[row["label"]] / 4} for row in rows
    ]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def write_vectors(path, words, width=6):
    """A GloVe file in which a word's vector depends on the word alone."""

    def line(word):
        generator = random.Random(word)
        return " ".join([word, *(f"{generator.gauss(1, 1):.4f}" for _ in range(width))]) + "\n"

    path.write_text("".join(map(line, words)), encoding="utf-8")
    return path


def run_python(code, *arguments, cwd, **environment):
    """Run code in a fresh, offline process, and return what it printed."""
    settings = (
        os.environ | {"HF_HUB_OFFLINE": "1", "HF_MODULES_CACHE": str(cwd / "modules")} | environment
    )
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env=settings, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def tiny_encoder(folder, pieces, **settings):
    """A BERT and its tokenizer, saved in a folder, to stand in for one from the Hub."""
    entries = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces]
    tokenizer = BertTokenizer(vocab={piece: index for index, piece in enumerate(entries)})
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 12,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 8,
        "initializer_range": 0.5,
    }
    model = BertModel(BertConfig(vocab_size=len(entries), **sizes | settings)).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def leaves(value, path=()):
    """Nested lists and dicts as one flat dict, which `pytest.approx` can compare."""
    if not isinstance(value, (dict, list)):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in leaves(part, (*path, name)).items()}


# A few requests for each of some labels, which the bundled vectors can tell apart.
REQUESTS = {
    "weather": [
        "Will it rain tomorrow?",
        "How cold is it outside?",
        "Is a storm coming tonight?",
        "What is the forecast for the weekend?",
        "Do I need an umbrella today?",
        "Is it going to be sunny and warm?",
    ],
    "music": [
        "Play some jazz.",
        "Put on my favourite album.",
        "Skip to the next song.",
        "Who sings this track?",
        "I want to hear a rock playlist.",
        "Turn on something by the Beatles.",
    ],
    "cooking": [
        "How long do I boil an egg?",
        "Find me a recipe for pancakes.",
        "What can I make with rice and chicken?",
        "How hot should the oven be for bread?",
        "Which spices go in a curry?",
        "Tell me how to fry onions.",
    ],
    "travel": [
        "Book a flight to Rome.",
        "Find a hotel near the airport.",
        "When does the train to Paris leave?",
        "Do I need a visa for my trip?",
        "How much luggage can I take on the plane?",
        "Plan a holiday abroad for me.",
    ],
}


def requests(labels=tuple(REQUESTS), part=slice(None)):
    return [{"text": text, "label": label} for label in labels for text in REQUESTS[label][part]]


def share_right(classifier, rows):
    results = classifier.predict([row["text"] for row in rows])
    return sum(r.label == row["label"] for r, row in zip(results, rows, strict=True)) / len(rows)
