"""HTML pages: single files, with no script, that work offline."""

import re

import jinja2
from markupsafe import Markup, escape

from clements.pages.markdown import markdown
from clements_student.values import Json


def sentence(text: str) -> Markup:
    """Plain text in which only `code` is marked up."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def escaped_quickly(text: str) -> Markup:
    """For a picture's base64, which is long and has nothing to escape unless it is forged."""
    return escape(text) if any(sign in text for sign in "<>&'\"") else Markup(text)


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("clements.pages"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.filters |= {
    "markdown": markdown,
    "sentence": sentence,
    "escaped_quickly": escaped_quickly,
    "number": lambda x: f"{round(x, 2):g}",
}


def render(template: str, **values: Json) -> str:
    return TEMPLATES.get_template(template).render(values)
