"""The tokenizer of all model families: one id per word."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from transformers import BatchEncoding, PreTrainedTokenizer
from transformers.tokenization_utils_base import TruncationStrategy
from transformers.utils import PaddingStrategy

from .word_splitting import Span, WordSplitter, is_number, normal_form

PAD, UNK, DIGIT, MASK, SEP = SPECIAL_TOKENS = ("<PAD>", "<UNK>", "<DIGIT>", "<MASK>", "<SEP>")

MAX_TEXT_CHARACTERS = 1_000_000
_SPLIT_WHOLE = 20_000  # Past this many characters, it pays to stop at the last word that is read.

# A spelling is a start mark, the word's code points, an end mark and zeros, cut to this width.
SPELLING_WIDTH = 20
_START, _END = "\x02", "\x03"

_PADDING: dict[str, Any] = {"char_ids": [0] * SPELLING_WIDTH, "offset_mapping": (0, 0)}


class WordTokenizer(PreTrainedTokenizer):
    """Splits text with spaCy, lower-cases it, and looks each word up.

    A word outside the vocabulary becomes `<DIGIT>` if it is a number and `<UNK>` otherwise.
    Nothing is added around a text; the two texts of a pair get `<SEP>` between them. A special
    token typed in a text is ordinary text. With `is_split_into_words`, each item is one word.

    Args:
        vocab_file: A file with one entry a line, the special tokens first.
        words: The vocabulary without its special tokens, in place of `vocab_file`.
        language: A spaCy language code.
        keep_punctuation: Whether to keep words that have no letter or digit.
        spell: Whether to emit `char_ids`, for models that read spelling.
    """

    _auto_class = "AutoTokenizer"
    vocab_files_names: ClassVar[dict[str, str]] = {"vocab_file": "vocab.txt"}

    def __init__(
        self,
        vocab_file: str | None = None,
        *,
        words: Sequence[str] = (),
        language: str = "en",
        keep_punctuation: bool = True,
        spell: bool = False,
        **kwargs: Any,
    ) -> None:
        if vocab_file is None:
            self._entries = list(dict.fromkeys([*SPECIAL_TOKENS, *words]))
        else:
            self._entries = Path(vocab_file).read_text(encoding="utf-8").split("\n")[:-1]
        self._ids = {entry: index for index, entry in enumerate(self._entries)}
        self.language, self.keep_punctuation, self.spell = language, keep_punctuation, spell
        self._splitter = WordSplitter(language)
        defaults = {"pad_token": PAD, "unk_token": UNK, "mask_token": MASK, "sep_token": SEP}
        kwargs["model_input_names"] = ["input_ids", "attention_mask"] + ["char_ids"] * spell
        kwargs["split_special_tokens"] = True
        super().__init__(
            language=language, keep_punctuation=keep_punctuation, spell=spell, **defaults | kwargs
        )

    @property
    def vocab_size(self) -> int:
        return len(self._entries)

    def get_vocab(self) -> dict[str, int]:
        return self._ids | self._added_tokens_encoder

    def save_vocabulary(
        self, save_directory: str, filename_prefix: str | None = None
    ) -> tuple[str]:
        path = Path(
            save_directory, f"{filename_prefix}-vocab.txt" if filename_prefix else "vocab.txt"
        )
        path.write_text("".join(f"{entry}\n" for entry in self._entries), encoding="utf-8")
        return (str(path),)

    def spans(self, text: str) -> list[Span]:
        """The start and end of each word in `text`."""
        return self._without_punctuation(text, self._splitter.spans(text))

    def spans_within_limits(self, text: str) -> tuple[list[Span], bool]:
        """The words that a model reads, and whether the text goes on after them."""
        head, most = text[:MAX_TEXT_CHARACTERS], self.model_max_length
        spans = self._splitter.spans(head, most if self.keep_punctuation else math.inf)
        spans = self._without_punctuation(head, spans)
        return (spans[:most], True) if len(spans) > most else (spans, len(head) < len(text))

    def inputs_within_limits(self, text: str) -> tuple[dict[str, np.ndarray], bool]:
        """`spans_within_limits`, with the model's inputs in place of the words' places."""
        if self.keep_punctuation and len(text) <= _SPLIT_WHOLE:
            forms, most = self._splitter.forms(text), self.model_max_length
            return self._form_inputs(forms[:most]), len(forms) > most
        spans, truncated = self.spans_within_limits(text)
        return self.word_inputs([text[start:end] for start, end in spans]), truncated

    def _without_punctuation(self, text: str, spans: list[Span]) -> list[Span]:
        if self.keep_punctuation:
            return spans
        return [(start, end) for start, end in spans if any(map(str.isalnum, text[start:end]))]

    def word_inputs(self, words: Sequence[str]) -> dict[str, np.ndarray]:
        """The model's inputs for words as typed, each an array with one row per word."""
        return self._form_inputs(list(map(normal_form, words)))

    def _form_inputs(self, forms: list[str]) -> dict[str, np.ndarray]:
        listed, otherwise = self._ids.get, self._convert_token_to_id_with_added_voc
        inputs = {
            "input_ids": np.array([listed(form) or otherwise(form) for form in forms], np.int32)
        }
        if self.spell:
            # NumPy stores a fixed-width string as its code points, cut or padded with zeros.
            marked = np.array([_START + form + _END for form in forms], f"U{SPELLING_WIDTH}")
            inputs["char_ids"] = marked.view(np.int32).reshape(-1, SPELLING_WIDTH)
        return inputs

    def _tokenize(self, text: str, **kwargs: Any) -> list[str]:
        return [normal_form(text[start:end]) for start, end in self.spans(text)]

    def _convert_token_to_id(self, token: str) -> int:
        index = self._ids.get(token)
        return self._ids[DIGIT if is_number(token) else UNK] if index is None else index

    def _convert_id_to_token(self, index: int) -> str:
        return self._entries[index]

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
            return [(word, (0, len(word))) for word in text]
        if not isinstance(text, str):
            raise TypeError(f"A text must be a string, not {type(text).__name__}.")
        return [(text[start:end], (start, end)) for start, end in self.spans(text)]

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

        inputs = self.word_inputs([word for word, _ in located])
        special = np.zeros(len(located), dtype=int)
        if separator:
            inputs["input_ids"][len(first)], special[len(first)] = self.sep_token_id, 1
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
        array.reshape(len(column), 0, len(_PADDING[key]))
        if key in _PADDING and not array.size
        else array
    )
