"""Taking one job from its settings to a stored run, or on from where it stopped."""

import hashlib
import json
import shutil
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from crackbench.api.fine_tuning import ancestor_at
from crackbench.api.length import Length
from crackbench.api.models import open_model
from crackbench.config import GIVEN, NO_BEARING, Maker, starting_files
from crackbench.data.dataset import Data
from crackbench.engine import CONFIGS_READ
from crackbench.engine.local_imports import with_local_imports
from crackbench.engine.runtime import Hardware, quietly, ranks
from crackbench.engine.training import CHECKPOINT, Job, Training, finish, open_charts
from crackbench.engine.user_code import user_code
from crackbench.errors import CrackbenchError, describe
from crackbench.io.records import read_record, write_json
from crackbench.progress import log
from crackbench.ranking import add_split, has_scored
from crackbench.report import tracked_results
from crackbench.runs import (
    LATER_SETTINGS,
    LOG,
    PLAN,
    Command,
    Plan,
    Run,
    RunStore,
    check_unseen,
    copy_sources,
    current_command,
    find_ancestor,
    holds_crops,
)
from crackbench.scoring import network_cases

SELECT_FROM = (0, *(n / 20 for n in range(1, 20)), 1)
"""The values of a setting that is gone, and that the names of stored jobs still rest on."""


