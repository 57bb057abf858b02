import pandas
import pytest

from hf_rnn.core.errors import InputError
from hf_rnn.data import languages
from hf_rnn.data.vectors import word_lists

GERMAN = [
    "Die Lieferung kam leider viel zu spät.",
    "Ich möchte meine Bestellung stornieren.",
    "Wo finde ich die Rechnung vom letzten Monat?",
    "Das Gerät funktioniert seit gestern nicht mehr.",
]
ENGLISH = [f"My {thing} has not arrived yet." for thing in ("card", "order", "parcel", "refund")]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (GERMAN, {"de"}),
        (GERMAN + ENGLISH, {"de", "en"}),
        ([text.upper() for text in GERMAN], {"de"}),
        ([f"<p>{text}</p> https://example.org/help/orders" for text in GERMAN], {"de"}),
        (["この映画はとても面白かった。"], {"ja"}),
        (["อาหารอร่อยมาก"], {"th"}),
        (["Rechnung Versand Reklamation"], {"de"}),
        ([f"{text} ({n} days)" for text in ENGLISH for n in range(25)] + GERMAN[:2], {"en"}),
        (["aspirin ibuprofen metformin lisinopril"], {"en"}),
        (["kubectl nginx grpc", "xkq zzt vbn", "foo bar baz"], {"en"}),
        (["arroz con pollo", "pico de gallo", "tres leches cake", "carne asada tacos"], {"en"}),
        (["12 Camino del Rio, San Diego", "4 La Jolla Blvd", "9 Via Santa Rosa"], {"en"}),
        (["salsa", "tango", "merengue"], {"en"}),
        (["¯\\_(ツ)_/¯ ok", "( ͡° ͜ʖ ͡°) ಠ_ಠ", "σ^2 = Σ(x-μ) over n"], {"en"}),
        (["", "12 34", "🙂"], {"en"}),
        ([], {"en"}),
    ],
)
def test_the_languages_are_found(texts, expected):
    assert set(languages.found_in(texts)) == expected


def test_every_real_set_is_found_in_its_own_language(real_data):
    files = [*real_data.glob("languages/*/train.csv"), *real_data.glob("tasks/*/train.csv")]
    assert len(files) > 11
    for file in files:
        expected = file.parent.name[-2:] if file.parts[-3] == "languages" else "en"
        texts = pandas.read_csv(file, nrows=300)["text"].tolist()
        footer = " Sent from my phone. Please think of the environment before you print this mail."
        for own in (texts, [text + footer for text in texts[:150]]):
            assert list(languages.found_in(own)) == [expected], file


@pytest.mark.parametrize(
    ("option", "codes"),
    [("DE", ["de"]), ("deu, pt-BR,de", ["de", "pt"]), ("zh_TW", ["zh"]), ("xx", ["xx"])],
)
def test_codes_are_taken_as_people_write_them(option, codes):
    assert languages.named(option) == codes


@pytest.mark.parametrize("option", ["german", "qq", "", "de,../en"])
def test_what_is_no_code_is_refused(option):
    with pytest.raises(InputError, match="names no language"):
        languages.named(option)


@pytest.mark.parametrize("codes", [["de"], ["th"], ["xx"], ["en", "de", "es", "ru", "zh"]])
def test_a_vocabulary_has_a_fixed_size_and_words_of_every_script(codes):
    entries = word_lists.entries(codes)
    assert len(entries) == word_lists.ENTRIES
    assert {"!", "music", "музыка", "音乐", "musik"} <= entries.keys()
