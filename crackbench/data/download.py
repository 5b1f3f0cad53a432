"""Downloading a file, so that a download which was cut off goes on where it stopped."""

import zlib
from http import HTTPStatus
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from crackbench.errors import CrackbenchError, describe
from crackbench.io.ledger import file_digest

CHUNK_BYTES = 1 << 16
TIMEOUT_S = 60
RETRY = Retry(5, connect=0, backoff_factor=1, status_forcelist=[HTTPStatus.TOO_MANY_REQUESTS])


def new_session() -> requests.Session:
    """Return a session that keeps its connections, and waits when a server asks it to."""
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=RETRY))
    return session


def download(session: requests.Session, url: str, path: Path) -> None:
    """Download a file that is not there yet. Until it is whole, it is hidden beside its place."""
    if path.exists():
        return
    part = path.with_name(f".{path.name}.part")
    start = part.stat().st_size if part.exists() else 0
    # A range counts the bytes that are sent, so they must be those of the file.
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with session.get(url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
            if response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:  # it is whole
                response.raise_for_status()
                resumed = response.status_code == HTTPStatus.PARTIAL_CONTENT
                with part.open("ab" if resumed else "wb") as file:
                    file.writelines(response.iter_content(CHUNK_BYTES))
        part.replace(path)
    except OSError as error:
        raise CrackbenchError(
            f"{url} could not be downloaded ({describe(error)}). Check the connection, the proxy "
            "and the free space, or give a mirror with --url."
        ) from error


def unpack(archive: Path, folder: Path, url: str, sha256: str | None = None) -> None:
    """Unpack a downloaded zip file, and delete it."""
    try:
        if sha256 and file_digest(archive) != sha256:
            raise ValueError("its SHA256 differs")
        # zipfile drops drives and ".." from names and makes no links, so nothing gets out.
        with ZipFile(archive) as zipped:
            zipped.extractall(folder)
    except (ValueError, BadZipFile, zlib.error, RuntimeError) as error:
        raise CrackbenchError(
            f"{url} did not give the published zip file ({describe(error)}). Try again, or give "
            "a mirror with --url."
        ) from error
    finally:
        archive.unlink()
