"""``crackbench tune``."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

from crackbench.api.configs import check_new_config, write_config
from crackbench.api.leaderboard import leaderboard
from crackbench.api.length import Length
from crackbench.api.paths import Paths, paths
from crackbench.api.run import check_request, load_training_data, read_recipes
from crackbench.api.suggest import choosing_metric
from crackbench.cluster import may_use_cluster
from crackbench.config import Settings
from crackbench.engine.runtime import quietly, ranks
from crackbench.errors import CrackbenchError
from crackbench.io.ledger import file_digest
from crackbench.io.writing import locked
from crackbench.progress import log
from crackbench.ranking import Leaderboard
from crackbench.runs import (
    Run,
    RunStore,
    SearchRecord,
    Trial,
    keeps_command,
    read_searches,
    search_path,
)
from crackbench.suite import with_validation_sets
from crackbench.tabular import short_repr

TRIALS_IN_BUDGET = 12  # whole ones; stopping the hopeless makes room for more


@dataclass(frozen=True)
class Tuning:
    """The trials and the best run of a search, as ``tune`` returns them.

    >>> small = {"crop_size": 64, "batch_size": 2}
    >>> tuning = tune("mobile_d_v1", data="walls", time="1h", steps=1, trials=2, overrides=small)
    >>> tuning.settings["crop_size"]
    64

    Attributes:
        search: Every trial, with its parent and its reason.
        winner: The last trial's run that was clearly better on validation than the winner so far.
        settings: Its config.
        leaderboard: The boards that it is on.
    """

    search: SearchRecord
    winner: Run
    settings: Settings
    leaderboard: Leaderboard

    def to_json(self) -> dict[str, Any]:
        """Return what ``crackbench tune --json`` prints."""
        boards = self.leaderboard.to_json()["boards"]
        return {**self.search.to_json(), "winner": self.winner.folder.name, "boards": boards}

    def _repr_html_(self) -> str:
        return self.search._repr_html_() + self.leaderboard._repr_html_()

    def __repr__(self) -> str:
        return short_repr(self, winner=self.winner.name, trials=len(self.search.trials))


@keeps_command
@may_use_cluster
def tune(
    config: str | Path | None = None,
    *,
    time: str | float,
    trial_time: str | float | None = None,
    steps: int | None = None,
    trials: int | None = None,
    model: str | None = None,
    data: Paths = None,
    val_data: Paths = None,
    test_data: Paths = None,
    negatives: Paths = None,
    crack_value: str | int | None = None,
    by: str | None = None,
    seed: int = 0,
    overrides: Mapping[str, Any] | None = None,
    device: str | None = None,
    runs: str | Path = "runs",
    suggestions: bool = True,
    test: bool = True,
    write: str | Path | None = None,
    cluster: str | None = None,
) -> Tuning:
    """Search for better settings within a time. The same call again resumes the search.

    >>> small = {"crop_size": 64, "batch_size": 2}
    >>> tuning = tune("mobile_d_v1", data="walls", time="1h", steps=1, trials=2, overrides=small)
    >>> [trial.parent for trial in tuning.search.trials]
    [None, 0]

    Args:
        config: The config file, or the name of a registered model, to start from.
        time: The budget for the whole search: ``"90m"``, or seconds. The test images are extra.
        trial_time: The first trial's time, which fixes the steps of all. By default a twelfth of
            the budget, or the config's epochs if they take less.
        steps: The steps of each trial, in place of ``trial_time``.
        trials: The maximum number of trials, the first included.
        model: In place of ``config``, a plain PyTorch network, as for ``run``.
        data: The sets to train on. By default, generated photos.
        val_data: More sets to validate on, as for ``run``.
        test_data: Sets that are only scored.
        negatives: Folders of crack-free photos to train on too.
        crack_value: The crack's value or class, where labels hold several.
        by: The metric to optimise, on validation images. By default the config's ``select_by``.
        seed: Every trial's seed.
        overrides: Settings by dotted key, as ``--set`` gives them.
        device: As for ``run``.
        runs: The folder of runs.
        suggestions: Whether diagnoses propose trials. Without them Optuna searches alone.
        test: Whether to score the winner on the test images.
        write: A new file for the winner's config.
        cluster: The address of a Dask scheduler, whose workers share the trials.
    """
    begun = perf_counter()
    budget, length = _lengths(time, trial_time, steps)
    if ranks.count() > 1:
        raise CrackbenchError("tune does not run under torchrun. Share its trials with --cluster.")
    if trials is not None and trials < 1:
        raise CrackbenchError(f"--trials is {trials}. Give 1 or more.")
    if (config is None) == (model is None):
        raise CrackbenchError(
            "Name one config or one --model, as in: crackbench tune mobile_d_v1 --time 90m"
        )
    ours = {search.written for search in read_searches(Path(runs))[0]}
    if write is not None:
        check_new_config(Path(write), ours)
    val_data = with_validation_sets(paths(val_data))
    check_request(seed, 1, test, data, val_data, test_data, negatives)
    choice = {} if by is None else {"select_by": choosing_metric(by).name}
    ((name, file, start),) = read_recipes(paths(config), model, {**(overrides or {}), **choice}, [])
    metric = choosing_metric(start["select_by"])
    loaded = load_training_data(data, val_data, test_data, negatives, crack_value, device)
    with quietly():
        from crackbench.api.jobs import Trainer
        from crackbench.engine.training import Job
        from crackbench.feedback import Search
    trainer = Trainer(RunStore(runs), loaded, length, device, test=False)
    first = Job(name, file, start, seed)
    asked = None if length.at_most else str(length)
    path = _record_path(Path(runs), trainer.identify(first, asked, suggestions), budget, length)

    def train(trial: Trial, settings: Settings, watch: Callable[..., None]) -> Run:
        if trial.parent is None:
            return trainer.attempt(replace(first, watch=watch))
        job = replace(first, name=f"{name}_trial{trial.number}", settings=settings, watch=watch)
        job = replace(job, parent=record.trials[trial.parent].run, reason=trial.reason)
        return replace(trainer, length=Length(record.steps)).attempt(job)

    with locked(path.with_suffix(".lock"), f"Another command is running the search in {path}."):
        sets = [each.name for each in loaded.validated]
        new = SearchRecord(name, sets, metric.name, bool(metric.higher_is_better), budget)
        record = SearchRecord.read(path) if path.exists() else new
        search = Search(record, path, start, trainer.store, metric, seed, suggestions)
        search.go_on(train, budget, trials, begun)
        best = record.trials[record.best or 0]
        winner, settings = search.run_of(best), search.settings_of(best)
        if write is not None:
            reasons = "\n".join(
                f"- {why}" for each in record.winning_line()[1:] for why in each.reasons
            )
            comment = f"{name}, tuned for {metric.name} at {record.steps} steps.\n\n{reasons}"
            write_config(Path(write), settings, comment.strip(), name, ours)
            record.written = file_digest(Path(write))
            search.write()
            log.info(f"Wrote {write}. The winner is that config at --steps {record.steps}")
        if test:
            trainer.add_tests(winner)
    split = "test" if test and winner.evaluations("test") else "val"
    boards = leaderboard(runs, by=metric.name, split=split).holding([winner])
    return Tuning(record, winner, settings, boards)


def _record_path(runs: Path, key: str, budget: float, length: Length) -> Path:
    """Return the search to go on with. A quick try must not fix a long search's trials."""

    def suits(path: Path) -> bool:
        return (
            not (length.at_most and path.exists()) or budget <= 2 * SearchRecord.read(path).budget
        )

    return next(filter(suits, (search_path(runs, f"{key}-{turn}") for turn in count())))


def _lengths(
    time: str | float, trial_time: str | float | None, steps: int | None
) -> tuple[float, Length]:
    """Return the budget in seconds, and the first trial's length."""
    budget = Length.of(None, time).seconds or 0.0
    length = Length.of(steps, trial_time, "--trial-time")
    if length.seconds and 2 * length.seconds > budget:
        raise CrackbenchError(
            "--time leaves no room for a second trial. Raise it, or lower --trial-time."
        )
    default = Length(seconds=budget / TRIALS_IN_BUDGET, at_most=True)
    return budget, default if length == Length() else length
