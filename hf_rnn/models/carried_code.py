"""Saving the code that lets a checkpoint run without the package."""

import importlib.util
import re
from pathlib import Path
from typing import Any

# transformers copies the files that are imported as siblings, and leaves these imports as they are.
_CORE_IMPORT = re.compile(r"^from hf_rnn\.core\.(\w+) import", re.MULTILINE)
_SIBLING_IMPORT = re.compile(r"^from \.(\w+) import", re.MULTILINE)


class CarriesCode:
    """For a config, a tokenizer or a model. It comes before the class of transformers."""

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> Any:
        saved = super().save_pretrained(save_directory, *args, **kwargs)  # type: ignore[misc]
        _add_core(Path(save_directory))
        return saved

    def _upload_modified_files(self, working_dir: Any, *args: Any, **kwargs: Any) -> Any:
        """With `push_to_hub=True`, this is called before `save_pretrained` returns."""
        _add_core(Path(working_dir))
        return super()._upload_modified_files(working_dir, *args, **kwargs)  # type: ignore[misc]


def _add_core(folder: Path) -> None:
    """Make siblings of the core's files that the copied models import."""
    needed, copied = set[str](), set[str]()
    for own in Path(__file__).parent.glob("[a-z]*.py"):
        copy = folder / own.name
        if copy.exists() and _CORE_IMPORT.search(code := copy.read_text("utf-8")):
            needed.update(_CORE_IMPORT.findall(code))
            copy.write_text(_CORE_IMPORT.sub(r"from .\1 import", code), "utf-8")
    while name := min(needed - copied, default=None):
        found = importlib.util.find_spec(f"hf_rnn.core.{name}")
        assert found is not None
        assert found.origin is not None
        code = Path(found.origin).read_text("utf-8")
        (folder / f"{name}.py").write_text(code, "utf-8")
        needed.update(_SIBLING_IMPORT.findall(code))
        copied.add(name)
