import pytest

from hf_rnn.data.vectors import mapped, word_lists
from tests.support import tiny_encoder
from tests.training.languages import rows


@pytest.fixture
def _short_lists(monkeypatch):
    for name, count in {"_WORDS_IN_ALL": 600, "_SAMPLED_WORDS": 200, "_ENGLISH_WORDS": 50}.items():
        monkeypatch.setattr(word_lists, name, count)
    monkeypatch.setattr(word_lists, "ENTRIES", len(word_lists.symbols()) + 900)


@pytest.fixture
def _stand_in(tmp_path, monkeypatch, _short_lists):
    letters = sorted(set("".join([*word_lists.entries(["de", "ja"]), *map(str, rows("de", "ja"))])))
    tiny_encoder(tmp_path / "encoder", [*letters, *(f"##{c}" for c in letters)], hidden_size=384)
    monkeypatch.setattr(mapped, "ENCODER", str(tmp_path / "encoder"))
    monkeypatch.setattr(mapped, "_ENCODER_FILES", ())
