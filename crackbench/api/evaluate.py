"""``crackbench evaluate``."""

from pathlib import Path

from crackbench.api.leaderboard import leaderboard
from crackbench.api.paths import Paths, paths
from crackbench.api.stored_model import add_tests, chosen_settings
from crackbench.data.load import load_data, load_set
from crackbench.errors import CrackbenchError
from crackbench.progress import log
from crackbench.ranking import Leaderboard
from crackbench.runs import RunStore, SeenPhotos


def evaluate(
    run: str | Path,
    test_data: Paths,
    *,
    crack_value: str | int | None = None,
    runs: str | Path = "runs",
) -> Leaderboard:
    """Score a stored run on more test sets, with the settings that it chose on validation.

    >>> evaluate("mobile_d_v5", "other-bridge").boards[-1].data
    'other-bridge'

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
    chosen_settings(stored)  # refuses a run that has no model
    sizes = [(each.train, each.val) for each in stored.info.training_sets]
    seen, sets = SeenPhotos.read(stored.folder), []
    for dataset in load_data((), test_data=paths(test_data), crack_value=crack_value).test_sets:
        if seen.among(dataset.test):
            # It may be the run's own set, which has no split but the one that `run` gave it.
            own = load_set(dataset.root, crack_value)
            learned = len(seen.among(own.train)), len(own.val)
            if learned in sizes and own.test and not seen.among(own.test):
                log.info(
                    f"{stored.name} was trained on {own.name}, so only its test split is scored"
                )
                dataset = own
        sets.append(dataset)
    add_tests(stored, sets)
    return leaderboard(stored.folder.resolve().parent).holding([stored])
