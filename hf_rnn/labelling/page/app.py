"""The page's routes. Only the page itself may use them."""

import inspect
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from anyio import to_thread
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from ...core.errors import InputError
from ...serving.requests import body_of
from .session import Session

_FILES = {
    "/": "index.html",
    "/page.js": "page.js",
    "/panels.js": "panels.js",
    "/page.css": "page.css",
}
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
_ACTIONS = "state next_text text answer undo hint hunt edit_label disputed save"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}


def application(session: Session) -> Starlette:
    """Checking the host keeps out a site that has pointed its own name at this machine."""
    routes = [Route(path, partial(_file, name)) for path, name in _FILES.items()]
    routes += [
        Route(f"/{name}", partial(_act, getattr(session, name)), methods=["POST"])
        for name in _ACTIONS.split()
    ]
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])
    return Starlette(routes=routes, middleware=[hosts])


async def _file(name: str, request: Request) -> Response:
    path = Path(__file__).with_name("static") / name
    return FileResponse(path, headers=_HEADERS, media_type=_TYPES[path.suffix])


async def _act(action: Callable[..., Any], request: Request) -> Response:
    """A browser names the site that a request comes from, and no site can forge that."""
    if request.headers.get("origin") != f"http://{request.headers['host']}":
        raise HTTPException(403, "Only the labelling page itself may ask this.")
    try:
        given = inspect.signature(action).bind(**await body_of(request)).arguments
    except TypeError as error:
        raise HTTPException(400, str(error)) from error
    try:
        content, status = {"result": await to_thread.run_sync(partial(action, **given))}, 200
    except InputError as error:
        content, status = {"error": error.message}, 409
    return Response(json.dumps(content), status, _HEADERS, "application/json")
