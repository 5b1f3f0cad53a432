"""Judging a network on the validation images, during training and after it."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from crackbench.config import Settings
from crackbench.data.dataset import Data, Sample, pixels
from crackbench.inference import Network, PostProcessing, Tiling
from crackbench.io.files import spread
from crackbench.io.rasters import map_array
from crackbench.metrics import Value
from crackbench.parallel import map_in_order
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.ranking import FEWEST_PHOTOS, ValidationResult, take_probes
from crackbench.scoring import (
    FULL,
    QUICK,
    Choice,
    Figures,
    LazyCase,
    MetricError,
    Search,
    choose,
    network_cases,
)

CHECKPOINT_PIXELS = 16_000_000  # tells checkpoints apart; the final choice sees every image
THRESHOLD_STEPS = (-0.15, -0.1, -0.05, 0.05, 0.1, 0.15, 0.2)  # from an inherited threshold


class Validator:
    """Chooses by the config's metric, or by ``crack_error`` once that metric has failed.

    Each set that is only validated on counts as much as the training sets together.

    A fine-tuned model starts from the post-processing that it has ``inherited``. Where the
    validation photos are too few to choose another, only its threshold moves, and only a little,
    by those and the training photos together.

    Attributes:
        metric: The metric in use.
        samples: All the validation images.
        few: Those on which checkpoints are compared, spread evenly over the rest.
    """

    def __init__(
        self,
        data: Data,
        settings: Settings,
        tiling: Tiling,
        inherited: PostProcessing | None = None,
    ) -> None:
        trained_on = [sample for each in data.sets for sample in each.val]
        self._groups = [trained_on, *(list(each.val) for each in data.val_sets)]
        self.metric = registry().metrics[settings["select_by"]]
        self.samples, self.tiling = [s for group in self._groups for s in group], tiling
        self._fixed, self._start = settings["post_processing"], inherited
        self._also: list[Sample] = []
        if inherited and _photos(self.samples) < FEWEST_PHOTOS:
            labelled = [sample for sample in data.train if sample.label is not None]
            if _photos([*self.samples, *labelled]) >= FEWEST_PHOTOS:
                self._also = [] if self._fixed.get("threshold") else spread(labelled, FEWEST_PHOTOS)
            given = {name: value for name, value in self._fixed.items() if value is not None}
            self._fixed = asdict(inherited) | given
        share = CHECKPOINT_PIXELS // len(self._groups)
        self._few = [spread(g, max(1, len(g) * share // pixels(g))) for g in self._groups]
        self.few = [sample for group in self._few for sample in group]

    def judge(self, network: Network, samples: Sequence[Sample] | None = None) -> Choice:
        """Return a checkpoint's figure, at the best of a few thresholds."""
        cases = network_cases(network, self.tiling, samples or self.few)
        return self._choose(cases, QUICK, [samples] if samples else self._few)

    def result(self, figures: Figures, values: Sequence[Sequence[Value]]) -> ValidationResult:
        """Return what :meth:`judge` found, for comparison. ``values`` may be empty."""
        sources = [[f"{s.set_name}/{s.source}" for s in group] for group in self._few]
        return ValidationResult(self.metric, figures, [values] if values else [], sources)

    def settle(self, network: Network, scratch: Path) -> tuple[Choice, list[LazyCase]]:
        """Return the final post-processing, and the cases with their scores kept on disk."""
        cases = network_cases(network, self.tiling, self.samples)
        scratch.mkdir(parents=True, exist_ok=True)

        def keep(index: int) -> LazyCase:
            np.save(path := scratch / f"{index}.npy", cases[index].read_prediction())
            return replace(cases[index], read_prediction=lambda: np.array(map_array(path)))

        kept = list(map_in_order(keep, range(len(cases)), "Predicting the validation images"))
        if self._start and self._also:
            near = [round(self._start.threshold + step, 4) for step in THRESHOLD_STEPS]
            search = [("threshold", [each for each in near if 0 < each < 1])]
            both = [*kept, *network_cases(network, self.tiling, self._also)]
            free = self._fixed | {"threshold": None}
            moved = choose(
                both, registry().metrics["crack_error"], free, search, start=self._start
            ).post_processing
            self._fixed = asdict(moved)
        return self._choose(kept, FULL, self._groups), kept

    def probe(
        self,
        network: Network,
        validation: Sequence[LazyCase],
        training: Sequence[Sample],
        chosen: PostProcessing,
        run: Path,
    ) -> None:
        """Store what ``suggest`` needs, from as many training images as a validation takes."""
        labelled = [sample for sample in training if sample.label is not None]
        few = spread(labelled, max(1, len(labelled) * pixels(self.few) // pixels(labelled)))
        cases = network_cases(network, self.tiling, few)
        take_probes(run, validation, cases, chosen, self._fixed)

    def _choose(
        self, cases: Sequence[LazyCase], search: Search, groups: Sequence[Sequence[Sample]]
    ) -> Choice:
        try:
            sizes = [len(group) for group in groups]
            return choose(cases, self.metric, self._fixed, search, sizes, self._start)
        except MetricError as error:
            if self.metric.name == "crack_error":
                raise
            log.warning(f"{error} Choosing by crack_error instead.")
            self.metric = registry().metrics["crack_error"]
            return self._choose(cases, search, groups)


def _photos(samples: Sequence[Sample]) -> int:
    return len({(sample.set_name, sample.source) for sample in samples})
