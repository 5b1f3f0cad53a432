"""What a rule may know of a run."""

from collections.abc import Sequence
from typing import Any

from crackbench.config import setting_at
from crackbench.errors import CrackbenchError
from crackbench.io.records import damaged
from crackbench.metrics import Metric
from crackbench.plugins import Evidence
from crackbench.plugins.registry import registry
from crackbench.ranking import read_entries, read_probes, symptom_metrics
from crackbench.runs import Run
from crackbench.scoring import Figures
from crackbench.scoring.set_scores import Scores


class RunEvidence(Evidence):
    """A stored run's evidence, with what the built-in rules read besides.

    Attributes:
        info: ``record``, typed.
        split: ``val``, or ``test`` for outside predictions that have no validation images.
        scores: The per-image values of the metrics that the built-in rules read.
        probes: ``training``, ``argmax``, and ``free`` if the config fixes any post-processing.
    """

    def __init__(self, run: Run) -> None:
        self._run, self.info, self.record = run, run.info, run.record
        self.settings = run.read_settings()
        self.split = "val" if self.settings or run.evaluations("val") else "test"
        self.scores = pooled_scores(run, self.split, symptom_metrics())
        curves = run.read_curves()
        self.curve, self.validations, self.probes = curves.train, curves.val, read_probes(run)

    def metric(self, name: str) -> float | None:
        """Return any registered metric's figure. One that the run lacks is measured now."""
        if name in self.scores.metrics:
            return self.scores.metrics[name]
        return figures_of(self._run, self.split, registry().pick_metrics([name]))[name]

    def probed(self, probe: str, name: str) -> float | None:
        """Return a probe's figure, or ``None`` if the run has no such probe or figure."""
        return self.probes[probe].scores.metrics.get(name) if probe in self.probes else None

    def setting(self, key: str) -> Any:
        """Return the setting at a dotted key, or ``None`` if there is none."""
        return setting_at(self.settings, key)


def pooled_scores(run: Run, split: str, metrics: Sequence[Metric]) -> Scores:
    """Return a run's scores over all its sets together, as its training judged them."""
    each = [entry.scores for entry in read_entries(run, split, metrics)]
    if not each:
        raise damaged(run.folder, f"it holds no {split} scores")
    for failure in (failure for scores in each for failure in scores.failures.values()):
        raise CrackbenchError(failure)
    values = {
        m.name: [value for scores in each for value in scores.values[m.name]] for m in metrics
    }
    return Scores(metrics, [name for scores in each for name in scores.names], values)


def figures_of(run: Run, split: str, metrics: Sequence[Metric]) -> Figures:
    """Return the figures of :func:`pooled_scores`."""
    return pooled_scores(run, split, metrics).metrics
