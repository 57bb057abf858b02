"""Which languages a run's model is for, and how it reads them."""

import logging
from collections.abc import Iterable, Sequence

from ...core.errors import InputError, listing
from ...core.word_reader import READING_VERSION, SPECIAL_TOKENS, WordReader
from ...data import languages
from ...data.languages import ENGLISH
from ...data.vectors import bundled, mapped
from ...models.torch_predictor import TorchPredictor
from ..recipes import ClassifierTraining

logger = logging.getLogger(__name__)


def asked_languages(
    option: str | None, start: TorchPredictor | None, source: str | None
) -> list[str]:
    """Those that the options settle, which may be none."""
    asked = [] if option is None else languages.named(option)
    if start is None:
        return asked or [ENGLISH] * (source == bundled.NAME)
    own = start.reader.language
    if asked and not set(asked) <= set(languages.named(own)):
        raise InputError(f'--from names a model for "{own}". Leave out it or --language.')
    return start.reader.languages


def found_languages(texts: Sequence[str], label_texts: Iterable[str]) -> list[str]:
    """Labels often have English names in any language, so they count only if there are no texts."""
    shares = languages.found_in(texts or [" ".join(label_texts)])
    names = [
        languages.name_of(code) + f" {share:.0%}" * (len(shares) > 1)
        for code, share in shares.items()
    ]
    subject = "The texts are" if texts else "The labels' names are"
    logger.info("%s in %s. --language overrides this.", subject, listing(names, 20))
    return list(shares)


def check_readable(texts: Sequence[str], reader: WordReader) -> None:
    """A model that reads only English cannot be taught another language by fine-tuning."""
    if reader.languages == [ENGLISH] and not reader.multilingual:
        shares = languages.found_in(texts)
        if shares.get(ENGLISH, 0) < 0.5:
            raise InputError(
                f"The texts are in {languages.name_of(next(iter(shares)))}, and --from names a "
                "model for English. Leave out --from. If they are English, add --language en."
            )


def reader_for(
    start: TorchPredictor | None,
    codes: Sequence[str],
    source: str | None,
    settings: ClassifierTraining,
    ignored: list[str],
) -> WordReader:
    if start:
        rules, is_multilingual = start.reader.splitter.rules, start.reader.multilingual
    else:
        is_multilingual = source == mapped.NAME
        is_plain = list(codes) == [ENGLISH] and not is_multilingual
        rules = None if is_plain else languages.splitting_rules(codes)
    return WordReader(
        start.reader.entries if start else SPECIAL_TOKENS,
        language=",".join(codes),
        rules=rules,
        keep_punctuation=settings.keep_punctuation,
        ignored_words=ignored,
        ignored_digests=start.reader.ignored_digests if start else (),
        reading_version=READING_VERSION,
        multilingual=is_multilingual,
        max_words=settings.max_length,
    )
