"""The object that `load` returns for a sense model."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

from ..core.decoding import garbage_collection_paused
from ..core.errors import InputError
from ..core.texts import checked_texts, warn_of_truncation
from ..core.word_reader import MAX_TEXT_CHARACTERS, SPECIAL_TOKENS
from ..data.unknown_words import warn_of_unknown_words
from ..files.columns import Columns, TextColumn
from ..files.frames import texts_in
from ..files.text import DEFAULT_ENCODING
from ..models.batches import Batch, map_batches
from ..models.modeling_base import WordPreTrainedModel
from ..models.tokenization_word import WordTokenizer
from .naming import SenseNames
from .results import Sense, SenseEvaluation, SharedSense, TaggedText, TaggedWord, WordSenses
from .sentences import sentences
from .uses import Group, Senses, grouped_uses, lines_of

_SHARERS, _BATCH_TEXTS = 10, 4096


class SenseTagger:
    """Maps each word in context to a few senses from one shared inventory.

    Attributes:
        model: The plain Hugging Face `SenseAutoencoderModel`.
        tokenizer: Its tokenizer.
    """

    def __init__(self, model: WordPreTrainedModel, tokenizer: WordTokenizer) -> None:
        self.model = model
        self.tokenizer = tokenizer
        self._names = SenseNames()

    def __repr__(self) -> str:
        return f"SenseTagger({self.model.config.selector}, senses={self.model.config.num_senses})"

    def tag(
        self, texts: str | Iterable[str], *, text_column: TextColumn = None
    ) -> list[TaggedText]:
        """The senses of each word of each text, sentence by sentence. Punctuation is skipped."""
        reader, texts = self.tokenizer.reader, checked_texts(texts_in(texts, Columns(text_column)))
        with garbage_collection_paused():
            split = [list(sentences(reader, text[:MAX_TEXT_CHARACTERS])) for text in texts]
            forms = [sentence.forms for text in split for sentence in text]
            too_long = sum(len(text) > MAX_TEXT_CHARACTERS for text in texts)
            warn_of_truncation(
                f"the first {MAX_TEXT_CHARACTERS:,} characters", too_long, len(texts)
            )
            warn_of_unknown_words(reader, forms)
            chosen = list(chain.from_iterable(self._senses(forms)))
            names, words = self._neighbours({i for word in chosen for i, _ in word}), iter(chosen)
            return [
                TaggedText(
                    text,
                    [
                        TaggedWord(
                            text[start:end],
                            start,
                            end,
                            [Sense(i, w, names[i]) for i, w in next(words)],
                        )
                        for sentence in own
                        for start, end in sentence.spans
                    ],
                )
                for text, own in zip(texts, split, strict=True)
            ]

    def word(
        self,
        word: str,
        *,
        input: Any = None,
        text_column: TextColumn = None,
        encoding: str = DEFAULT_ENCODING,
        sheet: str | None = None,
        subset: str | None = None,
    ) -> WordSenses:
        """The senses of a word, each with the other words that share it.

        Args:
            input: A corpus: a file with a text a line, a table, or a list of texts. With it, the
                word's uses there are grouped by their strongest sense. Without it, the word stands
                alone.
        """
        reader, forms = self.tokenizer.reader, self.tokenizer.tokenize(word)
        if len(forms) != 1 or (input is None and forms[0] not in reader.ids):
            raise InputError(
                f'"{word}" is not one word of this model\'s vocabulary. Try `senses tag` '
                "on a sentence."
            )
        if input is None:
            groups = {i: Group(1, weight) for i, weight in self._senses([forms])[0][0]}
        else:
            lines = lines_of(input, Columns(text_column, None, encoding, sheet, subset))
            if not (groups := grouped_uses(reader, forms[0], lines, self._senses)):
                raise InputError(f'"{word}" does not occur in the input. Check its spelling.')
        names, sharers = self._neighbours(groups), self._sharers(groups, forms[0])
        senses = []
        for i, group in groups.items():
            uses = () if input is None else (group.count, [example for _, example in group.best])
            senses.append(SharedSense(i, group.weight / group.count, names[i], sharers[i], *uses))
        return WordSenses(word, senses)

    def evaluate(self) -> SenseEvaluation:
        """Score the sense mixes on SCWS and WiC, and on CoarseWSD if `HF_RNN_DATA` has it."""
        from .scoring import score_senses

        return score_senses(self.model, self.tokenizer)

    def _senses(self, texts: Sequence[Sequence[str]]) -> Senses:
        def run(batch: Batch, indices: list[int]) -> Iterator[list[Any]]:
            output = self.model(**batch, with_detail=False)
            for index, ids, weights in zip(
                indices, output.sense_ids.tolist(), output.sense_weights.tolist(), strict=True
            ):
                yield list(map(_merged, ids[: len(texts[index])], weights))

        inputs = list(map(self.tokenizer.reader.form_inputs, texts))
        return map_batches(self.model, inputs, run, _BATCH_TEXTS)

    def _neighbours(self, senses: Iterable[int]) -> dict[int, list[str]]:
        entries, rows = self.tokenizer.reader.entries, self._names.nearest(self.model, senses)
        return {sense: [entries[row] for row in rows[sense]] for sense in senses}

    def _sharers(self, senses: Iterable[int], but: str) -> dict[int, list[str]]:
        """For each sense, the words that give it the most weight when they stand alone."""
        words = [w for w in self.tokenizer.reader.entries[len(SPECIAL_TOKENS) :] if w != but]
        users: dict[int, Any] = {sense: Counter() for sense in senses}
        for word, (own,) in zip(words, self._senses([[word] for word in words]), strict=True):
            for sense, weight in own:
                if sense in users:
                    users[sense][word] = weight
        return {i: [word for word, _ in own.most_common(_SHARERS)] for i, own in users.items()}


def _merged(ids: list[int], weights: list[float]) -> list[tuple[int, float]]:
    """Heads that agree are added up, unused slots are dropped, and the heaviest comes first."""
    senses: dict[int, float] = {}
    for sense, weight in zip(ids, weights, strict=True):
        if weight > 0:
            senses[sense] = senses.get(sense, 0) + weight
    return sorted(senses.items(), key=itemgetter(1), reverse=True)
