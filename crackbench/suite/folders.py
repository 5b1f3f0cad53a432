"""Where a set of the suite lies: in the user's folder, or downloaded to the cache."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from filelock import FileLock

from crackbench.data.download import download, new_session, unpack
from crackbench.data.fetch import archive_root
from crackbench.data.public_sets import GITHUB_FILES, PublicSet
from crackbench.errors import CrackbenchError
from crackbench.generator import default_data
from crackbench.io.files import cache_folder, count, must_exist, name_list
from crackbench.progress import log, track
from crackbench.suite.sets import VERSION, SuiteSet

CONNECTIONS = 8


def fetched_folder(suite_set: SuiteSet, data: Path | None, mirror: str | None) -> Path:
    """Return a set's folder, with all its files. Without ``data``, those lacking are downloaded.

    ``mirror`` takes the place of GitHub's address for single files.
    """
    if (public := suite_set.public) is None:
        return default_data()
    log.info(public.notice)
    if data is not None:
        must_exist(data)
        if lacking := _lacking(suite_set, folder := data / public.name):
            raise CrackbenchError(
                f"{folder} lacks {count(len(lacking), 'file')} of the suite: {name_list(lacking)}."
                f"\nMake it anew with `crackbench data fetch {public.name} --out {folder}`."
            )
        return folder
    folder = cache_folder() / f"suite-{VERSION}" / public.name
    if _lacking(suite_set, folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            _fetch(public, _lacking(suite_set, folder), folder, mirror or GITHUB_FILES)
    return folder


def _lacking(suite_set: SuiteSet, folder: Path) -> list[str]:
    return [file for file in suite_set.files if not (folder / file).is_file()]


def _fetch(public: PublicSet, files: list[str], folder: Path, server: str) -> None:
    if not files:  # another command has fetched them meanwhile
        return
    log.info(f"Downloading {count(len(files), 'file')} of {public.name} to {folder}")
    url = (public.files_url or public.url).replace(GITHUB_FILES, server.rstrip("/"))
    try:
        if public.files_url:
            _fetch_each(url, files, folder)
        else:
            _fetch_archive(public, url, files, folder)
    except CrackbenchError as error:
        raise CrackbenchError(
            f"{error}\nThe same command continues the download. Without a network, give --data a "
            "folder of the sets."
        ) from error


def _fetch_each(url: str, files: list[str], folder: Path) -> None:
    with new_session() as session, ThreadPoolExecutor(CONNECTIONS) as pool:

        def fetch(file: str) -> None:
            download(session, f"{url}/{quote(file)}", folder / file)

        list(track(pool.map(fetch, files), len(files), f"Downloading {folder.name}"))


def _fetch_archive(public: PublicSet, url: str, files: list[str], folder: Path) -> None:
    with new_session() as session:
        download(session, url, archive := folder / "download.zip")
    with TemporaryDirectory(dir=folder) as scratch:
        unpack(archive, Path(scratch), url)  # its images are checked one by one when they are read
        root = archive_root(Path(scratch), public, url) / public.within
        for file in files:
            if not (root / file).is_file():
                raise CrackbenchError(f"{url} lacks {file}. Give another mirror with --url.")
            (folder / file).parent.mkdir(exist_ok=True)
            (root / file).rename(folder / file)
