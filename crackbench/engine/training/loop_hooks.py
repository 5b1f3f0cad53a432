"""What happens round each step of mmengine's loop."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from rich import progress
from rich.console import Console
from torch import Tensor

from crackbench.config import Settings
from crackbench.engine.predictor import Predictor
from crackbench.engine.runtime import ranks
from crackbench.engine.training.checkpoint import History, save_checkpoint, snapshot
from crackbench.engine.training.movement import Movement
from crackbench.engine.training.schedule import rate_factor, validation_steps
from crackbench.engine.training.validation import Validator
from crackbench.errors import CrackbenchError
from crackbench.progress import log
from crackbench.runs import TrainingPoint, ValidationPoint
from crackbench.scoring import Choice, pick_best

CURVE_STEPS = 10
CHECKPOINT_SECONDS = 20

Watch = Callable[[int, int, float | None], None]


class ScheduleHook(Hook):  # type: ignore[misc]
    """Sets the rate and the random state from the step alone, so that a resume is exact."""

    def __init__(self, schedule: Settings, seed: int) -> None:
        self.schedule, self.seed = schedule, seed

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        """Prepare a step."""
        runner.optim_wrapper.scale_rates(rate_factor(self.schedule, batch_idx, runner.max_iters))
        seeds = np.random.SeedSequence([self.seed, batch_idx, ranks.own()])
        torch.manual_seed(seeds.generate_state(1)[0])


class HistoryHook(Hook):  # type: ignore[misc]
    """Watches the loss, validates, keeps the best weights, and writes checkpoints."""

    def __init__(
        self,
        history: History,
        validator: Validator,
        settings: Settings,
        folder: Path,
        watch: Watch | None,
    ) -> None:
        self.history, self.validator, self.watch = history, validator, watch
        self.settings, self.folder = settings, folder
        self._unread: list[Tensor] = []  # each step's loss and clipped share, on the device
        self._saved = self._ticked = time.perf_counter()

    def before_train(self, runner: Runner) -> None:
        """Note where the weights start. Trained ones are a candidate, as step 0."""
        if self.settings["start_from"] and not self.history.val:
            self._validate(runner)
            runner.segmentor.train()
        self._movement = Movement(runner.segmentor)

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        """Account for a step."""
        history, wrapper = self.history, runner.optim_wrapper
        history.step = step = batch_idx + 1
        self._unread += [outputs["loss"].detach(), wrapper.clipped_share]
        due = step in validation_steps(runner.max_iters, self.settings["validations"])
        if due or step % CURVE_STEPS == 0:
            history.train.append(self._read(min(wrapper.get_lr()["lr"])))
        if due:
            self._validate(runner)
        now = time.perf_counter()
        history.seconds += now - self._ticked
        self._ticked = now
        # Not between updates: the gradients gathered so far are not stored.
        whole = wrapper.should_update() and not self._unread
        if whole and (due or now - self._saved > CHECKPOINT_SECONDS):
            history.loss_scaler = wrapper.scaler.state_dict()
            save_checkpoint(self.folder, runner.segmentor, wrapper.optimizer, history)
            self._saved = now

    def _read(self, rate: float) -> TrainingPoint:
        """Sum up the steps since the last point. Only here does the host wait for a GPU."""
        losses, shares = torch.stack(self._unread).view(-1, 2).T.tolist()
        self._unread.clear()
        for step, loss in enumerate(losses, self.history.step - len(losses) + 1):
            if not math.isfinite(loss):
                raise self._diverged(f"The loss was {loss} at step {step}")
        return TrainingPoint(
            step=self.history.step,
            lr=rate,
            loss=fmean(losses),
            clipped_share=fmean(shares),
            moved=self._movement.take() / len(losses),
        )

    def _validate(self, runner: Runner) -> None:
        history = self.history
        if not torch.stack([w.isfinite().all() for w in runner.segmentor.parameters()]).all():
            raise self._diverged(f"The weights were not finite at step {history.step}")
        choice = self.validator.judge(Predictor(runner.segmentor, runner.optim_wrapper.hardware))
        metric = self.validator.metric
        point: ValidationPoint = {
            "step": history.step,
            "metric": metric.name,
            "value": choice.value,
            "threshold": choice.post_processing.threshold,
            "figures": choice.figures,
        }
        history.val.append(point)
        known = {f"val/{name}": v for name, v in choice.figures.items() if v is not None}
        runner.visualizer.add_scalars(known, history.step)
        if self._replaces_best(choice, last=history.step == runner.max_iters):
            history.best_values = list(choice.values)
            history.best, history.best_weights = point, snapshot(runner.segmentor.state_dict())
        figure = "undefined" if choice.value is None else f"{choice.value:.4g}"
        state = f"loss {history.train[-1]['loss']:.4g}" if history.step else "as it started"
        # This score comes from a few thresholds only. A search shows the one that it ranks by.
        estimate = "" if self.watch else f", validation {metric.name} about {figure}"
        log.info(f"Step {history.step}/{runner.max_iters}: {state}{estimate}")
        if self.watch and history.step:
            self.watch(history.step, runner.max_iters, choice.value)

    def _replaces_best(self, choice: Choice, *, last: bool) -> bool:
        """The last checkpoint stands, unless the best before it is clearly better."""
        history, validator = self.history, self.validator
        if not (best := history.best):
            return True
        field = [each["figures"] for each in history.val]
        if not last:
            return pick_best(validator.metric, [choice.figures, best["figures"]], field) == 0
        values = history.best_values if best["metric"] == validator.metric.name else []
        earlier = validator.result(best["figures"], values)
        final = validator.result(choice.figures, choice.values)
        return not earlier.beats(final, tries=len(field) - 1, field=field, retrained=False)

    def _diverged(self, symptom: str) -> CrackbenchError:
        rate = self.settings["optim_wrapper"]["optimizer"]["lr"]
        return CrackbenchError(
            f"{symptom}, so training stopped. Its log is in {self.folder}.\n"
            "Try a lower learning rate, as in "
            f"--set optim_wrapper.optimizer.lr={min(rate / 10, 1e-3):g}, "
            "or --set precision=float32."
        )


class ProgressHook(Hook):  # type: ignore[misc]
    """A bar with the loss and the time left."""

    def __init__(self, name: str, history: History, steps: int) -> None:
        console = Console(stderr=True)
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TextColumn("loss {task.fields[loss]}"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=2,
            speed_estimate_period=600,  # long enough to take in the validations
            disable=not console.is_terminal or ranks.own() > 0,
        )
        self._history = history
        self._task = self._bar.add_task(name, total=steps, completed=history.step, loss="-")

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Show the bar."""
        with self._bar:
            yield

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        """Move the bar."""
        points = self._history.train
        self._bar.update(self._task, advance=1, loss=f"{points[-1]['loss']:.4f}" if points else "-")
