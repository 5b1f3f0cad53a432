"""Train, diagnose, change, and train again. It is handed the function that trains."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from crackbench.engine.config import Settings
from crackbench.errors import CrackbenchError
from crackbench.feedback.advice import advise
from crackbench.feedback.attempts import leaves_of, read_attempts, trial_settings
from crackbench.feedback.evidence import figures_of
from crackbench.feedback.knobs import Changes, changed
from crackbench.feedback.study import Study
from crackbench.metrics.metric import Metric
from crackbench.progress import log
from crackbench.ranking.selection import pick_best, with_guards
from crackbench.runs.files import read_json
from crackbench.runs.record import CURVES, Run
from crackbench.runs.searches import SearchRecord, Trial
from crackbench.runs.store import RunStore

MOST_AT_ONCE = 3  # diagnoses that one trial answers, while the search is gaining
PATIENCE = 3  # suggestions in a row that gain nothing, before the sampler has a turn
MOST_FAILURES = 4  # in a row: then the fault is not in the settings


class Train(Protocol):
    """Trains a trial to a stored run, or on from where it was stopped."""

    def __call__(
        self, trial: Trial, settings: Settings, watch: Callable[[int, int, float | None], None]
    ) -> Run:
        """``watch`` is to be shown each validation's step, the steps in all, and the figure."""


class HopelessError(CrackbenchError):
    """Ends a trial early."""


