"""``crackbench evaluate``."""

from pathlib import Path

from crackbench.api.leaderboard import leaderboard
from crackbench.api.paths import Paths, paths
from crackbench.api.stored_model import add_tests
from crackbench.data.load import load_data
from crackbench.errors import CrackbenchError
from crackbench.ranking.leaderboard import Leaderboard
from crackbench.runs.store import RunStore


def evaluate(
    run: str | Path,
    test_data: Paths,
    *,
    crack_value: str | int | None = None,
    runs: str | Path = "runs",
) -> Leaderboard:
    """Score a stored run on more test sets, with the settings that it chose on validation.

    Args:
        run: Its folder, or its name in ``runs``.
        test_data: The sets.
        crack_value: The crack's value or class, where labels hold several.
        runs: The folder of runs.

    Returns:
        The boards on which the run now stands.
    """
    if not paths(test_data):
        raise CrackbenchError("Name a set to score the run on, with --test-data.")
    stored = RunStore(runs).find(run)
    add_tests(stored, load_data((), test_data=paths(test_data), crack_value=crack_value).test_sets)
    return leaderboard(stored.folder.resolve().parent).holding([stored])
