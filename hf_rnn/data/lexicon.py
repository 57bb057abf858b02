"""The opinion lexicon of Hu and Liu (2004), or any two word lists in its format."""

from pathlib import Path

from ..core.errors import InputError
from ..core.normalization import normal_form
from .downloads import download, local_copy

BENCHMARK = "opinion_lexicon"


def load_lexicon(source: str | Path) -> dict[str, set[str]]:
    """The positive and the negative words of a folder, or of the published lexicon by name."""
    is_published = str(source) == BENCHMARK and not Path(source).exists()
    folder = local_copy(BENCHMARK) if is_published else Path(source)
    lexicon = {}
    for polarity in ("positive", "negative"):
        name = f"{polarity}-words.txt"
        path = folder / name if folder else download(name)
        if not path.is_file():
            raise InputError(
                f'{path} does not exist. --lexicon takes a folder with it, or "{BENCHMARK}".'
            )
        # The published lists are ASCII but for one Latin-1 word, which is lost; users' are UTF-8.
        lines = map(str.strip, path.read_text("utf-8-sig", errors="replace").splitlines())
        lexicon[polarity] = {
            normal_form(line) for line in lines if line and not line.startswith(";")
        }
    return lexicon
