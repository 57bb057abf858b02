"""Where each stage keeps what it has finished, so that a run can be resumed."""

from pathlib import Path

CACHE = Path("runs", "vectors")


def write(path: Path, content: bytes) -> None:
    """The file is whole or absent, wherever a run is stopped."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_bytes(content)
    draft.replace(path)
