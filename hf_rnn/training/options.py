"""What a run was asked for, apart from its data."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Options:
    """`train` describes these."""

    recipe: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    from_: str | None = None
    vectors: str | None = None
    language: str | None = None
    seed: int = 0
    teacher: str | None = None
    teacher_labels: dict[str, str] = field(default_factory=dict)
    multi_label: bool = False
    regression: bool = False
    ignored_words: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
