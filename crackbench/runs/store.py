"""The folder of runs. Work is done apart, under a lock, and renamed into place when whole."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.io.writing import locked
from crackbench.progress import log
from crackbench.runs.label_store import LabelStore
from crackbench.runs.record import RECORD, Ancestor, Run

PLAN = "plan.json"
"""Written when training starts. Unfinished work that has one is worth keeping."""


class Plan(Struct):
    """What an unfinished training is of. The fields are those of ``RunInfo``."""

    job: str
    recipe: str
    length: str
    name: str
    seed: int
    steps: int
    ancestor: Ancestor | None = None  # kept here, since its run may be gone by a resume
    fold: int | None = None
    folds: int | None = None
    batch_size: int | None = None  # a resume keeps what "auto" came to
    command: str | None = None


class NoSuchRunError(CrackbenchError):
    """No run, whole or damaged, has a name."""


class RunStore:
    """The runs under one folder."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root)
        self.labels = LabelStore(self.root)
        self._apart = self.root / "_unfinished"

    def folders(self) -> list[Path]:
        """Return the folders of the finished runs."""
        return [path for path in sorted(self.root.glob("[!._]*")) if path.is_dir()]

    def read_all(self) -> tuple[list[Run], list[str]]:
        """Return the runs, oldest first, and a message for each that cannot be read."""
        runs, problems = [], []
        for folder in self.folders():
            try:
                runs.append(Run.read(folder))
            except CrackbenchError as error:
                problems.append(str(error))
        return sorted(runs, key=lambda run: run.info.created), problems

    def find(self, which: Path | str, *, quietly: bool = False) -> Run:
        """Return a run by its folder or its folder's name, or the newest of a name."""
        for folder in (Path(which), self.root / which):
            if os.path.isfile(folder / RECORD):  # noqa: PTH113  (a name may be no valid path)
                return Run.read(folder)
        runs = self.read_all()[0]
        newest = {run.name: run for run in runs}
        # A later run that cannot be read must not be passed over for another model.
        named = re.compile(rf"{_stem(str(which))}-(\d{{8}}-\d{{6}})-\w+")
        begun = {each: at[1] for each in self.folders() if (at := named.fullmatch(each.name))}
        since = begun.get(newest[str(which)].folder, "") if str(which) in newest else ""
        for folder in (each for each, time in begun.items() if time >= since):
            Run.read(folder)
        if str(which) not in newest:
            fix = did_you_mean(str(which), newest) if newest else "Give its folder, or --runs."
            raise NoSuchRunError(f"{which} is not a run's folder, nor a run in {self.root}. {fix}")
        if (count := sum(run.name == str(which) for run in runs)) > 1 and not quietly:
            log.info(
                f"Of {count} runs named {which}, taking the newest: {newest[str(which)].folder}"
            )
        return newest[str(which)]

    def unfinished(self) -> list[Path]:
        """Return the folders of trainings that were started and not finished, newest first."""
        return sorted((plan.parent for plan in self._apart.glob(f"*/{PLAN}")), reverse=True)

    def new_folder(self, name: str) -> Path:
        """Return a place, apart from the finished runs, that no other work has."""
        return self._apart / f"{_stem(name)}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"

    def published(self, folder: Path) -> Run | None:
        """Return the run that a folder of work has become, if it has."""
        return Run.read(done) if (done := self.root / folder.name).exists() else None

    @contextmanager
    def working(self, name: str, folder: Path | None = None) -> Iterator[Path]:
        """Lock a new or an unfinished folder and yield it."""
        folder = folder or self.new_folder(name)
        lock = folder.with_suffix(".lock")
        try:
            with locked(lock, f"Another command is still training in {folder}."):
                try:
                    folder.mkdir(exist_ok=True)
                    yield folder
                finally:
                    if not (folder / PLAN).exists():
                        shutil.rmtree(folder, ignore_errors=True)
        finally:
            if not folder.exists():
                with suppress(OSError):
                    lock.unlink()

    def publish(self, folder: Path) -> Run:
        """Make a folder from :meth:`working` a finished run."""
        return Run.read(folder.rename(self.root / folder.name))


def _stem(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name).strip("_-")[:48] or "run"
