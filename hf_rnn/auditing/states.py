"""The thesis's tests of a model's states: lateral leakage and vertical blockage."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..core.predictor import Ability
from ..core.texts import Forms, SplitText
from ..core.word_reader import SPECIAL_TOKENS
from ..explainers.sampling import text_generator
from ..metrics.lateral_leakage import lateral_leakage
from ..metrics.vertical_blockage import mutual_information, vocabulary_samples
from ..models import classification
from ..models.batches import Batch, evaluating, map_batches, pad
from ..models.classification import ClassifierOutput
from ..models.modeling_base import WordPreTrainedModel
from ..models.torch_predictor import TorchPredictor
from ..results.audit import Leakage, MutualInformation, WordProbabilities
from ..results.evaluation import Estimate
from .audited import AuditedText

PERMUTATIONS = 100
MAX_VECTORS = 1_000_000
_PLOTTED_TEXTS, _PLOTTED_WORDS = 3, 40


@dataclass(frozen=True)
class StateAudit:
    uniform: Leakage | None
    permuted: Leakage | None
    mutual_information: dict[str, MutualInformation]


def audit_states(
    predictor: TorchPredictor, forms: Sequence[Forms], probabilities: np.ndarray, truth: np.ndarray
) -> StateAudit:
    """One pass over the texts serves both tests."""
    model, texts = predictor.model, predictor.inputs(forms)
    takes_override = Ability.ATTENTION_OVERRIDE not in predictor.lacks and predictor.labels.compete
    ids = np.concatenate([text["input_ids"] for text in texts])
    starts = np.cumsum([0] + [len(text["input_ids"]) for text in texts])
    counts = np.bincount(ids, minlength=len(SPECIAL_TOKENS))
    counts[: len(SPECIAL_TOKENS)] = 0
    samples = vocabulary_samples(counts) if counts.any() else {}
    collectors = {name: _Collector(ids, words) for name, words in samples.items()}

    def run(batch: Batch, indices: list[int]) -> Iterator[np.ndarray | None]:
        output = model(**batch, output_attentions=True, output_hidden_states=True)
        for row, index in enumerate(indices):
            length = starts[index + 1] - starts[index]
            for collector in collectors.values():
                collector.add(starts[index], output.hidden_states[-1][row, :length])
            if takes_override:
                own = output.attentions[0][row, :length]
                weights = perturbed_attention(own, texts[index]["input_ids"])
                yield probabilities_under(model, output, row, weights).cpu().numpy()
            else:
                yield None

    perturbed = map_batches(model, texts, run)
    table = model.get_input_embeddings().weight.detach().float().cpu().numpy()
    information = {name: collector.information(table) for name, collector in collectors.items()}
    if not takes_override:
        return StateAudit(None, None, information)
    uniform, permuted = (
        Leakage(
            **{
                key: Estimate(**value)
                for key, value in lateral_leakage(probabilities, part, truth).items()
            }
        )
        for part in np.split(np.stack(perturbed), [1], axis=1)  # type: ignore[arg-type]
    )
    return StateAudit(uniform, permuted, information)


def perturbed_attention(attention: Tensor, input_ids: np.ndarray) -> Tensor:
    """Uniform attention over a text's words, then permutations of its own, `(1 + 100, words)`."""
    noise = torch.rand(
        PERMUTATIONS, len(attention), generator=text_generator(input_ids.astype(np.int64).tobytes())
    )
    uniform = torch.ones_like(attention) / len(attention)
    return torch.cat([uniform.unsqueeze(0), attention[noise.argsort(1).to(attention.device)]])


def probabilities_under(
    model: WordPreTrainedModel, output: ClassifierOutput, row: int, attention: Tensor
) -> Tensor:
    """What `attention_override` gives for each row of `attention`, from one text's states.

    The logits are linear in the attention, so no further pass is needed.
    """
    assert output.hidden_states
    assert output.attentions
    assert output.logits is not None
    words = attention.size(1)
    states, own = output.hidden_states[-1][row, :words], output.attentions[0][row, :words]
    head: Any = getattr(model, "head", model)
    energies, features = head.model.energies_and_features(states)
    _, scale = head.model.attend(energies[None], torch.ones_like(own, dtype=torch.bool)[None])
    change = (attention - own) @ (scale * head.word_logits(features))
    return classification.probabilities((output.logits[row] + change).cpu(), model.config).float()


class _Collector:
    """The states at up to a million occurrences of some words, in half precision."""

    def __init__(self, ids: np.ndarray, words: np.ndarray) -> None:
        found = np.flatnonzero(np.isin(ids, words))
        self._positions = np.sort(np.random.default_rng(0).permutation(found)[:MAX_VECTORS])
        self._ids = ids[self._positions]
        self._states = np.empty((0, 0), np.float16)

    def add(self, start: int, states: Tensor) -> None:
        """Take what is wanted from the states of the text that begins at `start`."""
        if not self._states.size:
            self._states = np.empty((len(self._positions), states.size(1)), np.float16)
        rows = slice(*np.searchsorted(self._positions, [start, start + len(states)]))
        self._states[rows] = states[self._positions[rows] - start].half().cpu().numpy()

    def information(self, table: np.ndarray) -> MutualInformation:
        words, index = np.unique(self._ids, return_inverse=True)
        return MutualInformation(**mutual_information(table[words], index, self._states))


def word_probabilities(
    predictor: TorchPredictor, audited: Sequence[AuditedText]
) -> list[WordProbabilities]:
    """Per-word plots of the predicted label for a few texts, first those of a size that suits."""
    ordered = sorted(audited, key=lambda s: not 8 <= len(s.text.spans) <= _PLOTTED_WORDS)
    return [
        one_word_probabilities(predictor, each.text, predictor.labels.index(each.predicted))
        for each in ordered[:_PLOTTED_TEXTS]
    ]


def one_word_probabilities(
    predictor: TorchPredictor, text: SplitText, label: int
) -> WordProbabilities:
    """A label's probability for the `whole` text, and with all attention on each word `alone`
    (Tutek 2022, Figures 3.14 to 3.19)."""
    model, words = predictor.model, len(text.forms)
    batch = {
        key: rows.to(model.device) for key, rows in pad(predictor.inputs([text.forms])).items()
    }
    with evaluating(model):
        output = model(**batch, output_attentions=True, output_hidden_states=True)
        one_word = torch.eye(min(words, _PLOTTED_WORDS), words, device=model.device)
        attention = torch.cat([output.attentions[0], one_word])
        probabilities = probabilities_under(model, output, 0, attention)
    whole, *alone = probabilities[:, label].tolist()
    return WordProbabilities(
        predictor.labels.names[label], whole, text.words[:_PLOTTED_WORDS], alone
    )
