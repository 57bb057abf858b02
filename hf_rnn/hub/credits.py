"""The credit that must go wherever a model's vocabulary goes."""

import json
from pathlib import Path

from ..core.checksums import TOKENIZER_FILE

WORDFREQ = (
    "Its list of words comes from Robyn Speer's `wordfreq`, whose data is under CC BY-SA 4.0, and "
    "which draws on the freely available SUBTLEX lists of Marc Brysbaert and his colleagues."
)


def write_notice(folder: Path) -> None:
    """For a copy of a model that has no card."""
    reading = json.loads((folder / TOKENIZER_FILE).read_bytes())
    if reading.get("language", "en") != "en" or reading.get("multilingual"):
        (folder / "NOTICE.md").write_text(f"This is an `hf_rnn` model. {WORDFREQ}\n", "utf-8")
