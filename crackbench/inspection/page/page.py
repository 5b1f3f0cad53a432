"""One tab of the review page: what its buttons, keys and clicks do."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from nicegui import background_tasks, events, ui

from crackbench.errors import CrackbenchError
from crackbench.inspection import corrections as edits
from crackbench.inspection.page import contents
from crackbench.inspection.page.dialogs import Dialog
from crackbench.inspection.page.panels import PhotoList, SidePanel
from crackbench.inspection.page.session import REPORT, Session, Shown
from crackbench.inspection.page.tiles import TILE_PX
from crackbench.inspection.page.tools import ADD, SELECT, TOOLS, Clicks, Tool, rejection
from crackbench.inspection.page.widgets import PhotoView
from crackbench.io.files import count, printable

Step = Callable[..., Awaitable[None]]

STYLE = Path(__file__).parent / "assets" / "review.css"
POLL_S = 1.0  # for what another tab or command has changed
LEAST_REACH_PX = 3
STILL_ONE = "It is still one crack. Where it runs in a ring, split it in a second place too."
TITLES = dict(project="Project", inspector="Inspector", date="Date, if not that of the photos")
KEYS = {
    "R": "Mark as reviewed, and go on",
    "N, B": "Next photo, and back",
    "W": "Zoom to the next crack",
    "Delete": "Reject the selected crack",
    "O": "Outline on and off",
    "F": "Fit the photo",
    "Enter": "Finish a line or a region",
    "Backspace": "Take back a click",
    "Esc": "Cancel",
    "Ctrl+Z, Ctrl+Y": "Undo, redo",
} | {tool.key.upper(): tool.label for tool in TOOLS}


class Page:
    """A tab. Its steps run one at a time and in order, and their work in other threads."""

    def __init__(self, session: Session, key: str) -> None:
        unreviewed = (key for key, row in session.rows.items() if not row.reviewed)
        self._key = key if key in session.rows else next(unreviewed, next(iter(session.rows)))
        self._session, self._turn, self._revision = session, asyncio.Lock(), -1
        self._tool, self._outline = SELECT, True
        self._clicks: Clicks | None = None
        self._selected: int | None = None
        self._lay_out()

    def _lay_out(self) -> None:
        def button(label: str, icon: str, step: Step, *given: Any) -> ui.button:
            made = ui.button(label, icon=icon, color=None, on_click=lambda: self._do(step, *given))
            return made.props("flat no-caps")

        def tool(label: str, icon: str, key: str, step: Step, *given: Any) -> ui.button:
            made = button(label, icon, step, *given).props("stack")
            made.props["title"] = f"{label} ({key})"
            return made

        name = printable(self._session.folder.root.resolve().name)
        ui.add_css(STYLE)
        ui.colors(primary="#0b57d0")
        with ui.element("header").classes("bar"):
            ui.label(f"Review of {name}").classes("name")
            self._status = ui.label().classes("status")
            button("Keys", "keyboard", self._tell_keys).props("dense")
            button("Project", "badge", self._ask_titles).props("dense")
            button("Training set", "school", self._write_training_set).props("dense")
            report = ui.button("Report", icon="description")
            report.props(f"unelevated no-caps href=survey/{REPORT} target=_blank")
        self._photos = PhotoList(self._session, partial(self._do, self._go))
        with ui.element("section").classes("stage"):
            with ui.element().classes("tools"):
                self._buttons = {
                    t.label: tool(t.label, t.icon, t.key.upper(), self._choose, t) for t in TOOLS
                }
                tool("Undo", "undo", "Ctrl+Z", self._undo).classes("apart")
                tool("Redo", "redo", "Ctrl+Y", self._redo)
                self._outlined = tool("Outline", "visibility", "O", self._switch_outline)
                tool("Fit", "fit_screen", "F", self._fit)
            self._view = PhotoView()
            with ui.element().classes("foot"):
                self._hint = ui.label().classes("hint")
                self._finisher = button("Finish", "done", self._finish)
                button("", "chevron_left", self._turn_by, -1).props("dense aria-label=Back")
                button("", "chevron_right", self._turn_by, 1).props("dense aria-label=Next")
                self._marker = ui.button(on_click=lambda: self._do(self._switch_reviewed))
                self._marker.props("unelevated no-caps icon=check_circle")
        self._side, self._dialog = SidePanel(), Dialog()
        self._dialog.on("hide", lambda: self._do(self._drop_question))
        self._view.on("ready", lambda: self._do(self._go, self._key))
        self._view.on("place", lambda event: self._do(self._click, event.args))
        self._view.on("finish", lambda: self._do(self._finish))
        self._side.cracks.on("pick", lambda event: self._do(self._look_at, event.args))
        self._side.cracks.on("act", lambda event: self._do(self._reject, event.args))
        self._side.edits.on("pick", lambda event: self._do(self._look_at_edit, event.args))
        self._side.edits.on("act", lambda event: self._do(self._apply, edits.Undo(event.args)))
        ui.keyboard(self._press, repeating=False, ignore=["input", "textarea"])
        ui.timer(POLL_S, lambda: self._do(self._poll), immediate=False)
        self._outlined.classes("on")
        self._photos.show(self._key)
        self._show_status()

    async def _do(self, step: Step, *given: Any) -> None:
        async with self._turn:
            try:
                await step(*given)
            except (CrackbenchError, OSError) as error:
                ui.notify(printable(str(error)), type="negative", position="top")

    async def _press(self, event: events.KeyEventArguments) -> None:
        steps: dict[str, Step] = {tool.key: partial(self._choose, tool) for tool in TOOLS}
        steps |= dict(r=self._mark_reviewed, o=self._switch_outline, f=self._fit, w=self._look_on)
        steps |= dict(n=partial(self._turn_by, 1), b=partial(self._turn_by, -1))
        steps |= dict(enter=self._finish, backspace=self._take_back, escape=self._cancel)
        steps |= {"delete": lambda: self._reject(self._selected), "?": self._tell_keys}
        if event.modifiers.ctrl or event.modifiers.meta or event.modifiers.alt:
            steps = dict(z=self._redo if event.modifiers.shift else self._undo, y=self._redo)

        async def unless_asking(step: Step) -> None:
            if not self._dialog.value:
                await step()

        if event.action.keydown and (step := steps.get(event.key.name.lower())):
            await self._do(unless_asking, step)

    # Going through the photos

    async def _go(self, key: str) -> None:
        if not (row := self._session.rows.get(key)):
            return
        self._key, self._clicks, self._selected = key, None, None
        ui.navigate.history.replace(f"?photo={key}")
        self._photos.show(key)
        try:
            shown = await asyncio.to_thread(self._session.show, key)
        except CrackbenchError as error:
            self._view.run_method("close")
            self._side.show_failure(row.name, str(error))
            return
        height, width = shown.survey.size
        self._view.run_method("open", dict(key=key, width=width, height=height, tile=TILE_PX))
        self._show(shown)
        background_tasks.create(asyncio.to_thread(self._session.prepare, key, self._beside(1)))

    def _beside(self, step: int) -> str:
        keys = list(self._session.rows)
        return keys[(keys.index(self._key) + step) % len(keys)]

    async def _turn_by(self, step: int) -> None:
        await self._go(self._beside(step))

    async def _poll(self) -> None:
        await asyncio.to_thread(self._session.refresh)
        if self._key not in self._session.rows:
            await self._go(next(iter(self._session.rows)))
        elif self._clicks and self._revision != self._session.revision:
            places, self._revision = self._clicks.places, self._session.revision
            self._show(await asyncio.to_thread(self._session.show, self._key), places)
        self._show_status()

    # Showing

    def _show(self, shown: Shown, places: tuple[tuple[float, float], ...] = ()) -> None:
        reach_px = self._clicks.reach_px if self._clicks else LEAST_REACH_PX
        self._clicks, self._revision = Clicks(shown, places, reach_px), shown.revision
        self._selected = None
        self._side.show(self._session, shown)
        self._photos.show(self._key)
        is_reviewed = shown.survey.corrections.reviewed
        self._marker.set_text("Reviewed" if is_reviewed else "Mark as reviewed")
        self._marker.props(f"color={'green-8' if is_reviewed else 'primary'}")
        self._show_status()
        self._show_clicks(overlay=contents.overlay(shown.survey))

    def _show_clicks(self, **more: Any) -> None:
        tool, clicks = self._tool, self._clicks
        places = clicks.places if clicks else ()
        can_finish = tool.open_ended and len(places) >= tool.clicks
        draft: dict[str, Any] = dict(places=places, aiming=tool is not SELECT, open=can_finish)
        if clicks and "snapped" in vars(clicks):
            draft |= dict(line=clicks.snapped[:, :2].round(1).tolist())
        elif not tool.on_cracks:
            draft |= dict(line=places, dashed=True, closed=True)
        for label, button in self._buttons.items():
            button.classes(**{"add" if label == tool.label else "remove": "on"})
        self._hint.set_text(tool.hint + " Press Enter to finish." * can_finish)
        self._finisher.set_visibility(can_finish)
        if clicks:
            rows = contents.crack_rows(clicks.shown.survey, self._selected)
            self._side.cracks.show(rows, self._selected)
        self._view.run_method("set", dict(draft=draft, selected=self._selected, **more))

    def _show_status(self) -> None:
        session = self._session
        if session.is_writing:
            outputs = "Writing the report…"
        elif session.is_current:
            outputs = "The report is up to date."
        else:
            outputs = printable(session.failure) or "All edits are saved."
        reviewed = sum(row.reviewed for row in session.rows.values())
        self._status.set_text(f"{reviewed:,} of {len(session.rows):,} photos reviewed. {outputs}")

    async def _switch_outline(self) -> None:
        self._outline = not self._outline
        self._outlined.classes(toggle="on")
        self._view.run_method("set", dict(outline=self._outline))

    async def _fit(self) -> None:
        self._view.run_method("fit")

    async def _look_at(self, number: int) -> None:
        for finding in self._clicks.shown.survey.findings if self._clicks else ():
            if finding.crack.number == number:
                points = np.vstack([branch.points for branch in finding.crack.branches])
                self._selected = number
                self._view.run_method("look", [points.min(0).tolist(), points.max(0).tolist()])
                self._show_clicks()

    async def _look_at_edit(self, entry_id: str) -> None:
        for entry in self._in_force():
            if entry.id == entry_id and (places := contents.places_of(entry.edit)):
                self._view.run_method("look", places)

    async def _look_on(self) -> None:
        if self._clicks and (ranked := contents.worst_first(self._clicks.shown.survey)):
            numbers = [finding.crack.number for finding in ranked]
            place = numbers.index(self._selected) + 1 if self._selected in numbers else 0
            await self._look_at(numbers[place % len(numbers)])

    # Editing

    async def _choose(self, tool: Tool) -> None:
        self._tool = tool
        await self._forget_clicks()

    async def _forget_clicks(self) -> None:
        self._clicks = self._clicks and Clicks(self._clicks.shown)
        self._show_clicks()

    async def _drop_question(self) -> None:
        if self._clicks and self._tool.questions and len(self._clicks.places) >= self._tool.clicks:
            await self._forget_clicks()

    async def _cancel(self) -> None:
        self._selected = None
        await self._choose(self._tool if self._clicks and self._clicks.places else SELECT)

    async def _take_back(self) -> None:
        if self._clicks and self._clicks.places:
            await self._hold(replace(self._clicks, places=self._clicks.places[:-1]))

    async def _click(self, click: dict[str, Any]) -> None:
        if not self._clicks or click.get("photo") != self._key or self._dialog.value:
            return
        tool, (height, width) = self._tool, self._clicks.shown.survey.size
        x, y = np.clip((click["x"], click["y"]), -0.5, (width - 0.5, height - 0.5)).tolist()
        places, reach_px = (*self._clicks.places, (x, y)), max(LEAST_REACH_PX, click["reach"])
        clicks = replace(self._clicks, places=places, reach_px=reach_px)
        crack = clicks.crack_at((x, y)) if tool is SELECT else None
        crack = clicks.cracks[-1] if tool.on_cracks else crack
        self._selected = crack.number if crack else None
        if tool is SELECT:
            self._show_clicks()
        elif tool.open_ended or len(places) < tool.clicks:
            await self._hold(clicks)
        elif tool.questions:
            await self._hold(clicks)
            self._dialog.ask(tool.label, dict.fromkeys(tool.questions, ""), self._answered)
        else:
            await self._make(clicks)

    async def _hold(self, clicks: Clicks) -> None:
        if self._tool is ADD and len(clicks.places) >= ADD.clicks:
            await asyncio.to_thread(lambda: clicks.snapped)
        self._clicks = clicks
        self._show_clicks()

    async def _finish(self) -> None:
        if self._clicks and self._tool.open_ended and len(self._clicks.places) >= self._tool.clicks:
            await self._make(self._clicks)

    async def _answered(self, *answers: str) -> None:
        async with self._turn:
            if self._clicks and self._clicks.places:
                await self._make(self._clicks, *answers)

    async def _make(self, clicks: Clicks, *answers: str) -> None:
        if make := self._tool.make:
            await self._apply(edit := await asyncio.to_thread(make, clicks, *answers))
            before, after = (len(c.shown.survey.findings) for c in (clicks, self._clicks or clicks))
            if isinstance(edit, edits.Split) and before == after:
                ui.notify(STILL_ONE, position="top")

    async def _apply(self, edit: edits.Edit) -> None:
        self._show(await asyncio.to_thread(self._session.edit, self._key, edit))

    async def _reject(self, number: int | None) -> None:
        for finding in self._clicks.shown.survey.findings if self._clicks else ():
            if finding.crack.number == number and not finding.crack.only_gauged:
                await self._apply(rejection(finding.crack))

    def _in_force(self) -> list[edits.Entry]:
        """Return the photo's entries as this tab shows them, the last first."""
        return edits.in_force(self._clicks.shown.entries)[::-1] if self._clicks else []

    async def _undo(self) -> None:
        if self._clicks and self._clicks.places:
            await self._take_back()
        elif done := [e for e in self._in_force() if not isinstance(e.edit, edits.Undo)]:
            await self._apply(edits.Undo(done[0].id))

    async def _redo(self) -> None:
        entries = self._clicks.shown.entries if self._clicks else []
        undos = {entry.id for entry in entries if isinstance(entry.edit, edits.Undo)}
        for entry in self._in_force():
            if not isinstance(entry.edit, edits.Undo):
                return
            if entry.edit.of not in undos:
                await self._apply(edits.Undo(entry.id))
                return

    async def _mark_reviewed(self) -> None:
        if self._clicks and not self._clicks.shown.survey.corrections.reviewed:
            await self._apply(edits.Reviewed(self._clicks.shown.photo.snapshot.mask_digest))
        keys = list(rows := self._session.rows)
        onward = keys[keys.index(self._key) + 1 :] + keys
        with suppress(StopIteration):
            await self._go(next(key for key in onward if not rows[key].reviewed))

    async def _switch_reviewed(self) -> None:
        if not (self._clicks and self._clicks.shown.survey.corrections.reviewed):
            await self._mark_reviewed()
            return
        for entry in self._in_force():
            if isinstance(entry.edit, edits.Reviewed):
                await self._apply(edits.Undo(entry.id))

    # The survey as a whole

    async def _tell_keys(self) -> None:
        with self._dialog.telling("Keys"), ui.element().classes("keys"):
            for words in (words for pair in KEYS.items() for words in pair):
                ui.label(words)

    async def _ask_titles(self) -> None:
        async def take(*answers: str) -> None:
            changes = {name: answer or None for name, answer in zip(TITLES, answers, strict=True)}
            await asyncio.to_thread(self._session.folder.change_options, **changes)
            self._show_status()

        options = self._session.folder.options()
        offered = {label: getattr(options, name) or "" for name, label in TITLES.items()}
        self._dialog.ask("On the report", offered, take)

    async def _write_training_set(self) -> None:
        self._status.set_text("Writing the training set…")
        out, names = await asyncio.to_thread(self._session.write_training_set)
        command = edits.training_command(self._session.folder, out)
        with self._dialog.telling("Training set"):
            ui.label(f"It holds {count(len(names), 'reviewed photo')}. To learn from it, run:")
            ui.label(printable(command)).classes("code")
