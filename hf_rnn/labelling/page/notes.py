"""What a session keeps besides its answers, in a folder beside the table."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Self

from ...core.errors import InputError, first_line
from ...files.writing import write_bytes

_FILE = "notes.json"


@dataclass(frozen=True)
class Notes:
    """
    Attributes:
        labels: Each one's description, which may be empty.
        listed: What `--labels` has said so far. Given again, it brings back no renamed label.
        hints: For each word, the label that it means, or None if it means nothing.
        gauge: For each number of labelled texts, the accuracy and the two ends of its interval.
        model: The folder that the page last saved to, and so may replace.
    """

    multi_label: bool
    labels: dict[str, str] = field(default_factory=dict)
    listed: dict[str, str] = field(default_factory=dict)
    hints: dict[str, str | None] = field(default_factory=dict)
    gauge: list[list[float]] = field(default_factory=list)
    model: str | None = None

    @classmethod
    def read(cls, folder: Path, multi_label: bool, listed: Mapping[str, str]) -> Self:
        path = folder / _FILE
        try:
            notes = cls(**json.loads(path.read_bytes())) if path.exists() else cls(multi_label)
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{path} is damaged: {first_line(error)} Mend or delete it."
            ) from error
        if multi_label and not notes.multi_label:
            raise InputError(
                "These answers were given with one label a text. Leave out --multi-label, or name "
                "a new file with --out."
            )
        notes.labels.update(pair for pair in listed.items() if pair not in notes.listed.items())
        notes.listed.update(listed)
        return notes

    def write(self, folder: Path) -> None:
        write_bytes(folder / _FILE, json.dumps(asdict(self), indent=1).encode())
