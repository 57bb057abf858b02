"""The output folder: checkpoints while a run lasts, and the model only once it is whole."""

import errno
import hashlib
import json
import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import transformers
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ..core.checksums import seal
from ..core.errors import InputError, first_line, listing
from ..files.model_folders import (
    discard,
    finish_replacing,
    holds_own_model,
    model_files,
    replace_model,
)
from ..hub.cards import model_card
from ..models.modeling_base import WordPreTrainedModel
from ..models.tokenization_word import WordTokenizer
from ..progress import is_main_process
from .loop.weights import KEPT_FILE, Packed
from .recipes import RECIPE_FILE, Recipe

logger = logging.getLogger(__name__)

ANSWERS_FILE, _LOCK = "teacher_labels.csv", ".lock"
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class OutputFolder:
    """A run writes under `.training` and moves the finished files up, so a model that was
    already there survives a failed run, and other files there survive a finished one."""

    def __init__(self, path: str | os.PathLike[str], *, resume: bool) -> None:
        self.path = Path(path).expanduser()
        self.work, self.answers = self.path / ".training", self.path / ANSWERS_FILE
        self._resume = resume and self.work.is_dir()

    @classmethod
    @contextmanager
    def claimed(cls, path: str | os.PathLike[str], resume: bool, overwrite: bool) -> Iterator[Self]:
        """The folder, for this run alone, unless it holds something that must not be replaced."""
        with _locked(Path(path).expanduser()):
            folder = cls(path, resume=resume)
            if is_main_process():
                finish_replacing(folder.path)
            if not holds_own_model(folder.path) and (theirs := model_files(folder.path)):
                raise InputError(
                    f"{path} holds no hf_rnn model, but has files that one would replace: "
                    f"{listing(file.name for file in theirs)}. Name another folder with --out."
                )
            is_empty = all(entry.name in (_LOCK, ANSWERS_FILE) for entry in folder.path.glob("*"))
            if overwrite or folder._resume or is_empty:
                yield folder
            elif folder.work.is_dir():
                raise InputError(
                    f"{path} holds an unfinished run. Carry on with --resume, or start again "
                    "with --overwrite."
                )
            elif folder.answers.exists():
                raise InputError(
                    f"{path} already has a model. Add --overwrite, which keeps the teacher's "
                    "answers there and asks for none of them again."
                )
            else:
                raise InputError(
                    f"{path} already exists. Name another folder with --out, or add --overwrite."
                )

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """Say how to carry on if the run inside is stopped, or fills the disk."""
        shows_bars = transformers.logging.is_progress_bar_enabled()
        transformers.logging.disable_progress_bar()  # It would draw one at every checkpoint.
        try:
            yield
        except KeyboardInterrupt:
            logger.warning("Stopped. To carry on, repeat the command with --resume.")
            raise
        except (OSError, SafetensorError) as error:
            # safetensors gives the system's reason only in words.
            if not any(os.strerror(code) in str(error) for code in _FULL):
                raise
            raise InputError(
                f"Could not write to {self.path}: {first_line(error)}\n"
                "Free some space, then repeat the command with --resume."
            ) from error
        finally:
            if shows_bars:
                transformers.logging.enable_progress_bar()

    def stage(self, name: str) -> "OutputFolder":
        """A place for the checkpoints of another stage of the run, which `begin` clears."""
        return OutputFolder(self.work / name, resume=self._resume)

    def begin(self, identity: Iterable[object]) -> None:
        """Clear the way for the run that `identity` describes. Only the main process calls this."""
        digest = hashlib.sha256()
        for part in identity:
            digest.update(ascii(part).encode())
        stamp = self.work / "identity"
        if self.resumes():
            if stamp.read_text() != digest.hexdigest():
                raise InputError(
                    f"The run in {self.path} had other data or settings. Repeat its command with "
                    "--resume, or start again with --overwrite in place of it."
                )
            for checkpoint in self.work.glob("checkpoint-*"):
                if not (checkpoint / KEPT_FILE).exists():
                    shutil.rmtree(checkpoint)
            return
        shutil.rmtree(self.work, ignore_errors=True)
        self.work.mkdir(parents=True)
        stamp.write_text(digest.hexdigest())

    def resumes(self) -> bool:
        return self._resume and self.last_checkpoint() is not None

    def last_checkpoint(self) -> Path | None:
        whole = (file.parent for file in self.work.glob(f"checkpoint-*/{KEPT_FILE}"))
        return max(whole, key=lambda folder: int(folder.name.split("-")[1]), default=None)

    def finish(
        self,
        model: WordPreTrainedModel,
        tokenizer: WordTokenizer,
        recipe: Recipe,
        record: dict[str, Any],
        more: Mapping[str, bytes] | None = None,
        weights: Packed | None = None,
    ) -> None:
        """Save the model, with `more` files by name, and perhaps other `weights` than its own."""
        draft = self.work / "finished"
        shutil.rmtree(draft, ignore_errors=True)
        model.save_pretrained(draft, **weights._asdict() if weights else {})
        tokenizer.save_pretrained(draft)
        (draft / RECIPE_FILE).write_text(recipe.to_toml(), encoding="utf-8")
        (draft / "training.json").write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        (draft / "README.md").write_text(
            str(model_card(draft, self.path.resolve().name)), encoding="utf-8"
        )
        for name, content in (more or {}).items():
            (draft / name).write_bytes(content)
        seal(draft)
        replace_model(self.path, draft)
        discard(self.work)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock is the operating system's, so it ends with its process, however that ends."""
    new = [each for each in (path.absolute(), *path.absolute().parents) if not os.path.exists(each)]
    nearest = new[-1].parent if new else path
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Name a folder with --out.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write to {nearest}. Name another folder with --out.")
    if not is_main_process():  # Under `accelerate launch`, only that one takes it.
        yield
        return
    path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"Another run is writing to {path}. Wait for it, or name another folder with --out."
        ) from error
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file, and leaves that to the lock.
            (path / _LOCK).unlink()
        lock.release()
        with suppress(OSError):  # The folders that a refused run has made are empty.
            for folder in new:
                folder.rmdir()
