"""Public datasets, downloaded from their authors."""

import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path

from crackbench.data.download import download, new_session, unpack
from crackbench.data.public_sets import PublicSet
from crackbench.errors import CrackbenchError
from crackbench.io.files import IMAGE_SUFFIXES
from crackbench.io.writing import new_folder
from crackbench.progress import log
from crackbench.tabular import short_repr


@dataclass(frozen=True)
class FetchedSet:
    """A public dataset that ``data_fetch`` has downloaded.

    >>> from crackbench.data.public_sets import PUBLIC_SETS
    >>> public = PUBLIC_SETS["deepcrack"]
    >>> FetchedSet(Path("deepcrack"), public, public.url, pairs=537).options
    '--data deepcrack'

    Attributes:
        folder: Where it is.
        source: Its ``name``, ``credit`` and ``terms``.
        url: Where it came from.
        pairs: The number of photos.
    """

    folder: Path
    source: PublicSet
    url: str
    pairs: int

    @property
    def options(self) -> str:
        """The options that make a command use it."""
        photos, labels = self.source.folders[0]
        if labels is None:
            return shlex.join(["--negatives", (self.folder / photos).as_posix()])
        value = ["--crack-value", self.source.crack_value] if self.source.crack_value else []
        return shlex.join(["--data", self.folder.as_posix(), *value])

    def to_json(self) -> dict[str, object]:
        """Return the same as plain values."""
        keys = ("name", "credit", "terms", "sha256", "crack_value")
        about = {key: getattr(self.source, key) for key in keys}
        return about | {"folder": str(self.folder), "url": self.url, "pairs": self.pairs}

    def __repr__(self) -> str:
        return short_repr(self, name=self.source.name, pairs=self.pairs)


def fetch(source: PublicSet, folder: Path | None = None, url: str | None = None) -> FetchedSet:
    """Download a set into a new or empty folder, which is left as it was if anything fails."""
    folder, url = folder or Path(source.name), url or source.url
    with new_folder(folder) as draft, tempfile.TemporaryDirectory(dir=draft) as scratch:
        log.info(source.notice)
        log.info(f"Downloading {url}")
        archive, unpacked = Path(scratch, "download.zip"), Path(scratch, "unpacked")
        with new_session() as session:
            download(session, url, archive)
        unpack(archive, unpacked, url, source.sha256)
        root = archive_root(unpacked, source, url)
        pairs = sum(_keep(root / source.within, draft, *names) for names in source.folders)
        for notice in (*root.glob("README*"), *root.glob("LICEN[CS]E*")):
            notice.rename(draft / notice.name)
        credit = f"# {source.name}\n\nBy {source.credit}.\n\nTerms: {source.terms}.\n\nFrom {url}\n"
        (draft / "CREDIT.md").write_text(credit, "utf-8")
    return FetchedSet(folder, source, url, pairs)


def archive_root(unpacked: Path, source: PublicSet, url: str) -> Path:
    """Return the folder of the archive that holds the repository. GitHub wraps it in one."""
    names = [Path(source.within, n).as_posix() for pair in source.folders for n in pair if n]
    for root in (unpacked, *sorted(unpacked.glob("[!_]*"))):
        if all((root / name).is_dir() for name in names):
            return root
    raise CrackbenchError(
        f"{url} is not {source.name}: it lacks the folders {', '.join(names)}. "
        "Give another copy with --url."
    )


def _keep(parent: Path, draft: Path, photos: str, labels: str | None) -> int:
    """Move a folder of photos and its labels into the draft, and return the number of photos."""
    labelled = {label.stem for label in (parent / labels).glob("[!.]*")} if labels else None
    # CrackForest has photos without a label, and the facades have labels of other things.
    for photo in (parent / photos).glob("*.*"):
        lacks_label = labelled is not None and labelled.isdisjoint((photo.stem, photo.name))
        if lacks_label or photo.suffix.lower() not in IMAGE_SUFFIXES:
            photo.unlink()
    for name in filter(None, (photos, labels)):
        (parent / name).rename(draft / name)
    return len(list((draft / photos).glob("*.*")))
