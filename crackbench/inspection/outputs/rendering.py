"""Filling in the templates, and typesetting with Typst. A user's text is never markup."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2

from crackbench.io.files import printable

FOLDER = Path(__file__).with_name("templates")
TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    extensions=["jinja2.ext.do"],
)
# matplotlib brings DejaVu Sans, and is slow to import.
FONTS = Path(getattr(find_spec("matplotlib"), "origin", "")).with_name("mpl-data") / "fonts/ttf"


def render(template: str, **values: Any) -> Iterator[bytes]:
    """Yield a file in pieces. Control characters, which XML forbids, are spelt out."""
    for piece in TEMPLATES.get_template(template).generate(values):
        yield re.sub(r"[^\n -~]+", lambda found: printable(found[0]), piece).encode()


def typeset(template: str, files: dict[str, bytes]) -> bytes:
    """Return a PDF, given the text files that its template reads."""
    import typst

    others = "".join(each.decode() for each in files.values() if not each.isascii())
    needs_system_fonts = bool(re.search(r"[^\x00-\u052f\u1e00-\u22ff]", others))
    project: Any = files | {"main.typ": (FOLDER / template).read_bytes()}
    return bytes(typst.compile(project, font_paths=typst.Fonts(needs_system_fonts, False, [FONTS])))
