import functools

import hypothesis
import hypothesis.strategies as st
import pytest

from hf_rnn.core.word_reader import SPECIAL_TOKENS, WordReader
from hf_rnn.data.languages import splitting_rules


@functools.cache
def reader_of(language, *words):
    return WordReader(
        [*SPECIAL_TOKENS, *words],
        language=language,
        rules=splitting_rules(language.split(",")),
        stand_ins=True,
        reading_version=2,
        multilingual=True,
    )


def typed(text, language):
    return [text[start:end] for start, end in reader_of(language).spans(text)]


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("zh", "我们|明天|去|北京|参加|会议|。"),
        ("zh", "我|的|iPhone|坏|了|，|请|联系|ann@example.org|谢谢"),
        ("zh", "球員|在|決賽|中|受傷"),
        ("th", "ฉัน|ทำ|อาหาร"),
        ("ja", "この|映画|は|とても|面白い|です|。"),
        ("ja", "コンピューター|を|買い|まし|た"),
        ("th", "อาหาร|อร่อย|มาก"),
    ],
)
def test_scripts_without_spaces_are_split_into_words(language, words):
    assert "|".join(typed(words.replace("|", ""), language)) == words


def test_a_model_of_several_languages_splits_each():
    assert typed("It isn't im Büro, 北京很大.", "de,en,zh")[:6] == [
        "It",
        "is",
        "n't",
        "im",
        "Büro",
        ",",
    ]


@pytest.mark.parametrize("language", ["de", "fr", "ja", "th", "tr", "zh", "de,en"])
@hypothesis.given(
    text=st.text("aAbzZéßİıяЯ北決²ʼーャかเาก่\u0301\u064eع.,!?-'’()«»\"。、:1 ", max_size=25)
)
def test_words_cover_a_text_and_both_ways_of_reading_it_agree(language, text):
    reader = reader_of(language)
    spans = reader.spans(text)
    assert "".join(text[start:end] for start, end in spans) == text.replace(" ", "")
    assert reader.forms_within_limits(text)[0] == [reader.form(text[a:b]) for a, b in spans]


@pytest.mark.parametrize(
    ("language", "spellings"),
    [
        ("de", ["Straße", "STRASSE", "strasse"]),
        ("de", ["schön", "scho\u0308n", "SCHÖN"]),
        ("el", ["κόσμος", "ΚΌΣΜΟΣ"]),
        ("ar", ["كتاب", "كِتَاب", "كتـــاب"]),
        ("zh", ["决赛", "決賽"]),
        ("th", ["ทำ", "ท\u0e4d\u0e32"]),
        ("tr,en", ["ışık", "IŞIK"]),
    ],
)
def test_spellings_of_one_word_are_one_form(language, spellings):
    assert len(set(map(reader_of(language).form, spellings))) == 1


@pytest.mark.parametrize(
    ("word", "stems"),
    [
        ("Meeresoberfläche", ["meeres", "oberfläche"]),
        ("kitaplarımızdan", ["kitaplar"]),
        ("библиотеками", ["библиотека"]),
        ("oberfläcke", ["oberfläche"]),
        ("boerfläche", ["oberfläche"]),
        ("meerschweinchen", ["meer"]),
        ("alarmeerkennung", []),
        ("qqqq", []),
    ],
)
def test_an_unknown_word_is_read_by_its_stems(word, stems):
    reader = reader_of("de", "meer", "meeres", "oberfläche", "kitap", "kitaplar", "библиотека")
    (ids,) = reader.word_inputs([word])["stand_in_ids"]
    assert [reader.entries[each] for each in ids if each] == stems