@dataclass
class Search:
    """A search under way.

    Attributes:
        record: What it has done, which is stored after every validation.
        start: The settings of trial 0.
        guided: Whether suggestions are proposed, or Optuna searches alone.
    """

    record: SearchRecord
    start: Settings
    store: RunStore
    by: Metric
    seed: int
    guided: bool

    def go_on(self, train: Train, seconds: float, most_trials: int | None, begun: float) -> None:
        """Run trials while another would end within the budget, which counts from ``begun``."""
        self._ticked, self._budget, trials = begun, seconds, self.record.trials
        if self.record.steps:
            log.info(
                f"Going on with {self.record.path}: {self.record.seconds / 60:.1f} min are spent, "
                f"and a trial has {self.record.steps} steps. Delete that file to search anew."
            )
        if trials and trials[-1].state == "running":
            study = self._study()
            study.propose(self.settings_of(trials[-1]))
            self._run(trials[-1], study, train)
        failures = 0
        while not trials or (self._has_time() and len(trials) < (most_trials or math.inf)):
            study = self._study()
            trials.append(self._next(study))
            self._run(trials[-1], study, train)
            if (failures := failures + 1 if trials[-1].state == "failed" else 0) == MOST_FAILURES:
                log.warning(f"The search ends early, since {failures} trials in a row have failed.")
                break

    def settings_of(self, trial: Trial) -> Settings:
        """Return a trial's resolved config."""
        return trial_settings(self.record, trial, self.start)

    def run_of(self, trial: Trial) -> Run:
        """Return a finished trial's run."""
        if not (folder := self.store.root / str(trial.run)).is_dir():
            raise CrackbenchError(
                f"{folder}, the run of trial {trial.number}, is gone. Restore it, or delete "
                f"{self.record.path} to search anew."
            )
        return Run.read(folder)

    def _has_time(self) -> bool:
        # A trial that was found among the stored runs took no time here, but its training did.
        trained = self.run_of(self.record.trials[0]).record["seconds"]
        whole = [trial.seconds for trial in self.record.trials if trial.state == "finished"]
        return bool(self.record.seconds + max(trained, *whole[-2:]) <= self._budget)

    def _study(self) -> Study:
        ended = [(t, self.settings_of(t)) for t in self.record.trials if t.state != "running"]
        return Study(self.start, ended, self.by, self.seed * 1000 + len(ended))

    def _next(self, study: Study) -> Trial:
        trials = self.record.trials
        if self.record.best is None:
            study.propose(self.start)
            return Trial(0, None, "start", "The config as it was given", {})
        best = trials[self.record.best]
        settings, recent = self.settings_of(best), trials[best.number + 1 :][-PATIENCE:]
        stuck = [trial.source for trial in recent] == ["suggestion"] * PATIENCE
        if self.guided and not stuck and (suggested := self._suggestion(best)):
            study.propose(changed(settings, suggested[1]))
            return Trial(len(trials), best.number, "suggestion", *suggested)
        return Trial(len(trials), best.number, "optuna", "Optuna's sample", study.sample(settings))

    def _suggestion(self, best: Trial) -> tuple[str, Changes] | None:
        """Return a reason and changes: several diagnoses' after a gain, and else one's."""
        record, run, settings = self.record, self.run_of(best), self.settings_of(best)
        attempts = read_attempts(self.store, run.record["data_fingerprint"], self.by)
        tried = [leaves_of(self.settings_of(trial)) for trial in record.trials]
        most = MOST_AT_ONCE if best is record.trials[-1] else 1
        reasons, changes = list[str](), Changes()
        for finding in advise(run, self.by, attempts).findings:
            # What helped in a run outside this search is still to be taken up here.
            known = [change for change, precedent in finding.tried if precedent.helped]
            for change in (*known, *finding.changes):
                joined = changes | dict(change.settings)
                if len(reasons) == most or joined == changes or _overlap(changes, change.settings):
                    break
                if leaves_of(changed(settings, joined)) not in tried:
                    reasons.append(f"{finding.name}: {change.text}")
                    changes = joined
                    break
        return ("; ".join(reasons), changes) if reasons else None

    def _run(self, trial: Trial, study: Study, train: Train) -> None:
        record = self.record
        log.info(f"Trial {trial.number}. {trial.reason}")
        self._tick(None)

        def watch(step: int, steps: int, figure: float | None) -> None:
            earlier = [point for point in trial.curve if point[0] < step]
            trial.curve = earlier if figure is None else [*earlier, (step, figure)]
            self._tick(trial)
            if not trial.number and step < steps and trial.seconds / step * steps > self._budget:
                raise CrackbenchError(
                    f"One trial of {steps} steps would outlast --time. Give fewer."
                )
            if study.is_hopeless(trial.curve, steps):
                raise HopelessError(f"it is behind the median trial at step {step}")

        try:
            run = train(trial, self.settings_of(trial), watch)
        except CrackbenchError as error:
            if not trial.number:
                record.path.unlink()
                raise
            trial.state = "stopped" if isinstance(error, HopelessError) else "failed"
            log.info(f"Trial {trial.number} is given up: {str(error).splitlines()[0]}")
        else:
            trial.figures = figures_of(run, "val", with_guards(self.by))
            trial.state, trial.run = "finished", run.folder.name
            # From the run, since one that was stored before was not watched.
            points = read_json(run.folder / CURVES)["val"]
            curve = [(p["step"], p["value"]) for p in points if p["value"] is not None]
            trial.curve = curve or trial.curve
            record.steps = record.steps or run.record["steps"]
            if not record.steps:
                raise CrackbenchError(f"{run.name} has nothing to train, and so nothing to tune.")
            finished = [(each.number, each.figures) for each in record.trials if each.figures]
            record.best = finished[pick_best(self.by, [figures for _, figures in finished])][0]
        self._tick(trial)

    def _tick(self, trial: Trial | None) -> None:
        """Charge the time since the last call, and store the record."""
        now = time.perf_counter()
        self.record.seconds += now - self._ticked
        if trial:
            trial.seconds += now - self._ticked
        self._ticked = now
        self.record.write()


def _overlap(one: Changes, other: Mapping[str, Any]) -> bool:
    """Return whether two sets of changes disagree on a setting, or one lies in the other."""
    return any(
        one[a] != other[b] if a == b else f"{a}.".startswith(f"{b}.") or b.startswith(f"{a}.")
        for a in one
        for b in other
    )
