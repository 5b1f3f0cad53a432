"""One tab of the review page: the photo that it shows, and the edits that it makes and undoes."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

from nicegui import events, ui
from nicegui.elements import leaflet  # noqa: F401  (it offers Leaflet to the page's scripts)

from crackbench.errors import CrackbenchError
from crackbench.inspection import corrections as edits
from crackbench.inspection.page import contents
from crackbench.inspection.page.descriptions import edit_row
from crackbench.inspection.page.photos import Shown
from crackbench.inspection.page.session import Session
from crackbench.inspection.page.tools import TOOLS, Clicks, rejection
from crackbench.io.files import printable

STILL_ONE = "It is still one crack. Where it runs in a ring, split it in a second place too."


class Action(NamedTuple):
    """Something that a tab did: its photo's key, its entries' ids, and its name."""

    key: str
    entries: list[str]
    name: str


class View(ui.element, component="assets/page.js", dependencies=["assets/*_*.js"]):
    """The page in the browser. It emits ``call``, and is given the ``reply``."""


class Tab:
    """Answers the browser's calls in their order, each in another thread."""

    def __init__(self, session: Session) -> None:
        self._session, self._key, self._turn, self._revision = session, "", asyncio.Lock(), -1
        self._done, self._undone = list[Action](), list[Action]()
        self._shown: Shown | None = None
        self._news: contents.Data = {}  # what the browser has yet to be sent
        ui.add_css(Path(__file__).parent / "assets" / "review.css")
        ui.colors(primary="#0b57d0")
        self._view = View().on("call", self._answer)

    async def _answer(self, event: events.GenericEventArguments) -> None:
        calls: dict[str, Callable[..., object]] = dict(
            go=self._go,
            turn=lambda step: self._go(self._beside(step)),
            poll=self._poll,
            preview=lambda key, clicks: contents.preview(Clicks(self._photo(key), **clicks)),
            use=self._use,
            reject=self._reject,
            remove=lambda key, entry: self._apply(key, edits.Undo(entry)),
            review=self._review,
            match=lambda *sides: self._did("Joined two photos", self._session.match(*sides)),
            apart=self._take_apart,
            pair=lambda key, crack_id: contents.pair(self._photo(key), crack_id),
            undo=lambda: self._reverse(self._done, self._undone, "Undone"),
            redo=lambda: self._reverse(self._undone, self._done, "Redone"),
            train=self._session.write_training_set,
        )
        number, name, values = event.args["number"], event.args["name"], event.args["values"]
        reply: contents.Data = dict(fault="That failed. The terminal says why.")
        async with self._turn:
            try:
                reply = dict(result=await asyncio.to_thread(calls[name], *values))
            except (CrackbenchError, OSError) as error:
                reply = dict(fault=printable(str(error)))
            finally:
                news, self._news = self._news, {}
                self._view.run_method("reply", number, reply, news)

    def _poll(self) -> None:
        self._session.refresh()
        if self._revision != self._session.revision:
            self._go(self._key)

    def _go(self, key: str) -> None:
        """Show a photo as it stands. In place of an unknown one, show the first to be reviewed."""
        session, self._revision = self._session, self._session.revision
        if key not in session.photos:
            key = min(session.photos, key=lambda each: session.photos[each].reviewed)
        is_new, self._key = key != self._key, key
        try:
            self._show(session.show(key))
        except (CrackbenchError, OSError) as error:
            self._shown, about = None, contents.failure(session.photos[key], error)
            self._news = contents.survey(session) | dict(current=key, about=about)
        if is_new:
            Thread(target=session.prepare, args=(key, self._beside(1))).start()

    def _beside(self, step: int) -> str:
        keys = list(self._session.photos)
        return keys[(keys.index(self._key) + step) % len(keys)] if self._key in keys else ""

    def _show(self, shown: Shown) -> None:
        self._shown, about = shown, contents.about(shown, self._session.photos.values())
        self._news = contents.survey(self._session) | dict(current=self._key, about=about)

    def _photo(self, key: str) -> Shown:
        """Return the photo that the browser meant, unless the tab has left it since."""
        if not self._shown or key != self._key:
            raise CrackbenchError("That photo is no longer shown, so nothing was changed.")
        return self._shown

    def _use(self, key: str, tool: str, clicks: dict[str, Any], *answers: str) -> str:
        return self._apply(key, TOOLS[tool](Clicks(self._photo(key), **clicks), *answers))

    def _reject(self, key: str, crack_id: str) -> None:
        for crack in self._photo(key).photo.cracks:
            if crack.id == crack_id and not crack.only_gauged:
                self._apply(key, rejection(crack))

    def _review(self, key: str, is_reviewed: bool) -> None:
        """Mark a photo and go to the next that is not marked, or take its mark off."""
        self._photo(key)
        if saved := self._session.set_reviewed(key, reviewed=is_reviewed):
            name = "Marked as reviewed"
            self._did(name if is_reviewed else f"Undo of “{name}”", saved)
        if not is_reviewed:
            return
        keys = list(photos := self._session.photos)
        onward = keys[keys.index(key) + 1 :] + keys
        self._go(next((each for each in onward if not photos[each].reviewed), key))

    def _take_apart(self, key: str, place: edits.Place) -> None:
        self._photo(key)
        self._did("Taken off its map", self._session.take_apart(key, place))

    def _apply(self, key: str, edit: edits.Edit) -> str:
        """Save an edit, and remember it for Undo. Return what the engineer should be told."""
        before, saved = self._photo(key), self._session.edit(key, edit)
        after = self._saved(key)
        shown, named = (before, edit.of) if isinstance(edit, edits.Undo) else (after, saved[0].id)
        titles = (edit_row(shown, entry)["title"] for entry in shown.listed if entry.id == named)
        name = next(titles, "an edit")
        self._remember(f"Undo of “{name}”" if isinstance(edit, edits.Undo) else name, saved)
        is_same = len(before.photo.cracks) == len(after.photo.cracks)
        return STILL_ONE if isinstance(edit, edits.Split) and is_same else ""

    def _did(self, name: str, saved: list[edits.Entry]) -> None:
        self._saved(self._key)
        self._remember(name, saved)

    def _remember(self, name: str, saved: list[edits.Entry]) -> None:
        self._done.append(Action(self._key, [entry.id for entry in saved], name))
        self._undone.clear()

    def _reverse(self, source: list[Action], target: list[Action], word: str) -> str:
        """Take back the last of some actions, on its own photo. To redo is to undo an undo."""
        if not source:
            raise CrackbenchError(f"This tab has nothing to be {word.lower()}.")
        action = source.pop()
        saved = self._session.edit(action.key, *map(edits.Undo, action.entries))
        target.append(action._replace(entries=[entry.id for entry in saved]))
        return printable(f"{word} in {self._saved(action.key).photo.name}: {action.name}")

    def _saved(self, key: str) -> Shown:
        """Show a photo or a map after an edit. In place of a map that has changed, the first."""
        session = self._session
        self._key = key if key in session.photos else next(iter(session.photos))
        self._revision += 1  # the poll is for others' edits
        self._show(shown := session.show(self._key))
        return shown
