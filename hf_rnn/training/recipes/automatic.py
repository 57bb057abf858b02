"""What the settings that a recipe leaves as "auto" come to."""

from dataclasses import dataclass
from typing import Any

from ...data.vectors import RANDOM, bundled, is_in_bundled_space, word_lists
from ...predictors.families import SENSES

# Sentences repeat a word too seldom to improve its vector, so tuning them only overfits.
_LONG_TEXT = 100
# So many words take so many steps that, at the full rate, vectors lose what they came with.
_MANY_WORDS, _SLOW_RATE = 2_000_000, 0.25
# Among so few texts, a softmax at the full rate finds one word by which to remember each.
_FEW_TEXTS, _SLOW_ATTENTION = 3000, 0.03

# So few texts are soon learnt by heart, at the cost of what the pretrained weights knew.
_VERY_FEW_TEXTS = 500


@dataclass(frozen=True)
class DataSize:
    """`separate_labels` counts the labels of a multi-label task."""

    texts: int = 1
    words: int = 0
    separate_labels: int = 0


def _for_senses(settings: dict[str, Any]) -> dict[str, Any]:
    is_context, detail = settings["encoder_type"] == "context", settings["detail_senses"]
    if detail == "auto":
        learns_alone = settings["teacher"] in ("auto", "") and not settings["reconstruction_weight"]
        detail = 52 if is_context and settings["selector"] == "pursuit" and learns_alone else 0
    return {
        "detail_senses": detail,
        "senses_per_word": 12 if detail else 5,
        "context_emphasis": 11.0 if detail else 2.2,
        "learning_rate": 2e-2 if is_context else 2e-3,
        "start": "states" if is_context and not detail else "ksvd",
    }


def automatic_settings(
    settings: dict[str, Any], size: DataSize, source: str | None
) -> dict[str, Any]:
    is_long, is_few = size.words >= _LONG_TEXT * size.texts, size.texts < _FEW_TEXTS
    new_on_vectors = source not in (None, RANDOM)
    is_slowed = new_on_vectors and is_few and settings.get("pooling") != "gates"
    # Each label that stands alone learns only from the few batches that hold it.
    most_steps = 400 if is_long else min(max(10 * size.separate_labels, 750), 1500)
    if settings["family"] == SENSES:
        return _for_senses(settings)
    # The pretrained network under a fitted output layer is already most of the way there, on texts
    # like the sentences that it has read. Very few texts cannot take any trained network further.
    is_readable, is_very_few = is_in_bundled_space(source), size.texts < _VERY_FEW_TEXTS
    is_near = (is_readable and not is_long) or (is_very_few and (is_readable or source is None))
    has_head_start = is_near and bool(settings["head_penalty"])
    steps = min(max(size.texts // 2, 75 if has_head_start else 200), most_steps)
    listed = 60_000 if source == bundled.NAME else word_lists.ENTRIES
    return {
        "epochs": 3 if has_head_start else 6,
        "min_steps": steps * 2 // 5 if has_head_start else steps,
        "vocab_size": listed + 4_000 if is_readable else 30_000,
        "freeze_embeddings": has_head_start or not is_long,
        "scaled_attention": is_long,
        "learning_rate": 1e-3 if new_on_vectors and is_very_few else 2e-3,
        "embedding_rate": _SLOW_RATE if size.words >= _MANY_WORDS else 1.0,
        "attention_rate": _SLOW_ATTENTION if is_slowed else 1.0,
    }
