"""Self-contained HTML, for a file or a notebook. It has no script and loads nothing."""

import functools
from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from . import highlights, wording
from .highlights import Result


def explanation_fragment(explanation: Result) -> str:
    return _render("explanations.html", explanations=[explanation])


def explanations_page(explanations: Sequence[Result]) -> str:
    return _page("Explanations", _render("explanations.html", explanations=explanations))


def audit_fragment(audit: Result) -> str:
    from .plots import word_probabilities

    # matplotlib has escaped the words in its SVG.
    plots = [Markup(word_probabilities(plot)) for plot in audit["word_probabilities"]]
    return _render("audit.html", audit=audit, plots=plots)


def audit_page(audit: Result) -> str:
    return _page("Explanation audit", audit_fragment(audit))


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
    return environment
