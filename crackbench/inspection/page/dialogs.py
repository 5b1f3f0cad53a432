"""The page's one dialog: it asks for a few values, or tells something."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager

from nicegui import ui

from crackbench.errors import CrackbenchError
from crackbench.inspection.corrections.records import MOST_LETTERS
from crackbench.io.files import printable


class Dialog(ui.dialog):
    """Its content is made anew each time."""

    def __init__(self) -> None:
        super().__init__()
        self.props("transition-duration=0 no-refocus")

    def ask(
        self, title: str, questions: Mapping[str, str], take: Callable[..., Awaitable[None]]
    ) -> None:
        """Ask, offering some answers. It stays open until ``take`` accepts those given."""

        async def submit() -> None:
            if not save.enabled:
                return
            save.disable()
            try:
                await take(*((field.value or "").strip() for field in fields))
                self.close()
            except (CrackbenchError, OSError) as error:
                fault.set_text(printable(str(error)))
                save.enable()

        with self._card(title):
            fields = [ui.input(label, value=value) for label, value in questions.items()]
            for field in fields:
                field.props(f"outlined maxlength={MOST_LETTERS}").on("keydown.enter", submit)
            fields[0].props("autofocus")
            fault = ui.label().classes("fault")
            with ui.element().classes("buttons"):
                ui.button("Cancel", on_click=self.close).props("flat no-caps")
                save = ui.button("Save", on_click=submit).props("unelevated no-caps")

    @contextmanager
    def telling(self, title: str) -> Iterator[None]:
        """Show the elements that are made in the block."""
        with self._card(title):
            yield
            with ui.element().classes("buttons"):
                ui.button("Close", on_click=self.close).props("flat no-caps")

    @contextmanager
    def _card(self, title: str) -> Iterator[None]:
        self.clear()
        with self, ui.card().classes("question"):
            ui.label(title).classes("title")
            yield
        self.open()
