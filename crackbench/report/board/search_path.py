"""The path that a search took, as text for a terminal and as rows for the page."""

from typing import NamedTuple

from crackbench.io.files import count
from crackbench.report.board.compare_table import setting_text
from crackbench.report.board.terminal import terminal_text
from crackbench.report.table import Table
from crackbench.runs import SearchRecord, Trial
from crackbench.scoring import GUARDS, is_sound

UNFINISHED = {"stopped": "stopped early", "failed": "failed", "running": "unfinished"}


class Step(NamedTuple):
    """A trial's row. ``on_path`` marks the winner and its ancestors."""

    trial: Trial
    on_path: bool
    parent: str
    result: str
    changes: list[tuple[str, str]]


def search_steps(search: SearchRecord) -> list[Step]:
    """Return a row for each trial."""
    path = search.winning_line()
    return [
        Step(
            trial,
            trial in path,
            "" if trial.parent is None else str(trial.parent),
            UNFINISHED.get(trial.state) or _result(search, trial),
            [(_short(key), setting_text(value)) for key, value in trial.changes.items()],
        )
        for trial in search.trials
    ]


def search_summary(search: SearchRecord) -> str:
    """Return how long the search was, and what it gained on validation."""
    length = f" of {search.steps} steps" if search.steps else ""
    text = f"{count(len(search.trials), 'trial')}{length} in {search.seconds / 60:.1f} min."
    if search.best is None:
        return text
    start, best = (_result(search, search.trials[each]) for each in (0, search.best))
    if not search.best:
        return f"{text} None clearly beat the start's validation {search.by} of {start}."
    text += f" Trial {search.best} wins, with validation {search.by} {best} against {start}."
    later = any(trial.figures for trial in search.trials[search.best + 1 :])
    return text + " No later trial is clearly better." * later


def search_text(search: SearchRecord) -> str:
    """Return the trials for a terminal."""
    return terminal_text(search_table(search))


def search_table(search: SearchRecord) -> Table:
    """Return the trials as a table. A star marks the winner's line of descent."""
    table = [["trial", "", "from", search.by, "reason"]]
    for step in search_steps(search):
        first, *more = step.trial.reasons
        table.append([str(step.trial.number), "*" * step.on_path, step.parent, step.result, first])
        table += [["", "", "", "", reason] for reason in more]
    title = f"{search.name} on {' + '.join(search.data)}"
    return Table(title, table[0], table[1:], "rlrrl", [search_summary(search)])


def _result(search: SearchRecord, trial: Trial) -> str:
    """Return a finished trial's figure, and why it could not win by it, if it could not."""
    figure, field = _figure(search.value(trial)), [t.figures for t in search.trials if t.figures]
    if not trial.figures or is_sound(search.by, trial.figures, field):
        return figure
    error, found = (trial.figures[name] or 0 for name in GUARDS)
    return f"{figure} (ruled out: crack_error {error:.0f}, {found:.0%} found)"


def _figure(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.4g}"


def _short(key: str) -> str:
    """Return the last part of a key, with its parent where that says too little."""
    *parents, name = key.split(".")
    return f"{parents[-1]} {name}" if parents and name in ("type", "shape") else name
