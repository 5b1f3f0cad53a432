"""The review page's server. It listens on the loopback address only."""

import socket
import time
from threading import Thread
from typing import TYPE_CHECKING

from crackbench.errors import CrackbenchError
from crackbench.inspection.folder import INVENTORY

if TYPE_CHECKING:
    from crackbench.inspection.page.session import Session


class ReviewServer:
    """A review page that is being served, until it is closed or its ``with`` block ends.

    >>> import crackbench
    >>> page = crackbench.open_review("labels", masks=True, out="survey", browser=False)
    >>> page  # doctest: +ELLIPSIS
    <ReviewServer at http://127.0.0.1:...>
    >>> page.close()

    Attributes:
        url: Its address.
    """

    def __init__(self, session: "Session", port: int) -> None:
        import uvicorn

        from crackbench.inspection.page.guard import LOOPBACK, Guard
        from crackbench.inspection.page.routes import application

        self._session, self._app = session, application()
        if getattr(self._app.state, "session", None):
            raise CrackbenchError("This program has a review page open already. Close that first.")
        try:
            listener = socket.create_server((LOOPBACK, port))
        except (OSError, OverflowError) as error:
            raise CrackbenchError(f"Port {port} cannot be used ({error}). Leave it out.") from error
        port = listener.getsockname()[1]
        self.url, self._app.state.session = f"http://{LOOPBACK}:{port}/", session
        config = uvicorn.Config(
            Guard(self._app, port),
            log_config=None,
            proxy_headers=False,
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while self._thread.is_alive() and not self._server.started:
            time.sleep(0.01)
        if not (session.root / INVENTORY).exists():  # the last page was killed
            Thread(target=self._write_outputs, daemon=True).start()

    def wait(self) -> None:
        """Serve until an interrupt."""
        while self._thread.is_alive():
            time.sleep(0.2)

    def close(self) -> None:
        """Stop serving, and write the survey's outputs."""
        if self._app.state.session is not self._session:
            return
        self._server.should_exit = True
        self._thread.join()
        self._app.state.session = None
        failure = self._write_outputs()
        self._session.close()
        if failure:
            raise CrackbenchError(f"The edits are saved, and the report is not. {failure}")

    def _write_outputs(self) -> Exception | None:
        try:
            self._session.output(INVENTORY)
        except (CrackbenchError, OSError) as error:
            return error
        return None

    def __repr__(self) -> str:
        return f"<ReviewServer at {self.url}>"

    def __enter__(self) -> "ReviewServer":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
