"""The HTML templates. Whatever is put into one is escaped."""

from functools import cache
from typing import Any

import jinja2
import msgspec

from crackbench.report.overlays import FILLS


def render(template: str, **values: Any) -> str:
    """Return a page."""
    return _templates().get_template(template).render(values)


@cache  # compiling a template takes longer than filling it in
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("crackbench.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"fills": FILLS, "as_builtins": msgspec.to_builtins}
    return templates
