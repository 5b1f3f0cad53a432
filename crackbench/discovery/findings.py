"""What the check says about a set."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from crackbench.io.files import count, name_list
from crackbench.progress import log


@dataclass(frozen=True)
class Problem:
    """Something to look into that does not stop training.

    Attributes:
        kind: A fixed word for scripts, such as ``near_copy``.
        message: What is wrong, with the first few files.
        files: All the files.
    """

    kind: str
    message: str
    files: tuple[str, ...]


@dataclass
class Findings:
    """Logs the decisions and problems of one set under its name, and keeps the problems."""

    name: str
    problems: list[Problem] = field(default_factory=list)

    def note(self, decision: str) -> None:
        """Say what was decided."""
        log.info("%s: %s", self.name, decision)

    def problem(self, kind: str, what: str, files: Iterable[object], fix: str = "") -> None:
        """Warn of some files, if there are any. ``{photo}`` in ``what`` becomes ``3 photos``."""
        if names := tuple(str(file) for file in files):
            said = re.sub(r"\{([a-z ]+)\}", lambda noun: count(len(names), noun[1]), what, count=1)
            message = f"{self.name}: {said}: {name_list(names, 3)}. {fix}".strip()
            self.problems.append(Problem(kind, message, names))
            log.warning("%s", message)
