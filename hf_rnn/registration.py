"""Registering the models with the Auto classes, once someone imports transformers."""

import importlib
import pkgutil
import sys
from types import ModuleType

from wrapt import register_post_import_hook

from . import models


def register_with_transformers() -> None:
    """Now if transformers is loaded, and otherwise when it is: importing it takes seconds."""
    # A model's own module may be the first to import transformers, as it is when a model is
    # unpickled. Its classes do not exist yet at that point, so its end is watched too.
    ours = [each.name for each in pkgutil.iter_modules(models.__path__, f"{models.__name__}.")]

    def register(imported: ModuleType) -> None:
        others = (sys.modules.get(name) for name in ours if name != imported.__name__)
        if "transformers" in sys.modules and not any(map(_is_being_imported, others)):
            importlib.import_module(".predictors.families", __package__)

    for name in [*ours, "transformers"]:
        register_post_import_hook(register, name)


def _is_being_imported(module: ModuleType | None) -> bool:
    return getattr(module and module.__spec__, "_initializing", False)
