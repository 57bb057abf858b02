"""Self-contained HTML, for a file or a notebook. It has no script and loads nothing."""

import functools
from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from ..results.audit import AuditReport
from . import audit_lists, highlights, safe_text, wording
from .highlights import Card


def explanation_fragment(card: Card) -> str:
    return _render("explanations.html", cards=[card], model=None)


def explanations_page(cards: Sequence[Card], model: str = "") -> str:
    body = _render("explanations.html", cards=cards, model=model)
    return _page("Explanations", body)


def audit_fragment(audit: AuditReport, model: str = "") -> str:
    return _render("audit.html", audit=audit, context=audit.context, model=model)


def audit_page(audit: AuditReport, model: str = "") -> str:
    return _page("Explanation audit", audit_fragment(audit, model))


def _page(title: str, body: str) -> str:
    return _render("page.html", title=title, body=Markup(body))


def _render(template: str, **values: Any) -> str:
    return safe_text.printable(_environment().get_template(template).render(**values))


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(highlights=highlights, wording=wording, lists=audit_lists)
    environment.filters.update(signed=highlights.signed, excerpt=safe_text.excerpt)
    return environment
