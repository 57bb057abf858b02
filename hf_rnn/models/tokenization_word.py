"""The tokenizer of all model families: one id per word."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from transformers import BatchEncoding, PreTrainedTokenizer
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy

from hf_rnn.core.splitting_rules import SplittingRules
from hf_rnn.core.stand_ins import MAX_STAND_INS
from hf_rnn.core.word_reader import (
    MASK,
    PAD,
    RULES_FILE,
    SEP,
    SPECIAL_TOKENS,
    SPELLING_WIDTH,
    UNK,
    VOCAB_FILE,
    WordReader,
    entries_in,
)
from hf_rnn.core.word_splitting import Span

from .carried_code import CarriesCode

_PADDING: dict[str, Any] = {
    "char_ids": [0] * SPELLING_WIDTH,
    "stand_in_ids": [0] * MAX_STAND_INS,
    "vote_ids": 0,
    "offset_mapping": (0, 0),
}


class WordTokenizer(CarriesCode, PreTrainedTokenizer):
    """Normalizes text, splits it by spaCy's rules, and looks each word up in lower case.

    A word outside the vocabulary becomes `<DIGIT>` if it is a number and `<UNK>` otherwise.
    Nothing is added around a text; the two texts of a pair get `<SEP>` between them. A special
    token typed in a text is ordinary text. With `is_split_into_words`, each item is one word.

    Args:
        vocab_file: A file with one entry a line, the special tokens first.
        words: The vocabulary without its special tokens, in place of `vocab_file`.
        language: A language code, or several between commas.
        keep_punctuation: Whether to keep words that have no letter or digit.
        spell: Whether to emit `char_ids`, for models that read character n-grams.
        stand_ins: Whether to emit `stand_in_ids`: for each `<UNK>`, the entries that its spelling
            suggests, padded with 0.
        votes: Whether to emit `vote_ids`: `input_ids`, with a misspelt word's correction in place
            of `<UNK>`.
        rules_file: The saved splitting rules. Without them, spaCy is imported on first use.
        rules: The rules themselves, in place of `rules_file`.
        ignored_words: Words or phrases that are left out of every text, in any letter case.
        ignored_digests: The hashes under which those are saved.
        reading_version: From 2, an address, a long number or a key is read as a placeholder, and
            Turkish has its own lower case. From 4, so is a file's path, a number may have any dash
            or digit, and a script without spaces is split even where there is no list of words.
        multilingual: Whether it reads for the multilingual vectors: spellings are folded, and an
            unknown word's stand-ins are its stems.
    """

    _auto_class = "AutoTokenizer"
    vocab_files_names: ClassVar[dict[str, str]] = {
        "vocab_file": VOCAB_FILE,
        "rules_file": RULES_FILE,
    }

    def __init__(
        self,
        vocab_file: str | None = None,
        *,
        words: Sequence[str] = (),
        language: str = "en",
        keep_punctuation: bool = True,
        spell: bool = False,
        stand_ins: bool = False,
        votes: bool = False,
        rules_file: str | None = None,
        rules: SplittingRules | None = None,
        ignored_words: Sequence[str] = (),
        ignored_digests: Sequence[str] = (),
        reading_version: int = 1,
        multilingual: bool = False,
        **kwargs: Any,
    ) -> None:
        settings: dict[str, Any] = {
            "language": language,
            "keep_punctuation": keep_punctuation,
            "spell": spell,
            "stand_ins": stand_ins,
            "votes": votes,
            "reading_version": reading_version,
            "multilingual": multilingual,
        }
        self.language, self.keep_punctuation, self.spell = language, keep_punctuation, spell
        entries = list(dict.fromkeys([*SPECIAL_TOKENS, *words]))
        if vocab_file:
            entries = entries_in(Path(vocab_file).read_text("utf-8"))
        if rules_file:
            rules = SplittingRules.from_json(Path(rules_file).read_text("utf-8"))
        self._reader = WordReader(
            entries,
            rules=rules,
            ignored_words=ignored_words,
            ignored_digests=ignored_digests,
            **settings,
        )
        settings["ignored_digests"] = self._reader.ignored_digests
        defaults = {"pad_token": PAD, "unk_token": UNK, "mask_token": MASK, "sep_token": SEP}
        optional = {"char_ids": spell, "stand_in_ids": stand_ins, "vote_ids": votes}
        kwargs["model_input_names"] = ["input_ids", "attention_mask"]
        kwargs["model_input_names"] += [name for name, emitted in optional.items() if emitted]
        kwargs["split_special_tokens"] = True
        super().__init__(**settings | defaults | kwargs)

    @property
    def reader(self) -> WordReader:
        """What does the work, brought up to date with any added words and a changed limit."""
        self._reader.ids.update(self._added_tokens_encoder)
        self._reader.max_words = self.model_max_length
        return self._reader

    @property
    def vocab_size(self) -> int:
        return len(self._reader.entries)

    def get_vocab(self) -> dict[str, int]:
        return self._reader.ids | self._added_tokens_encoder

    def save_vocabulary(
        self, save_directory: str, filename_prefix: str | None = None
    ) -> tuple[str, ...]:
        contents = {VOCAB_FILE: "".join(f"{entry}\n" for entry in self._reader.entries)}
        if rules := self._reader.splitter.rules:
            contents[RULES_FILE] = rules.to_json()
        prefix = f"{filename_prefix}-" if filename_prefix else ""
        Path(save_directory, prefix + RULES_FILE).unlink(missing_ok=True)  # Another language's.
        for name, content in contents.items():
            Path(save_directory, prefix + name).write_text(content, encoding="utf-8")
        return tuple(str(Path(save_directory, prefix + name)) for name in contents)

    def _tokenize(self, text: str, **kwargs: Any) -> list[str]:
        return [self._reader.form(text[start:end]) for start, end in self._reader.spans(text)]

    def _convert_token_to_id(self, token: str) -> int:
        return self._reader.id_of(token)

    def _convert_id_to_token(self, index: int) -> str:
        return self._reader.entries[index]

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        return int(pair)

    def _encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        *,
        padding_strategy: PaddingStrategy = PaddingStrategy.DO_NOT_PAD,
        is_split_into_words: bool = False,
        return_tensors: str | None = None,
        **options: Any,
    ) -> BatchEncoding:
        """Replaces the stock method, which knows neither offsets nor a second per-word input."""
        if options.get("return_overflowing_tokens"):
            raise NotImplementedError("WordTokenizer does not return overflowing tokens.")
        single = isinstance(text, str) or (
            is_split_into_words and all(isinstance(w, str) for w in text)
        )
        texts, pairs = ([text], [text_pair]) if single else (text, text_pair or [None] * len(text))
        rows = [
            self._encode_row(first, second, is_split_into_words, options)
            for first, second in zip(texts, pairs, strict=True)
        ]
        padded = self.pad(
            rows or {name: [] for name in self.model_input_names},
            padding=padding_strategy,
            max_length=options.get("max_length"),
            pad_to_multiple_of=options.get("pad_to_multiple_of"),
            padding_side=options.get("padding_side"),
            return_attention_mask=options.get("return_attention_mask"),
        )
        if return_tensors is None:
            return BatchEncoding(
                {key: column[0] if single else column for key, column in padded.items()}
            )
        arrays = {key: _stack(key, column) for key, column in padded.items()}
        return BatchEncoding(arrays, tensor_type=return_tensors)

    def _located_words(self, text: Any, is_split: bool) -> list[tuple[str, Span]]:
        if is_split:
            flags = zip(text, self._reader.ignored(list(map(self._reader.form, text))), strict=True)
            return [(word, (0, len(word))) for word, is_ignored in flags if not is_ignored]
        if not isinstance(text, str):
            raise TypeError(f"A text must be a string, not {type(text).__name__}.")
        return [(text[start:end], (start, end)) for start, end in self._reader.spans(text)]

    def _encode_row(
        self, text: Any, pair: Any, is_split: bool, options: dict[str, Any]
    ) -> dict[str, Any]:
        first: Any = self._located_words(text, is_split)
        second: Any = None if pair is None else self._located_words(pair, is_split)
        separator = [("", (0, 0))] * (pair is not None and options.get("add_special_tokens", True))
        strategy = options.get("truncation_strategy", TruncationStrategy.DO_NOT_TRUNCATE)
        if strategy != TruncationStrategy.DO_NOT_TRUNCATE and options.get("max_length"):
            surplus = len(first) + len(separator) + len(second or []) - options["max_length"]
            first, second, _ = self.truncate_sequences(first, second, surplus, strategy)
        located = first + separator + (second or [])

        inputs = self.reader.word_inputs([word for word, _ in located])
        special = np.zeros(len(located), dtype=int)
        if separator:
            special[len(first)] = 1
            for name in inputs.keys() & {"input_ids", "vote_ids"}:
                inputs[name][len(first)] = self.sep_token_id
        row: dict[str, Any] = {key: values.tolist() for key, values in inputs.items()}
        if options.get("return_offsets_mapping"):
            row["offset_mapping"] = [span for _, span in located]
        if options.get("return_special_tokens_mask"):
            row["special_tokens_mask"] = special.tolist()
        if options.get("return_length"):
            row["length"] = len(located)
        return row

    def _pad(self, encoded_inputs: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        padded = super()._pad(encoded_inputs, *args, **kwargs)
        left = (kwargs.get("padding_side") or self.padding_side) == "left"
        for key in _PADDING.keys() & padded.keys():
            filler = [_PADDING[key]] * (len(padded["input_ids"]) - len(padded[key]))
            padded[key] = filler + list(padded[key]) if left else list(padded[key]) + filler
        return padded


def _stack(key: str, column: list[Any]) -> np.ndarray:
    """A column as one integer array, which keeps its last dimension even if every text is empty."""
    try:
        array = np.array(column, dtype=np.int64)
    except ValueError as error:
        raise ValueError(
            "Texts of different lengths need padding=True to form a tensor."
        ) from error
    return (
        array.reshape(len(column), 0, *np.shape(_PADDING[key]))
        if key in _PADDING and not array.size
        else array
    )
