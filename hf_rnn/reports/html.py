"""Self-contained HTML, for a file or a notebook. It has no script and loads nothing."""

import functools
from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from . import highlights, wording
from .highlights import Result


def explanation_fragment(explanation: Result) -> str:
    return _render("explanations.html", explanations=[explanation], model=None)


def explanations_page(explanations: Sequence[Result], model: str = "") -> str:
    body = _render("explanations.html", explanations=explanations, model=model)
    return _page("Explanations", body)


def audit_fragment(audit: Result, model: str = "") -> str:
    return _render("audit.html", audit=audit, model=model)


def audit_page(audit: Result, model: str = "") -> str:
    return _page("Explanation audit", audit_fragment(audit, model))


def _page(title: str, body: str) -> str:
    return _render("page.html", title=title, body=Markup(body))


def _render(template: str, **values: Any) -> str:
    return highlights.printable(_environment().get_template(template).render(**values))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(highlights=highlights, wording=wording)
    environment.filters.update(signed=highlights.signed, tidy=highlights.without_breaks)
    return environment
