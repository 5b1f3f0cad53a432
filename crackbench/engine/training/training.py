"""One training, from settings and data to the best weights and their post-processing."""

import math
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import mmengine
import mmseg
import numpy as np
import timm
import torch
from mmengine.runner import set_random_seed

from crackbench.config import Settings
from crackbench.data.dataset import Data, pixels
from crackbench.data.sampling.crops import CropSource
from crackbench.engine.building import build_model, duplicate
from crackbench.engine.networks.losses import EdgeWeightedCrossEntropy
from crackbench.engine.runtime import Hardware, ranks
from crackbench.engine.training.averaging import AveragingHook
from crackbench.engine.training.batches import Batches
from crackbench.engine.training.budget import steps_within
from crackbench.engine.training.checkpoint import CHECKPOINT, History, load_checkpoint
from crackbench.engine.training.dry_run import (
    dry_run,
    fit_tiling,
    fitting_batch,
    free_bytes,
    is_out_of_memory,
    out_of_memory,
)
from crackbench.engine.training.loop_hooks import HistoryHook, ProgressHook, ScheduleHook, Watch
from crackbench.engine.training.optimiser import build_optimiser
from crackbench.engine.training.runner import PreparedRunner
from crackbench.engine.training.validation import Validator
from crackbench.engine.training.vis_backends import Charts
from crackbench.errors import CrackbenchError
from crackbench.inference import VIEWS
from crackbench.plugins import Pipeline
from crackbench.progress import log
from crackbench.runs import Ancestor


@dataclass(frozen=True)
class Job:
    """One config with one seed.

    Attributes:
        name: The run's name.
        config: The file that the settings came from.
        settings: The resolved config.
        seed: Moves the starting weights, the crops and the augmentations.
        fold: Which part of the data it validates on, from 1, under cross-validation.
        code: A hash of the user's files that the settings name, once they are loaded.
        code_files: Those files.
        parent: The run whose settings a search changed to make this job.
        reason: Why it did.
        ancestor: The model that it starts from. It is looked for if the settings name weights.
        watch: Is shown each validation's step, the steps in all, and the figure. It may end the
            job by raising an error.
    """

    name: str
    config: Path
    settings: Settings
    seed: int
    fold: int | None = None
    code: str = ""
    code_files: tuple[Path, ...] = ()
    parent: str | None = None
    reason: str | None = None
    ancestor: Ancestor | None = None
    watch: Watch | None = None

    @property
    def title(self) -> str:
        """What messages call it."""
        return f"{self.name}, seed {self.seed}" + (f", fold {self.fold}" if self.fold else "")

    def with_batch(self, size: int) -> "Job":
        """Return the job with the batch size that ``"auto"`` came to."""
        return replace(self, settings=self.settings | {"batch_size": size})


