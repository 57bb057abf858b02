"""Putting a model on the Hub as one whole folder, in one commit."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id

from ..core.checksums import seal
from ..core.errors import InputError, first_line
from ..files.model_folders import DATA_FILES
from ..loading import load
from ..predictors.locating import locate_own
from .cards import AUDIT_FILE, card_for_hub, public_recipe, without_path

_LOG_IN = "Log in with `hf auth login`, or set HF_TOKEN, using a token that may write."


def push(
    model: str | os.PathLike[str],
    repo_id: str,
    *,
    private: bool | None = None,
    public: bool = False,
) -> str:
    """Upload a model's weights, config, tokenizer, code and card, and return its address.

    If the folder has an `audit.json` from `hf-rnn audit --json`, its figures go into the card.

    Args:
        private: The default: a new repository is private, and a public one is refused. False is
            the same as `public`.
        public: Make the repository public, whether it is new or not.
    """
    if private and public:
        raise InputError("Choose one of --private and --public.")
    check_upload(repo_id)
    with tempfile.TemporaryDirectory() as scratch:
        stage(model, Path(scratch), repo_id)
        return upload(Path(scratch), repo_id, private=not (public or private is False))


def stage(model: str | os.PathLike[str], folder: Path, repo_id: str) -> None:
    """Fill `folder` with what is fit to publish. Nothing else in the model's folder is read."""
    source, loaded = locate_own(str(model), "pushed"), load(model)
    config = loaded.model.config
    stored = {"architectures": config.architectures}
    config.vector_source = without_path(config.vector_source or "") or None
    loaded.model.save_pretrained(folder)
    loaded.tokenizer.save_pretrained(folder)
    # The original weights are kept: they may be in fewer bits, or have a decoder as well.
    config.update(stored)
    config.save_pretrained(folder)
    for name in ("model.safetensors", "training.json", "training.png"):
        if (source / name).exists():
            shutil.copyfile(source / name, folder / name)
    seal(folder)
    if (source / "recipe.toml").exists():
        (folder / "recipe.toml").write_text(
            public_recipe((source / "recipe.toml").read_text("utf-8")), "utf-8"
        )
    try:
        (folder / "README.md").write_text(card_for_hub(source, repo_id), "utf-8")
    except json.JSONDecodeError as error:
        raise InputError(
            f"{source / AUDIT_FILE} is not the output of `hf-rnn audit --json`. Write it again."
        ) from error


def check_upload(repo_id: str) -> None:
    """Refuse, before any work is done, an upload that cannot succeed."""
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(f'"{repo_id}" is not a repository id. Use USER/NAME.') from error
    if get_token() is None:
        raise InputError(f"There is no Hugging Face token. {_LOG_IN}")


def upload(
    folder: Path, repo_id: str, repo_type: str = "model", *, private: bool, **creation: Any
) -> str:
    api = HfApi()
    try:
        address = api.create_repo(
            repo_id, exist_ok=True, private=private, repo_type=repo_type, **creation
        )
        info: Any = api.repo_info(address.repo_id, repo_type=repo_type)
        if private and not info.private:
            raise InputError(
                f"{repo_id} exists and is public. Add --public to publish there, or choose "
                "another name."
            )
        files = {f.relative_to(folder).as_posix(): f for f in folder.rglob("*") if f.is_file()}
        # What an earlier upload had and this one lacks must not stay beside it.
        old = {each.rfilename for each in info.siblings or ()} - files.keys()
        stale = [name for name in old if name in DATA_FILES or name.endswith(".whl")]
        operations: list[Any] = [CommitOperationAdd(name, files[name]) for name in sorted(files)]
        operations += map(CommitOperationDelete, sorted(stale))
        message = "Upload with hf_rnn"
        api.create_commit(address.repo_id, operations, commit_message=message, repo_type=repo_type)
        if info.private and not private:
            api.update_repo_settings(address.repo_id, private=False, repo_type=repo_type)
    except InputError:
        raise
    except HfHubHTTPError as error:
        status = error.response.status_code
        if status in (401, 403):
            raise InputError(f"The Hub refused the token for {repo_id}. {_LOG_IN}") from error
        if status == 402:
            raise InputError(f"The Hub needs a paid plan for {repo_id}.") from error
        if status == 404:
            raise InputError(
                f"The Hub does not know {repo_id}. Check the name before the slash."
            ) from error
        raise InputError(
            f"The Hub answered {status}: {error.server_message or first_line(error)}. Try again."
        ) from error
    except ValueError as error:
        raise InputError(f"The Hub would not take the card: {error}\nMend README.md.") from error
    except Exception as error:  # The client's network errors have no base class of their own.
        raise InputError(
            f"The connection to the Hub failed ({first_line(error)}). Push again; no part "
            "of a commit is ever shown."
        ) from error
    return str(address)
