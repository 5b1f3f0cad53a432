"""What the review page's server answers: the page, tiles, outputs and the project's form."""

import json
from functools import cache
from mimetypes import guess_type
from typing import Annotated

from fastapi import FastAPI, File, Form, HTTPException
from fastapi.responses import PlainTextResponse, Response
from nicegui import ui

from crackbench.errors import CrackbenchError
from crackbench.inspection.outputs import SUMMARIES
from crackbench.inspection.page.tab import Tab
from crackbench.io.files import printable

RECONNECT_S = 30  # for how long a tab that has lost its connection keeps its state


@cache
def application() -> FastAPI:
    """Return the routes. NiceGUI can be set up only once in a process."""
    app = FastAPI(openapi_url=None)

    @app.get("/tiles/{key}/{zoom}/{column}/{row}")
    def tile(key: str, zoom: int, column: int, row: int) -> Response:
        tiles = key in app.state.session.photos and app.state.session.open(key).tiles
        if not (found := tiles and tiles.encoded(-zoom, column, row)):
            raise HTTPException(404)
        return Response(found[0], media_type=found[1], headers={"Cache-Control": "max-age=86400"})

    @app.get("/survey/{name}")
    def output(name: str) -> Response:
        if name not in SUMMARIES:
            raise HTTPException(404)
        content, kind = app.state.session.output(name), guess_type(name)[0]
        headers = {"Cache-Control": "no-store"}
        return Response(content, media_type=kind or "application/octet-stream", headers=headers)

    @app.post("/project")
    def project(changes: Annotated[str, Form()], logo: Annotated[bytes, File()] = b"") -> None:
        app.state.session.set_project(json.loads(changes), logo)

    @app.exception_handler(OSError)
    @app.exception_handler(CrackbenchError)
    def refuse(request: object, error: Exception) -> Response:
        return PlainTextResponse(printable(str(error)), 409)

    @ui.page("/")
    def page() -> None:
        Tab(app.state.session)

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
