"""What the `sentiment` starter learns from: labelled reviews, and model-labelled sentences."""

import json
import random
from itertools import chain

import numpy as np
import pandas
import torch
from pretrained import E5_BASE
from transformers import AutoModel

import hf_rnn
from hf_rnn.tasks.examples import Example

from .cache import CACHE, write
from .corpus import corpus
from .files import DATA, split_sentences, texts_in
from .held_out import allowed
from .minimal_pairs import negates_a_tested_word
from .teachers import DEVICE, Pieces, mean_state, read
from .texts import SOURCES

_FILM_SENTENCES, _OTHER_SENTENCES, _PAIRS, _FRAMED = 200_000, 150_000, 40_000, 2_000
_RATE, _OUTPUT_RATE, _SMOOTHING = 4e-5, 1e-3, 0.02
_SIGNS = {
    "positive": "🙂 😊 😀 😃 😄 😁 😂 🤣 😍 🥰 😘 ❤ 💕 💖 👍 👌 👏 🤩 😎 💯 🙌 🎉 🥳 "
    ":) :-) :D =) <3",
    "negative": "🙁 ☹ 😞 😔 😢 😭 💔 😡 😠 🤬 😤 😒 🙄 😑 👎 💩 🤢 🤮 😩 😫 😖 😴 "
    ":( :-( :'( =( :/ >:(",
}
_WITH_SIGNS = "{w}|{w}{w}|{s} {w}|{s} was {w}|just tried {s} {w}|so that was {s} {w}|{w} {s}"
_SUBJECTS = "it|this|the film|the book|the food|the service|the room|the phone|the app|this one"


def texts() -> dict[str, list]:
    """The `labelled` texts, each with 1 if it is positive; and the teacher's `unlabelled` ones."""
    path = CACHE / "sentiment-texts.json"
    if not path.exists():
        phrases = hf_rnn.load_benchmark("sst2-phrases")["train"].to_pandas()
        films = pandas.read_parquet(DATA / "imdb/train.parquet")
        films = films[films.text.map(lambda text: bool(allowed([text])))]
        clothes = pandas.read_csv(DATA / SOURCES["clothing"].file).query("label != 3")
        clothes["label"] = (clothes.label > 3).astype(int)
        liked = clothes.query("label == 1")[: 2 * (clothes.label == 0).sum()]
        labelled = pandas.concat([phrases, films, liked, clothes.query("label == 0")])
        found = {"labelled": labelled[["text", "label"]].values.tolist()}
        write(path, json.dumps(found | {"unlabelled": _sentences(list(films.text))}).encode())
    return json.loads(path.read_bytes())


def _sentences(films: list[str]) -> list[str]:
    def drawn(texts: list[str], count: int) -> list[str]:
        own = [text for text in split_sentences(texts) if 3 <= len(text.split()) <= 40]
        return random.Random(0).sample(own, min(count, len(own)))

    snippets = pandas.read_csv(DATA / "tasks/subjectivity/train.csv").query("label == 'subjective'")
    others = [texts_in(SOURCES[name].file) for name in ("clothing", "hotel_reviews", "go_emotions")]
    chat = drawn(texts_in(SOURCES["ubuntu_chat"].file), 30_000)
    real = drawn(films, _FILM_SENTENCES) + drawn(list(chain(*others)), _OTHER_SENTENCES) + chat
    kept = allowed([*split_sentences(snippets.text), *real, *corpus().pairs[-_PAIRS:]])
    return [text for text in kept if not negates_a_tested_word(text)]


def teacher_margins() -> np.ndarray:
    """E5, fine-tuned on the labelled texts, says how positive each unlabelled one is."""
    path = CACHE / "sentiment-margins.bin"
    if not path.exists():
        found = texts()
        labelled, truth = zip(*found["labelled"], strict=True)
        torch.manual_seed(0)
        encoder = AutoModel.from_pretrained(E5_BASE).to(DEVICE).train()
        layer = torch.nn.Linear(encoder.config.hidden_size, 1, device=DEVICE)
        own = {"params": layer.parameters(), "lr": _OUTPUT_RATE}
        adam = torch.optim.AdamW([{"params": encoder.parameters()}, own], _RATE, fused=True)
        batches = list(Pieces(E5_BASE, labelled).batches(192, shuffled=True))
        schedule = torch.optim.lr_scheduler.LambdaLR(
            adam, lambda step: min((step + 1) / 50, 1 - step / len(batches))
        )
        wanted = torch.tensor(truth, device=DEVICE).float().clamp(_SMOOTHING, 1 - _SMOOTHING)
        for rows, batch in batches:
            with torch.autocast(DEVICE.type, torch.bfloat16):
                margins = layer(mean_state(encoder, batch))[:, 0].float()
            torch.nn.functional.binary_cross_entropy_with_logits(margins, wanted[rows]).backward()
            adam.step()
            schedule.step()
            adam.zero_grad()
        margins = layer(read(E5_BASE, found["unlabelled"], encoder.bfloat16().eval()))[:, 0]
        write(path, margins.detach().half().cpu().numpy().tobytes())
    return np.fromfile(path, np.float16).astype(float)


def with_emoji(count: int) -> list[Example]:
    """Up to `count` distinct ones, in which only an emoji or an emoticon gives the label."""
    generator, examples = random.Random(0), []
    for label in generator.choices(list(_SIGNS), k=count):
        parts = {
            "s": generator.choice(_SUBJECTS.split("|")),
            "w": generator.choice(_SIGNS[label].split()),
        }
        examples.append(Example(generator.choice(_WITH_SIGNS.split("|")).format(**parts), label))
    return list(dict.fromkeys(examples))
