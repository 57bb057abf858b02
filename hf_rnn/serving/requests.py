"""Reading a request's body, and refusing one that is wrong or too large."""

import json
from collections.abc import Mapping
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ..core.errors import listing

MAX_BYTES, MAX_TEXTS, MAX_EXPLAINED_CHARACTERS = 1_000_000, 10_000, 200_000

# What each option may be, besides null.
_NUMBER, _NAME = ("a number", (int, float)), ("a string", (str,))
Kinds = Mapping[str, tuple[str, tuple[type, ...]]]
PREDICT_OPTIONS: Kinds = {"min_score": _NUMBER, "min_familiarity": _NUMBER}
EXPLAIN_OPTIONS: Kinds = {**PREDICT_OPTIONS, "method": _NAME, "target": _NAME, "against": _NAME}
PIPELINE_OPTIONS: Kinds = {"top_k": ("a whole number", (int,)), "function_to_apply": _NAME}


async def body_of(request: Request) -> dict[str, Any]:
    too_large = HTTPException(413, f"A request may have at most {MAX_BYTES:,} bytes.")
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    content = bytearray()
    async for part in request.stream():
        content += part
        if len(content) > MAX_BYTES:
            raise too_large
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise HTTPException(400, 'The body must be a JSON object, like {"texts": ["A text."]}.')
    return body


def texts_in(body: dict[str, Any], key: str, most_characters: int = MAX_BYTES) -> list[str]:
    """Take them out of the body. A null among them is a missing text."""
    texts = body.pop(key, None)
    texts = [texts] if isinstance(texts, str) else texts
    if not isinstance(texts, list) or not set(map(type, texts)) <= {str, type(None)}:
        raise HTTPException(400, f'"{key}" must be a string or a list of strings.')
    texts = [text or "" for text in texts]
    if len(texts) > MAX_TEXTS or sum(map(len, texts)) > most_characters:
        limits = f"{MAX_TEXTS:,} texts, of {most_characters:,} characters in all"
        raise HTTPException(413, f"This request may have at most {limits}.")
    return texts


def options_in(given: Any, kinds: Kinds) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise HTTPException(400, '"parameters" must be a JSON object.')
    for name, value in given.items():
        if name not in kinds:
            raise HTTPException(
                400, f'There is no option "{name:.40}". Choose from: {listing(kinds)}.'
            )
        if value is not None and type(value) not in kinds[name][1]:
            raise HTTPException(400, f'"{name}" must be {kinds[name][0]}.')
    return {name: value for name, value in given.items() if value is not None}
