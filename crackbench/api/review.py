"""``crackbench review``."""

import webbrowser
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from crackbench.api.measure import measure, surveying
from crackbench.api.paths import Paths, paths
from crackbench.errors import CrackbenchError
from crackbench.inspection import SurveyFolder, is_survey, training_command, write_training_set
from crackbench.inspection.inputs import Options
from crackbench.inspection.page import ReviewServer
from crackbench.io.files import absolute, count
from crackbench.progress import log


def open_review(
    photos: Paths,
    *,
    out: str | Path | None = None,
    port: int = 0,
    browser: bool = True,
    **options: Any,
) -> ReviewServer:
    """Serve the page on which a survey is corrected. It needs the extra `review`.

    It returns at once. Closing the result writes the edits into the survey's outputs.

    >>> with open_review("labels", masks=True, out="survey", browser=False) as page:
    ...     page.url.startswith("http://127.0.0.1:")
    True

    Args:
        photos: A survey's folder. Or photos, which are measured first.
        out: The folder for their survey.
        port: On this machine's loopback address. By default any free one.
        browser: Whether to open the page in the web browser.
        options: Those of `measure`.
    """
    if not find_spec("nicegui"):
        raise CrackbenchError(
            "The review page needs the extra `review`. In crackbench's folder, run:\n"
            '    python -m pip install ".[review]"'
        )
    root = _measured(photos, out, options)
    from crackbench.inspection.page import Session

    server = ReviewServer(Session(root, lambda given: surveying(given, SurveyFolder(root))), port)
    if browser:
        webbrowser.open(server.url)
    return server


def training_set(survey: str | Path, out: str | Path) -> list[str]:
    """Write a survey's reviewed photos with their corrected masks, and return their names.

    >>> _ = measure("photos", masks_from="labels", out="unreviewed")
    >>> training_set("unreviewed", "walls")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    crackbench.errors.CrackbenchError: ...

    Args:
        survey: Its folder.
        out: A new folder, for `run(start_from=..., data=out)`.
    """
    with surveying(Options(), SurveyFolder(_measured(survey, None, {}))) as run:
        run.save()
        names = write_training_set(run, Path(out))
    log.info(f"Wrote {count(len(names), 'reviewed photo')}. To learn from them, run:")
    log.info(f"    {training_command(run.plan.options, Path(out))}")
    return names


def _measured(photos: Paths, out: str | Path | None, options: dict[str, Any]) -> Path:
    """Return a survey's folder, having measured it if there are new photos or options."""
    named = paths(photos)
    if out is None and not (len(named) == 1 and is_survey(named[0])):
        what = f"{named[0]} is no survey. " if len(named) == 1 else ""
        raise CrackbenchError(f"{what}Name a survey's folder, or photos and a folder with --out.")
    if out is not None or options:
        measure(named, out=out, **options)
    return absolute(named[0] if out is None else Path(out))