@dataclass(frozen=True)
class Trainer:
    """What the jobs of one command share.

    Attributes:
        folds: The data of each fold, if there are any.
        given: The classes that were given from Python, which so travel to a cluster's workers.
        command: The command itself, which each run keeps.
        configs: The text of the user's configs, which may be edited while a job waits.
    """

    store: RunStore
    data: Data
    length: Length
    device: str | None
    test: bool
    folds: tuple[Data, ...] = ()
    given: Mapping[str, Maker] = field(default_factory=dict)
    command: Command | None = field(default_factory=current_command)
    configs: Mapping[Path, Mapping[Path, bytes]] = field(default_factory=CONFIGS_READ.copy)

    def do(self, job: Job, folder: Path, *, resume: bool) -> Run:
        """Return a job's stored run.

        Args:
            job: What to train.
            folder: Where to start new work. A cluster that has lost a worker repeats the call,
                which then goes on from what lies there.
            resume: Whether to take up earlier commands' work too.
        """
        GIVEN.update(self.given)
        with _with_code(job) as job:
            return self._resume(job) if resume else self._start(job, folder)

    def follow(self) -> None:
        """Take a share of each step of the jobs that the first process of ``torchrun`` trains."""
        while order := ranks.broadcast():
            job, folder, steps = order
            hardware = Hardware.choose(self.device, job.settings["precision"])
            with quietly(), user_code(job.settings, job.config), hardware.in_use():
                Training(job, self._data(job), hardware, folder).run(steps)

    def attempt(self, job: Job) -> Run:
        """Return a job's run, reusing whatever work there is. A job that fails leaves nothing."""
        with _with_code(job) as job:
            return self._finished(job) or self._train(job, self._unfinished(job), keep=False)

    def _start(self, job: Job, folder: Path) -> Run:
        """Train from the beginning. Unfinished work of the same job is left as it is."""
        if (earlier := self._unfinished(job)) not in (None, folder):
            log.info(
                f"Starting from the beginning. With --resume, this would continue from {earlier}"
            )
        return self.store.published(folder) or self._train(job, folder)

    def _resume(self, job: Job) -> Run:
        """Go on with a job, or return its run if it has finished, or else start it."""
        if folder := self._unfinished(job):
            return self._train(job, folder)
        if run := self._finished(job):
            if self.test:
                self.add_tests(run)
            return run
        for folder, plan in self._plans():
            if (plan.name, plan.seed, plan.fold) == (job.name, job.seed, job.fold):
                raise CrackbenchError(
                    f"{folder} was started with other data, settings or code, or another length "
                    f"({plan.length}).\nRepeat the first command with --resume added, or "
                    "leave --resume out to start again."
                )
        log.info(f"There is nothing to resume for {job.name}, so it starts from the beginning")
        return self._train(job, None)

    def _finished(self, job: Job) -> Run | None:
        keys = self._keys(job)
        for run in reversed(self.store.read_all()[0]):
            if run.info.job in keys:
                log.info(f"{job.title} has already finished: {run.folder}")
                return run
        return None

    def add_tests(self, run: Run) -> None:
        """Score a run on the test images that it has not been scored on."""
        sets = [each for each in self.data.tested if each.test and not has_scored(run, each.test)]
        if not sets:
            return
        model, seen = open_model(run), run.as_ancestor().seen
        for dataset in sets:
            check_unseen(run.folder.name, seen, dataset)
        for dataset in sets:
            cases = network_cases(model.network, model.tiling, dataset.test)
            cut = dataset in self.data.test_sets and holds_crops(run.name, seen, dataset)
            chosen, labels = model.post_processing, self.store.labels
            add_split(run.folder, labels, cases, chosen, dataset, "test", trained_on=cut)

    def identify(self, job: Job, *more: object) -> str:
        """Return a name for all that decides a job's weights but its length, and for more."""
        with _with_code(job) as job:
            return _digest(self._recipe(job), job.seed, *more)

    def _keys(self, job: Job) -> list[str]:
        """Return a name for everything that decides the weights, then its former names."""
        length = asdict(self.length)
        own = (job.seed, length, job.fold) if job.fold else (job.seed, length)
        return [_digest(self._recipe(job, share), *own) for share in SELECT_FROM]

    def _recipe(self, job: Job, select_from: float = 0) -> str:
        """Return a name that the seeds and folds of one config on one training set share."""
        settings = {}
        for key, value in job.settings.items():
            if (key, value) not in LATER_SETTINGS.items():
                settings[key] = None if key in NO_BEARING else value
            if key == "select_by":
                settings["select_from"] = select_from
        data = [each.fingerprint for each in self.folds or [self.data]]
        return _digest(job.name, settings, job.code, *data)

    def _data(self, job: Job) -> Data:
        return self.folds[job.fold - 1] if job.fold else self.data

    def _plans(self) -> list[tuple[Path, Plan]]:
        return [(each, read_record(each / PLAN, Plan, each)) for each in self.store.unfinished()]

    def _unfinished(self, job: Job) -> Path | None:
        keys = self._keys(job)
        return next((folder for folder, plan in self._plans() if plan.job in keys), None)

    def _train(self, job: Job, place: Path | None, *, keep: bool = True) -> Run:
        hardware = Hardware.choose(self.device, job.settings["precision"])
        start, files = job.settings["start_from"], starting_files(job.settings["model"])
        job = replace(
            job, ancestor=ancestor_at(start) if start else find_ancestor(files, self.store)
        )
        if job.ancestor and self.test:
            heir = f"{job.ancestor.name}, which {job.name} starts from,"
            for dataset in self.data.tested:
                check_unseen(heir, job.ancestor.seen, dataset)
        with self.store.working(job.name, place) as folder:
            try:
                with quietly(folder / LOG), hardware.in_use():
                    self._train_in(folder, job, hardware)
            except KeyboardInterrupt:
                if (folder / PLAN).exists():
                    log.info("Stopped. The same command with --resume continues from here.")
                raise
            except CrackbenchError:
                if not keep:
                    (folder / PLAN).unlink(missing_ok=True)
                raise
            finally:
                shutil.rmtree(folder / "scratch", ignore_errors=True)
            run = self.store.publish(folder)
        for name in (CHECKPOINT, PLAN):  # only now, so that a kill at any moment loses nothing
            (run.folder / name).unlink(missing_ok=True)
        log.info(f"Stored {run.folder}")
        return run

    def _train_in(self, folder: Path, job: Job, hardware: Hardware) -> None:
        try:
            plan = read_record(folder / PLAN, Plan, folder) if (folder / PLAN).exists() else None
            sized = job.with_batch(plan.batch_size) if plan and plan.batch_size else job
            training = Training(sized, self._data(job), hardware, folder)
            runs = self.store.root
            if plan is None:
                sources = {**self.configs.get(job.config, {}), **with_local_imports(job.code_files)}
                copy_sources(sources, folder, runs)
                plan = Plan(
                    job=self._keys(job)[0],
                    recipe=self._recipe(job),
                    length=str(self.length),
                    name=job.name,
                    seed=job.seed,
                    fold=job.fold,
                    folds=len(self.folds) or None,
                    ancestor=job.ancestor,
                    batch_size=training.job.settings["batch_size"],
                    command=self.command.redacted(runs) if self.command else None,
                    steps=self._count_steps(training),
                )
                write_json(folder / PLAN, plan)
            plan = read_record(folder / PLAN, Plan, folder)
            steps, done = plan.steps, training.history.step
            where = "{device}, {precision}".format(**hardware.describe())
            resumed = f", resuming from step {done}" if done else ""
            log.info(f"Training {job.title}: {steps} steps on {where}{resumed}")
            with open_charts(training.job.settings, job.name, folder, runs) as charts:
                ranks.broadcast((training.job, folder.resolve(), steps))
                training.run(steps, charts)
                finish(training, self._data(job), self.store.labels, plan, test=self.test)
                if job.settings["vis_backends"] and self.test:
                    charts.add_results(*tracked_results(Run.read(folder), self.store), steps)
        except (CrackbenchError, OSError):
            raise
        except Exception as error:  # a config can bring any code with it
            print(traceback.format_exc())
            kept = f" The traceback is in {folder / LOG}." if (folder / PLAN).exists() else ""
            raise CrackbenchError(f"{job.name} failed with {describe(error)}.{kept}") from error

    def _count_steps(self, training: Training) -> int:
        length = self.length
        if not training.learns:
            return 0
        if length.seconds is None:
            return length.steps or training.steps_in_schedule()
        steps = training.steps_within(length.seconds)
        return min(steps, training.steps_in_schedule()) if length.at_most else steps


@contextmanager
def _with_code(job: Job) -> Iterator[Job]:
    """Load the user's code that a job names, and yield the job with its hash and files."""
    with quietly(), user_code(job.settings, job.config) as code:
        yield replace(job, code=code.digest, code_files=tuple(code.files))


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]
