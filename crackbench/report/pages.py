"""The HTML templates. Whatever is put into one is escaped."""

from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    """Return a page."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("crackbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(values)
