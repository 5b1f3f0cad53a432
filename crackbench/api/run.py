"""``crackbench run``: check the data, train, score, store and rank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from crackbench.api.configs import find_config, find_loss, find_network, read_settings
from crackbench.api.fine_tuning import find_start, fine_tuning_recipe
from crackbench.api.leaderboard import leaderboard
from crackbench.api.length import Length
from crackbench.api.paths import Paths, paths
from crackbench.api.suggest import closing_advice
from crackbench.cluster import each_anywhere, may_use_cluster, workers
from crackbench.config import Maker, Settings, given_to
from crackbench.data.dataset import Data
from crackbench.data.folds import make_folds
from crackbench.data.load import load_data
from crackbench.engine.runtime import quietly, ranks
from crackbench.errors import CrackbenchError
from crackbench.feedback import Advice
from crackbench.inference import check_run_name
from crackbench.io.files import must_exist
from crackbench.plugins import PLAIN_NETWORK
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.ranking import Leaderboard
from crackbench.runs import Run, RunStore, keeps_command
from crackbench.suite import with_validation_sets
from crackbench.tabular import short_repr

FIRST_RUN = Length(seconds=180, at_most=True)  # a first try ends in minutes on any machine


@dataclass(frozen=True)
class Outcome:
    """What ``run`` trained, and how it ranks.

    >>> run("ridge_filter", data="walls")
    Outcome(runs=['ridge_filter'], failures=0)

    Attributes:
        runs: The stored runs.
        failures: A message for each job that failed while others did not.
        leaderboard: The boards that the runs are on.
        advice: For the run that is best on validation, if any was trained.
    """

    runs: list[Run]
    failures: list[str]
    leaderboard: Leaderboard
    advice: Advice | None

    def to_json(self) -> dict[str, Any]:
        """Return what ``crackbench run --json`` prints."""
        runs = [{"run": r.folder.name, "folder": str(r.folder), **r.record} for r in self.runs]
        ending = {"suggestion": self.advice and self.advice.suggestion()}
        return {"runs": runs, "failures": self.failures, **self.leaderboard.to_json(), **ending}

    def _repr_html_(self) -> str:
        return self.leaderboard._repr_html_()

    def __repr__(self) -> str:
        return short_repr(self, runs=[run.name for run in self.runs], failures=len(self.failures))


@keeps_command
@may_use_cluster
def run(
    configs: Paths = None,
    *,
    model: str | Maker | Sequence[str | Maker] | None = None,
    loss: str | Maker | None = None,
    output: str | int | None = None,
    name: str | None = None,
    start_from: str | Path | None = None,
    data: Paths = None,
    val_data: Paths = None,
    test_data: Paths = None,
    negatives: Paths = None,
    crack_value: str | int | None = None,
    time: str | float | None = None,
    steps: int | None = None,
    seed: int = 0,
    seeds: int = 1,
    folds: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    device: str | None = None,
    runs: str | Path = "runs",
    resume: bool = False,
    test: bool = True,
    cluster: str | None = None,
) -> Outcome:
    """Train each config with each seed. One job's failure does not stop the others.

    Under ``torchrun`` every process calls it. The first gets the runs, and the others get none.

    >>> [each.name for each in run("ridge_filter", data="walls").runs]
    ['ridge_filter']

    Args:
        configs: Config files, or the names of registered models.
        model: Plain PyTorch networks: each a class, a function that builds one, or
            ``FILE.py:CLASS``.
        loss: In place of each model's own: a class, a function, ``FILE.py:CLASS``, or a name such
            as ``FocalLoss``.
        output: Which output of a plain network is its answer: a key, or an index from 0.
        name: The run's name, in place of its config's or its network's.
        start_from: A shipped model or a run to fine-tune. With no config or network named, it
            brings its own, and the recipe for fine-tuning.
        data: The sets to train on. By default, generated photos.
        val_data: More sets to validate on, which are not trained on. ``"benchmark"`` stands for
            the benchmark's validation sets, and ``"benchmark:DIR"`` reads them from a folder.
        test_data: Sets that are only scored.
        negatives: Folders of crack-free photos to train on too.
        crack_value: The crack's value or class, where labels hold several.
        time: Each job's budget for training and validation: ``"20m"``, or seconds.
        steps: Each job's number of steps. With neither, the config's epochs.
        seed: The first seed.
        seeds: How many seeds, counting up from it.
        folds: Cross-validates: each of this many parts of the training and validation images
            validates one job. The test images stay the same.
        overrides: Settings by dotted key, as ``--set`` gives them.
        device: ``cpu``, ``cuda``, ``cuda:N`` or ``mps``. By default CUDA where there is one.
        runs: The folder of runs.
        resume: Whether to continue unfinished jobs and skip finished ones.
        test: Whether to score the test images.
        cluster: The address of a Dask scheduler, whose workers share the jobs.

    Raises:
        CrackbenchError: The data cannot be used, or every job failed.
    """
    length = Length.of(steps, time)
    val_data = with_validation_sets(paths(val_data))
    check_request(seed, seeds, test, data, val_data, test_data, negatives)
    if folds is not None and folds < 2:
        raise CrackbenchError(f"--folds {folds} leaves nothing to train on. Give 2 or more.")
    if cluster and ranks.count() > 1:
        raise CrackbenchError("torchrun shares one job, and --cluster several. Use one of them.")
    if name is not None:
        check_run_name(name)
    if name and len(paths(configs)) + len(_listed(model)) > 1:
        raise CrackbenchError("--name names one model, and several are given. Run each on its own.")
    failures: list[str] = []
    start = None if start_from is None else find_start(start_from, runs)
    asked = {"start_from": start, "custom_loss": None if loss is None else find_loss(loss)}
    overrides = {**{key: value for key, value in asked.items() if value}, **(overrides or {})}
    if start and not (paths(configs) or _listed(model)):
        with quietly():
            recipes = [fine_tuning_recipe(start, overrides)]
    else:
        recipes = read_recipes(paths(configs), model, overrides, failures)
    recipes = [(name or own, config, settings) for own, config, settings in recipes]
    for own, *_ in recipes:
        check_run_name(own)
    if output is not None:
        _name_answer([settings for *_, settings in recipes], output)
    loaded = load_training_data(data, val_data, test_data, negatives, crack_value, device)
    if not paths(data) and length == Length():
        length = FIRST_RUN
    with quietly():
        from crackbench.api.jobs import Trainer
        from crackbench.engine.training import Job
    parts = make_folds(loaded, folds) if folds else ()
    given = given_to([settings for *_, settings in recipes])
    trainer = Trainer(RunStore(runs), loaded, length, device, test, parts, given)
    repeats = list(product(range(seed, seed + seeds), range(1, folds + 1) if folds else [None]))
    jobs = [Job(*recipe, seed=each, fold=fold) for recipe in recipes for each, fold in repeats]
    # A process of torchrun cannot go on to the next job while the others wait in this one.
    carry_on = (len(jobs) > 1 or failures) and ranks.count() == 1

    def do(order: tuple[Job, Path]) -> Run | str:
        try:
            return trainer.do(*order, resume=resume)
        except CrackbenchError as error:
            if not carry_on:
                raise
            log.warning(failure := f"{order[0].title}: {error}")
            return failure

    with ranks.joined(device):
        if ranks.own():
            trainer.follow()
            return Outcome([], [], Leaderboard(registry().metrics["crack_error"], [], []), None)
        results = list(each_anywhere(do, [(j, trainer.store.new_folder(j.name)) for j in jobs]))
        ranks.broadcast(None)
    stored = [each for each in results if isinstance(each, Run)]
    failures += [each for each in results if isinstance(each, str)]
    if not stored:
        raise CrackbenchError("\n".join(["Every job failed.", *failures]))
    tested = any(each.evaluations("test") for each in stored) and test
    boards = leaderboard(runs, split="test" if tested else "val").holding(stored)
    return Outcome(stored, failures, boards, closing_advice(stored, boards.by))


def _listed(networks: str | Maker | Sequence[str | Maker] | None) -> list[str | Maker]:
    if isinstance(networks, str) or callable(networks):
        return [networks]
    return list(networks or ())


def _name_answer(recipes: Sequence[Settings], output: str | int) -> None:
    backbones = [settings["model"].get("backbone") or {} for settings in recipes]
    if not (plain := [each for each in backbones if each.get("type") == "PlainNetwork"]):
        raise CrackbenchError("--output is for a network given with --model. Leave it out.")
    for backbone in plain:
        backbone["answer"] = str(output)


def check_request(
    seed: int,
    seeds: int,
    test: bool,
    data: Paths,
    val_data: Paths,
    test_data: Paths,
    negatives: Paths,
) -> None:
    """Refuse at once what would fail only after the libraries have loaded."""
    if not (seeds >= 1 and 0 <= seed <= 2**32 - seeds):
        raise CrackbenchError("Give a --seed from 0 to 4294967295, and --seeds of 1 or more.")
    if test_data and not test:
        raise CrackbenchError("--no-test would leave --test-data unscored. Give one of them.")
    for path in (*paths(data), *paths(val_data), *paths(test_data), *paths(negatives)):
        must_exist(path)


def load_training_data(
    data: Paths,
    val_data: Paths,
    test_data: Paths,
    negatives: Paths,
    crack_value: str | int | None,
    device: str | None,
) -> Data:
    """Return the checked data, which is generated if none is given, once the device is known."""
    with quietly():
        from crackbench.engine.runtime import check_device

        if not workers():  # a cluster's devices are not this machine's
            check_device(device)
    if not (sets := paths(data)):
        from crackbench.generator import default_data

        log.info("No --data was given, so this trains on generated photos")
        sets = [default_data()]
    return load_data(
        sets,
        val_data=paths(val_data),
        test_data=paths(test_data),
        negatives=paths(negatives),
        crack_value=crack_value,
    )


def read_recipes(
    configs: Sequence[Path],
    networks: str | Maker | Sequence[str | Maker] | None,
    overrides: Mapping[str, Any],
    failures: list[str],
) -> list[tuple[str, Path, Settings]]:
    """Read every config before any trains, so that a fault in the last is heard of at once."""
    asked: list[Path | str | Maker] = [*configs, *_listed(networks)]
    own_names = [find_network(each)[0] for each in asked if not isinstance(each, Path | str)]
    if twice := [name for name in own_names if own_names.count(name) > 1]:
        raise CrackbenchError(f"Two networks are named {twice[0]}. Rename one, or run each alone.")
    if not asked:
        raise CrackbenchError(
            "Name a config or a model, as in: crackbench run mobile_d_v5\n"
            "`crackbench plugins` lists the models, and --model FILE.py:CLASS takes your own."
        )
    recipes = []
    for each in asked:
        own: dict[str, Any] = {}
        try:
            if isinstance(each, Path):
                name, config = find_config(each)
            else:
                (name, own), config = find_network(each), PLAIN_NETWORK
            recipes.append((name, config, read_settings(config, {**own, **overrides})))
        except CrackbenchError as error:
            failures.append(str(error))
    if not recipes:
        raise CrackbenchError("\n".join(dict.fromkeys(failures)))
    for failure in failures:
        log.warning(failure)
    return recipes
