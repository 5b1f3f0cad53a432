"""What the review page's server answers: the page, the photos' tiles and the survey's outputs."""

from functools import cache
from pathlib import Path

from fastapi import FastAPI, HTTPException
from fastapi.responses import FileResponse, PlainTextResponse, Response
from nicegui import ui

from crackbench.errors import CrackbenchError
from crackbench.inspection.page.page import Page
from crackbench.inspection.page.session import Session

RECONNECT_S = 30  # for how long a tab that has lost its connection keeps its state


@cache
def application() -> FastAPI:
    """Return the routes. NiceGUI can be set up only once in a process."""
    app = FastAPI(openapi_url=None)

    @app.get("/tiles/{key}/{zoom}/{column}/{row}")
    def tile(key: str, zoom: int, column: int, row: int) -> Response:
        session: Session = app.state.session
        if not (
            found := key in session.rows and session.open(key).tiles.encoded(-zoom, column, row)
        ):
            raise HTTPException(404)
        return Response(found[0], media_type=found[1], headers={"Cache-Control": "max-age=86400"})

    @app.get("/survey/{name:path}")
    def output(name: str) -> Response:
        session: Session = app.state.session
        session.write_outputs()
        if path := _own_output(session, name):
            return FileResponse(path, headers={"Cache-Control": "no-store"})
        return PlainTextResponse(session.failure or "The survey has no such output.", 404)

    @app.exception_handler(CrackbenchError)
    def refuse(request: object, error: Exception) -> Response:
        return PlainTextResponse(ascii(str(error)), 409)

    @ui.page("/")
    def page(photo: str = "") -> None:
        Page(app.state.session, photo)

    ui.run_with(
        app,
        title="Crack review",
        favicon="data:,",
        language="en-US",
        tailwind=False,
        binding_refresh_interval=None,
        reconnect_timeout=RECONNECT_S,
        message_history_length=50,
        gzip_middleware_factory=None,
        show_welcome_message=False,
    )
    return app


def _own_output(session: Session, name: str) -> Path | None:
    """Return a file that ``measure`` wrote in the survey, and nothing else that lies there."""
    root = session.folder.root.resolve()
    try:
        if Path(name).anchor or not (path := (root / name).resolve()).is_relative_to(root):
            return None
        return path if session.folder.ledger.is_ours(path) else None
    except (OSError, ValueError, RuntimeError):
        return None
