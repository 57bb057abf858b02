"""Words with their senses, and how good the senses are."""

from dataclasses import dataclass

from ..results.evaluation import Estimate


@dataclass(frozen=True)
class Sense:
    """
    Attributes:
        id: The sense's row in the inventory.
        weight: Its share of the mix of the word's own senses.
        neighbours: The words whose vectors are nearest to it, which serve as its name.
    """

    id: int
    weight: float
    neighbours: list[str]


@dataclass(frozen=True)
class TaggedWord:
    """Characters `start` to `end` of a text, and their senses there, the heaviest first."""

    text: str
    start: int
    end: int
    senses: list[Sense]


@dataclass(frozen=True)
class TaggedText:
    text: str
    words: list[TaggedWord]


@dataclass(frozen=True)
class SenseExample:
    """A use of a word: characters `start` to `end` of a corpus's `line`, counted from 1."""

    line: int
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class SharedSense(Sense):
    """
    Attributes:
        shared_by: The other words that give this sense the most weight.
        count: In a corpus, the uses whose strongest sense this is; `weight` is its mean in them.
        examples: The few of those in which it is strongest.
    """

    shared_by: list[str]
    count: int | None = None
    examples: list[SenseExample] | None = None


@dataclass(frozen=True)
class WordSenses:
    """A word's senses when it stands alone, the heaviest first; or in a corpus, the commonest."""

    text: str
    senses: list[SharedSense]


@dataclass(frozen=True)
class Correlations:
    """Spearman's ρ with the ratings of SCWS. None where the similarities do not vary."""

    all: Estimate | None
    different_words: Estimate | None
    same_word: Estimate | None


@dataclass(frozen=True)
class ContextUse:
    """Accuracy on WiC, with the threshold chosen on the first half of its training pairs.

    Attributes:
        accuracy: On the second half and the development set.
        development: On the development set alone, with the threshold from all training pairs.
        shuffled: As `accuracy`, with each word moved into another pair's sentence.
        gain: `accuracy` minus `shuffled`, paired. Above zero shows that context is used.
    """

    accuracy: Estimate
    development: Estimate
    shuffled: Estimate
    gain: Estimate


@dataclass(frozen=True)
class SenseEvaluation:
    """
    Attributes:
        scws: For the sense mixes.
        scws_static: For the model's own word vectors, without context.
        scws_unknown: Pairs with a word outside the vocabulary. They are scored like the rest.
        coarse_wsd: How well the nearest centroid names a homonym's sense: balanced accuracy, as a
            mean over the words. None without the data.
    """

    scws: Correlations
    scws_static: Correlations
    scws_unknown: int
    wic: ContextUse
    coarse_wsd: Estimate | None = None
