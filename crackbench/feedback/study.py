"""A search as Optuna sees it. The study is built anew for each trial, and so never stored."""

import warnings
from collections.abc import Sequence
from random import Random
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState, create_trial

from crackbench.config import Settings
from crackbench.feedback import hyperparameters
from crackbench.metrics import Metric
from crackbench.runs import Trial
from crackbench.scoring import badness, is_sound

RANDOM_TRIALS = 5  # before the sampler has enough to go on
TRIALS_BEFORE_STOPPING = 2
GRACE = 1 / 3  # of its steps, in which no trial is stopped
NOISE = 0.03  # the share by which a figure differs between checkpoints that are equally good
AT_A_TIME = 3  # hyperparameters that a sample changes: with all drawn anew, a few trials never gain
_SWITCHES = (
    "width_scaling", "branch_synthesis", "flip", "zoom", "colour_jitter",
    "painted_cracks", "painted_surfaces", "cameras",
)  # fmt: skip


def search_space(settings: Settings) -> dict[str, BaseDistribution]:
    """Return the range of each hyperparameter that a config has."""
    decoupled = hyperparameters.decays_apart(settings)
    rates = (3e-5, 1e-2) if hyperparameters.is_adaptive(settings) else (1e-3, 0.3)
    space: dict[str, BaseDistribution] = {
        "rate": FloatDistribution(*rates, log=True),
        "weight_decay": FloatDistribution(*((1e-4, 0.3) if decoupled else (1e-7, 1e-3)), log=True),
        "clipping": FloatDistribution(0.01, 10, log=True),
        "decay": CategoricalDistribution(["fast", "slow", "cosine"]),
        "crack_weight": FloatDistribution(1, 50, log=True),
        "edge_weight": FloatDistribution(1, 4),
        "dice_weight": FloatDistribution(0, 2),
        "hairline_weight": FloatDistribution(0, 2),
        "centreline_weight": FloatDistribution(0, 1),
        "elastic": FloatDistribution(0, 10),
        **{name: CategoricalDistribution([False, True]) for name in _SWITCHES},
    }
    return {
        name: own for name, own in space.items() if hyperparameters.read(settings, name) is not None
    }


class Study:
    """Optuna's sampler and pruner, told of every trial that has ended.

    Args:
        start: The settings to sample around, whose optimiser decides the ranges.
        ended: The trials, each with its settings.
        by: The metric to optimise.
        seed: For the sampler.
    """

    def __init__(
        self, start: Settings, ended: Sequence[tuple[Trial, Settings]], by: Metric, seed: int
    ) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._space, self._by, self._random = search_space(start), by, Random(seed)
        with warnings.catch_warnings(action="ignore"):
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=RANDOM_TRIALS, multivariate=True, seed=seed % 2**32
            )
        pruner = optuna.pruners.MedianPruner(n_startup_trials=TRIALS_BEFORE_STOPPING)
        self._study = optuna.create_study(sampler=sampler, pruner=pruner)
        values = _objectives([trial for trial, _ in ended], by)
        field = [trial.figures for trial, _ in ended if trial.figures]
        for (trial, settings), value in zip(ended, values, strict=True):
            # A trial that did well by missing cracks must not set the bar for the others.
            sound = not trial.figures or is_sound(by.name, trial.figures, field)
            curve = trial.curve if sound else []
            told = create_trial(
                state=TrialState.PRUNED if value is None else TrialState.COMPLETE,
                value=value,
                params=self._parameters(settings),
                distributions=self._space,
                intermediate_values={step: badness(by, figure) for step, figure in curve},
            )
            self._study.add_trial(told)

    def sample(self, settings: Settings) -> hyperparameters.Changes:
        """Return the changes to some settings that the sampler would try next."""
        drawn = list(self._study.ask(self._space).params.items())
        self._random.shuffle(drawn)
        new = [(name, v) for name, v in drawn if hyperparameters.turn(settings, **{name: v})]
        return hyperparameters.turn(settings, **dict(new[:AT_A_TIME]))

    def propose(self, settings: Settings) -> None:
        """Make some settings the next trial."""
        self._study.enqueue_trial(self._parameters(settings))
        self._trial = self._study.ask(self._space)

    def is_hopeless(self, curve: Sequence[tuple[int, float]], steps: int) -> bool:
        """Return whether the trial's best so far is clearly behind the median finished trial."""
        with warnings.catch_warnings(action="ignore"):  # of steps that it has been told before
            for step, figure in curve:
                self._trial.report(badness(self._by, figure) - NOISE * abs(figure), step)
        return bool(curve) and GRACE * steps <= curve[-1][0] < steps and self._trial.should_prune()

    def _parameters(self, settings: Settings) -> dict[str, Any]:
        """Return each hyperparameter's value, or the nearest in its range."""
        parameters = {}
        for name, own in self._space.items():
            value = hyperparameters.read(settings, name)
            if isinstance(own, FloatDistribution):
                value = min(max(value or 0, own.low), own.high)
            parameters[name] = value
        return parameters


def _objectives(trials: Sequence[Trial], by: Metric) -> list[float | None]:
    """Return what to minimise. A trial that misses cracks, or has no figure, is behind the rest."""
    field = [trial.figures for trial in trials if trial.figures]
    worst = max((badness(by, f[by.name]) for f in field if f[by.name] is not None), default=0.0)
    values: list[float | None] = []
    for figures in (trial.figures for trial in trials):
        if figures is None:
            values.append(None)
        elif figures[by.name] is not None and is_sound(by.name, figures, field):
            values.append(badness(by, figures[by.name]))
        else:
            values.append(worst + (figures["crack_error"] or 0))
    return values
