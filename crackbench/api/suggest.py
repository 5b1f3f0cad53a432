"""``crackbench suggest``."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from crackbench.api.configs import check_new_config, write_config
from crackbench.errors import CrackbenchError
from crackbench.feedback import Advice, Attempt, advise, changed, pick_attempt, read_attempts
from crackbench.metrics import Metric
from crackbench.plugins import pick
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.runs import Run, RunStore
from crackbench.scoring import check_can_choose


def suggest(
    run: str | Path | None = None,
    *,
    runs: str | Path = "runs",
    by: str = "crack_error",
    write: str | Path | None = None,
) -> Advice:
    """Diagnose a run from its validation results and curves, and say what to change.

    >>> advice = suggest("mobile_d_v5")
    >>> advice.split, advice.by.name
    ('val', 'crack_error')

    Args:
        run: Its folder, or its name in ``runs``. By default the best on validation, among the
            runs with the newest run's data.
        runs: The folder of runs. What they have tried is not suggested again.
        by: The metric that compares the run with earlier ones.
        write: A new file for a config with the top suggestion.
    """
    metric = choosing_metric(by)
    if write is not None:
        check_new_config(Path(write))
    store = RunStore(runs)
    if run is None:
        if not (stored := store.read_all()[0]):
            raise CrackbenchError(
                f"There is no run in {runs}. Name your folder with --runs, or make a first run "
                "with `crackbench run` or `crackbench score --name`."
            )
        advice = _advise_best(stored, metric) or advise(stored[-1], metric)
    else:
        advice = _advise(store.find(run), metric)
    if write is not None:
        latest, seen = advice, set()
        while (successor := latest.successor) and successor not in seen:
            log.info(f"Continuing from {successor}, which has done better")
            latest = _advise(Run.read(latest.run.folder.resolve().parent / successor), metric)
            seen.add(successor)
        _write(latest, Path(write))
    return advice


def choosing_metric(name: str) -> Metric:
    """Return the metric of a ``--by``, if it can choose between models."""
    check_can_choose(metric := pick(registry().metrics, name, "metric"))
    return metric


def closing_advice(among: Sequence[Run], by: Metric) -> Advice | None:
    """Return advice for the best of some runs, with which another command can end."""
    with suppress(CrackbenchError):  # the leaderboard has named any damaged run or metric
        check_can_choose(by)
        return _advise_best(among, by)
    return None


def _attempts_like(run: Run, by: Metric) -> list[Attempt]:
    store = RunStore(run.folder.parent if run.folder.name else run.folder.resolve().parent)
    return read_attempts(store, run.info.data_fingerprint, by)


def _advise(run: Run, by: Metric) -> Advice:
    return advise(run, by, _attempts_like(run, by))


def _advise_best(among: Sequence[Run], by: Metric) -> Advice | None:
    """Advise the best on validation of those trained on the same data as the newest."""
    if not (trained := [run for run in among if run.info.steps]):
        return None
    attempts = _attempts_like(max(trained, key=lambda run: run.info.created), by)
    names = {run.folder.name for run in trained}
    rivals = [attempt for attempt in attempts if attempt.name in names]
    best = pick_attempt(rivals).run if rivals else None
    return advise(best, by, attempts) if best else None


def _write(advice: Advice, path: Path) -> None:
    if not advice.settings:
        raise CrackbenchError(
            f"{advice.run.name} holds imported predictions, so there is no config to change. "
            "Leave out --write for the diagnosis."
        )
    if not (advice.top or advice.trainable):
        raise CrackbenchError(
            f"{advice.run.name} has nothing to train, so {path} is not written. "
            "Run a model that learns, such as hairline_tiny."
        )
    if not (top := advice.top):
        raise CrackbenchError(
            f"No rule has a change left to try for {advice.run.name}, so {path} is not written. "
            "`crackbench tune` searches further."
        )
    change = top.changes[0]
    comment = f"{change.text}.\n\nFrom {advice.run.folder.name}, diagnosed as {top.name}."
    write_config(path, changed(advice.settings, change.settings), comment, advice.run.name)
    same = f"--steps {advice.run.info.steps} --seed {advice.run.info.seed or 0} --no-test"
    log.info(f"Wrote {path}. To compare, run it on the same data with {same}")