class Training:
    """A job made ready in its folder, with whatever checkpoint lies there loaded.

    Attributes:
        job: With a number for its batch size.
        model: The segmentor. After :meth:`run` it has the best validated weights.
        history: The steps taken so far.
        validator: Judges it.
        scratch: A folder for what can be made again.
    """

    def __init__(self, job: Job, data: Data, hardware: Hardware, folder: Path) -> None:
        self.job, self.hardware, self.folder = job, hardware, folder
        self.scratch = folder / "scratch"
        settings, resumed = job.settings, (folder / CHECKPOINT).exists()
        set_random_seed(job.seed)
        self.model = build_model(settings, job.config, fresh=not resumed)
        crack_fraction = sum(sample.crack_pixels for sample in data.train) / pixels(data.train)
        for module in self.model.modules():
            if isinstance(module, EdgeWeightedCrossEntropy):
                module.set_crack_fraction(crack_fraction)
        self._crop_bytes = dry_run(self.model, settings, hardware, job.name)
        tiling = fit_tiling(self.model, settings["crop_size"], hardware)
        tiling = replace(tiling, views=VIEWS if settings["close_ups"] else 1)
        inherited = job.ancestor.post_processing if job.ancestor else None
        self.validator = Validator(
            data, settings, tiling, inherited if settings["start_from"] else None
        )
        crops = CropSource(
            data.train,
            settings["crop_size"],
            self.scratch / "photos",
            settings["set_weights"],
            **settings["crops"],
        )
        pipeline = Pipeline(settings["augmentations"])
        if settings["batch_size"] == "auto":
            share = fitting_batch(self._crop_bytes, crops.crops_per_epoch, hardware)
            self.job = job.with_batch(share * ranks.count())
            log.info(f"A batch holds {share * ranks.count()} crops")
        skeletons = bool(self.model.data_preprocessor.skeletons)
        self.batches = Batches(crops, pipeline, self._share(), job.seed, ranks.own(), skeletons)
        self.history = History()
        self.learns = any(weight.requires_grad for weight in self.model.parameters())
        if self.learns:
            self.optimiser = build_optimiser(self.model, settings["optim_wrapper"], hardware)
            self._judged = duplicate(self.model) if settings["ema"] else self.model
            if resumed:
                self.history = load_checkpoint(folder, self._judged, self.optimiser.optimizer)
            if self.history.loss_scaler:
                self.optimiser.scaler.load_state_dict(self.history.loss_scaler)
            if settings["ema"]:
                self.model.load_state_dict(self.history.learning_weights, strict=resumed)
                self.history.learning_weights = self.model.state_dict()  # not copies

    def steps_in_schedule(self) -> int:
        """Return the steps in the config's epochs."""
        crops = self.job.settings["schedule"]["epochs"] * self.batches.crops.crops_per_epoch
        return math.ceil(float(crops) / int(self.job.settings["batch_size"]))

    def steps_within(self, seconds: float) -> int:
        """Return the steps that fit in a time."""
        start = time.perf_counter()
        with self._minding_memory():
            steps = steps_within(
                seconds, self.model, self.job.settings, self.batches, self.validator, self.hardware
            )
        self.history.seconds += time.perf_counter() - start
        return steps

    def run(self, steps: int, charts: Charts | None = None) -> None:
        """Train up to a number of steps, and take the best validated weights."""
        settings, seed = self.job.settings, self.job.seed
        if left := range(self.history.step, steps):
            bar = ProgressHook(self.job.name, self.history, steps)
            hooks = [ScheduleHook(settings["schedule"], seed), *settings["custom_hooks"], bar]
            if settings["ema"]:
                hooks.append(AveragingHook(self.model, self._judged, settings["ema"]))
            if not ranks.own():  # so each validation image counts once
                watch = self.job.watch
                hooks.append(
                    HistoryHook(self.history, self.validator, settings, self.folder, watch)
                )
            hardware = self.hardware
            workers = hardware.workers(settings["workers"], self.batches.bytes_each)
            with self.batches.loader(
                left, workers, self.scratch, pinned=hardware.is_cuda
            ) as loader:
                runner = PreparedRunner(
                    self.model,
                    self.optimiser,
                    loader,
                    left,
                    hooks,
                    charts or Charts(),
                    self.scratch,
                    seed,
                    judged=self._judged,
                )
                with bar.shown(), self._minding_memory():
                    runner.train()
        if self.history.best_weights:
            self.model.load_state_dict(self.history.best_weights)

    def _share(self) -> int:
        """Return this process's share of a batch, if it fits."""
        size = int(self.job.settings["batch_size"])
        share, rest = divmod(size, ranks.count())
        if rest:
            raise CrackbenchError(
                f"{ranks.count()} processes cannot share a batch of {size}. "
                f"Try --set batch_size={max(2, share + 1) * ranks.count()}"
            )
        if self._crop_bytes * share > free_bytes(self.hardware):
            raise out_of_memory(self.job.settings, self._crop_bytes, self.hardware)
        return share

    @contextmanager
    def _minding_memory(self) -> Iterator[None]:
        try:
            yield
        except (RuntimeError, MemoryError) as error:
            if is_out_of_memory(error):
                raise out_of_memory(self.job.settings, self._crop_bytes, self.hardware) from error
            raise


def library_versions() -> dict[str, str]:
    """Return the versions of Python and of the libraries that shape a result."""
    libraries = (torch, timm, mmengine, mmseg, np)
    versions = {library.__name__: str(library.__version__) for library in libraries}
    return {"crackbench": version("crackbench"), "python": platform.python_version(), **versions}
