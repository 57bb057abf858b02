"""The routes, as an ASGI application."""

import dataclasses
import hmac
import json
import logging
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from anyio import CapacityLimiter, to_thread
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from ..core.classifier import Classifier
from ..core.errors import InputError
from ..core.network import Network
from ..core.results import Prediction
from . import requests
from .metrics import Metrics

logger = logging.getLogger(__name__)

FINGERPRINT_HEADER = "X-Model-Fingerprint"
# The kernel reads so much sooner than a thread could be handed the work.
_QUICK_CHARACTERS, _QUICK_TEXTS = 2000, 16

Handler = Callable[[Request], Awaitable[Response]]


class Service:
    """
    Args:
        info: What `/info` tells besides the labels and the limits. It has the `fingerprint`.
        key: If there is one, every route but `/health` needs it as a bearer token.
    """

    def __init__(self, classifier: Classifier, info: dict[str, Any], key: str | None) -> None:
        self._classifier, self._key, self._labels = classifier, key, classifier.predictor.labels
        limits = {
            "bytes": requests.MAX_BYTES,
            "texts": requests.MAX_TEXTS,
            "explained_characters": requests.MAX_EXPLAINED_CHARACTERS,
        }
        kind = {"labels": self._labels.names, "problem_type": self._labels.problem_type}
        self._info, self._headers = (
            kind | info | {"limits": limits},
            {FINGERPRINT_HEADER: info["fingerprint"]},
        )
        self._metrics = Metrics(self._labels.names, {"fingerprint": info["fingerprint"]})
        # Explanations wait in a queue of their own. Threads cannot share other people's models.
        self._is_ours, self._explaining = (
            isinstance(classifier.predictor, Network),
            CapacityLimiter(1),
        )
        self._predicting = CapacityLimiter(2) if self._is_ours else self._explaining

    def application(self) -> Starlette:
        posted = {"/": self._pipeline, "/predict": self._predict, "/explain": self._explain}
        got = {"/health": self._health, "/info": self._about, "/metrics": self._measured}
        routes = [
            Route(path, self._guarded(path, handler), methods=[method])
            for method, handlers in (("POST", posted), ("GET", got))
            for path, handler in handlers.items()
        ]
        return Starlette(routes=routes, exception_handlers={HTTPException: self._unrouted})

    def _guarded(self, path: str, handler: Handler) -> Handler:
        async def guarded(request: Request) -> Response:
            started = time.perf_counter()
            try:
                self._check_key(path, request)
                response = await handler(request)
            except HTTPException as error:
                response = self._json({"error": error.detail}, error.status_code)
            except InputError as error:
                response = self._json({"error": str(error)}, 400)
            except ClientDisconnect:
                response = self._json({"error": "The request was cut short."}, 400)
            except Exception as error:  # Its message may quote a text, so stays out of the log.
                logger.error("A request to %s failed with %s.", path, type(error).__name__)
                response = self._json({"error": "The model failed on this request."}, 500)
            timer = self._metrics.seconds.labels(path, response.status_code)
            timer.observe(time.perf_counter() - started)
            return response

        return guarded

    def _check_key(self, path: str, request: Request) -> None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.encode("latin-1"), (self._key or "").encode())
        if self._key and path != "/health" and not (is_right and scheme.lower() == "bearer"):
            raise HTTPException(401, 'Send the API key in the header "Authorization: Bearer KEY".')

    def _json(self, content: Any, status: int = 200) -> Response:
        return Response(
            json.dumps(content, default=_fields), status, self._headers, "application/json"
        )

    async def _unrouted(self, request: Request, error: Any) -> Response:
        routes = "POST to /, /predict or /explain, or GET /health, /info or /metrics."
        return self._json({"error": f"{error.detail}. {routes}"}, error.status_code)

    async def _predictions(self, texts: list[str], **options: Any) -> list[Prediction]:
        predict = partial(self._classifier.predict, texts, **options)
        is_quick = len(texts) <= _QUICK_TEXTS and sum(map(len, texts)) <= _QUICK_CHARACTERS
        if is_quick and self._is_ours:
            results = predict()
        else:
            results = await to_thread.run_sync(predict, limiter=self._predicting)
        self._metrics.count(results)
        return results

    async def _predict(self, request: Request) -> Response:
        texts = requests.texts_in(body := await requests.body_of(request), "texts")
        options = requests.options_in(body, requests.PREDICT_OPTIONS)
        return self._json(await self._predictions(texts, **options))

    async def _explain(self, request: Request) -> Response:
        body = await requests.body_of(request)
        texts = requests.texts_in(body, "texts", requests.MAX_EXPLAINED_CHARACTERS)
        options = requests.options_in(body, requests.EXPLAIN_OPTIONS)

        def explain() -> tuple[Any, Response]:
            return (results := self._classifier.explain(texts, **options)), self._json(results)

        results, response = await to_thread.run_sync(explain, limiter=self._explaining)
        self._metrics.count(results)
        return response

    async def _pipeline(self, request: Request) -> Response:
        """As Hugging Face's API answers: for each text, its labels from the most probable."""
        texts = requests.texts_in(body := await requests.body_of(request), "inputs")
        options = requests.options_in(body.get("parameters") or {}, requests.PIPELINE_OPTIONS)
        own = "softmax" if self._labels.compete else "sigmoid"
        own = own if self._labels.are_probabilities else "none"
        if options.get("function_to_apply", own) != own:
            raise InputError(f'For this model, "function_to_apply" can only be "{own}".')
        if (count := options.get("top_k", len(self._labels.names))) < 1:
            raise InputError('"top_k" must be at least 1.')
        answers = []
        for result in await self._predictions(texts):
            ranked = sorted(result.scores.items(), key=lambda pair: -pair[1])[:count]
            answers.append([{"label": label, "score": score} for label, score in ranked])
        return self._json(answers)

    async def _health(self, request: Request) -> Response:
        return self._json({"status": "ok"})

    async def _about(self, request: Request) -> Response:
        return self._json(self._info)

    async def _measured(self, request: Request) -> Response:
        return Response(
            generate_latest(self._metrics.registry), 200, self._headers, CONTENT_TYPE_LATEST
        )


def _fields(result: Any) -> dict[str, Any]:
    return {field.name: getattr(result, field.name) for field in dataclasses.fields(result)}
