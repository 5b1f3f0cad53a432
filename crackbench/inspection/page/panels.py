"""The parts of the page round the photo."""

from collections.abc import Callable
from typing import Any

from nicegui import ui

from crackbench.inspection.outputs import COLOURS
from crackbench.inspection.page import contents
from crackbench.inspection.page.session import Session, Shown
from crackbench.inspection.page.widgets import RowList
from crackbench.io.files import count, printable

PAGE_ROWS = 50
MOST_REMARKS = 8


class PhotoList:
    """The survey's photos, a page at a time, so that their number costs nothing."""

    def __init__(self, session: Session, on_pick: Callable[[str], Any]) -> None:
        self._session, self._key = session, ""
        with ui.element("nav").classes("photos"):
            ui.label("Photos, the worst first").classes("heading")
            self._search = ui.input(placeholder="Find a photo", on_change=lambda: self._fill())
            self._search.props("dense outlined clearable")
            self._rows = RowList().on("pick", lambda event: on_pick(event.args))
            self._pages = ui.pagination(1, 1, on_change=lambda: self._fill()).props("input")
            if lacking := len(session.index.unmeasured):
                words = f"{count(lacking, 'photo')} not measured: see the report"
                ui.label(words).classes("heading")

    def show(self, key: str) -> None:
        """Show the photos as they stand, and turn to this one if it is new."""
        if key != self._key and key in (keys := self._keys()):
            self._key = key
            self._pages.set_value(keys.index(key) // PAGE_ROWS + 1)
        self._fill()

    def _keys(self) -> list[str]:
        sought = (self._search.value or "").casefold()
        return [key for key, row in self._session.rows.items() if sought in row.name.casefold()]

    def _fill(self) -> None:
        keys = self._keys()
        self._pages.max = pages = max(1, -(-len(keys) // PAGE_ROWS))
        self._pages.set_visibility(pages > 1)
        start = (min(self._pages.value or 1, pages) - 1) * PAGE_ROWS
        rows = [contents.photo_row(k, self._session.rows[k]) for k in keys[start:][:PAGE_ROWS]]
        self._rows.show(rows, self._key)


class SidePanel:
    """A photo's verdict, cracks, quantities and edits."""

    def __init__(self) -> None:
        with ui.element("aside").classes("side"):
            with ui.element().classes("about"):
                self._title, self._verdict, self._facts = (
                    ui.label().classes(name) for name in ("title", "verdict", "facts")
                )
                self._remarks = ui.element()
            ui.label("Cracks, the worst first").classes("heading")
            self.cracks = RowList().classes("cracks")
            headings = dict(width="Length by width", photo="Photo", all="Survey")
            columns = [
                dict(
                    name=name, field=name, label=label, align="left" if name == "width" else "right"
                )
                for name, label in headings.items()
            ]
            self._lengths = ui.table(rows=[], columns=columns, row_key="width")
            self._lengths.props("dense flat square hide-bottom")
            ui.label("Edits").classes("heading")
            self.edits = RowList().classes("edits")

    def show(self, session: Session, shown: Shown) -> None:
        """Show all but the cracks."""
        survey = shown.survey
        self._head(survey.name, contents.facts(survey), survey.notes[:MOST_REMARKS])
        self._verdict.set_text(survey.verdict.value)
        self._verdict.style(f"background: {COLOURS[survey.verdict][0]}")
        self._lengths.rows = contents.quantity_rows(survey, list(session.rows.values()))
        self.edits.show(contents.edit_rows(shown.entries))

    def show_failure(self, name: str, message: str) -> None:
        """Say why a photo cannot be shown."""
        self._head(name, "", [message])
        self._verdict.set_text("cannot be shown").style("background: var(--soft)")
        self._lengths.rows = []
        self.cracks.show([])
        self.edits.show([])

    def _head(self, name: str, facts: str, remarks: list[str]) -> None:
        self._title.set_text(printable(name))
        self._facts.set_text(facts)
        self._remarks.clear()
        with self._remarks:
            for remark in remarks:
                ui.label(printable(remark)).classes("remark")
