"""A training's curves and results in TensorBoard, MLflow, W&B or another of mmengine's trackers."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config
from mmengine.visualization import Visualizer, WandbVisBackend
from PIL import Image

from crackbench.config import Settings
from crackbench.errors import CrackbenchError, describe
from crackbench.progress import log
from crackbench.runs import hide_paths, mask_secrets


class Charts(Visualizer):  # type: ignore[misc]
    """A job's trackers. Without back ends it sends nothing."""

    def add_results(
        self, scores: Mapping[str, float], pictures: Mapping[str, Image.Image], step: int
    ) -> None:
        """Send final scores and pictures. A tracker that fails does not cost the run."""
        for name, backend in self._vis_backends.items():
            with _warning_of_failure(name):
                backend.add_scalars(dict(scores), step)
                for title, picture in pictures.items():
                    # MLflow takes the format from the name.
                    backend.add_image(f"{title}.png", np.asarray(picture), step)

    def close(self) -> None:
        """Stay open: mmengine calls this after the last step, before any test is scored."""

    def finish(self) -> None:
        """Close the trackers."""
        for name, backend in self._vis_backends.items():
            with _warning_of_failure(name):
                backend.close()


class _WandbWithoutCode(WandbVisBackend):  # type: ignore[misc]
    """mmengine's uploads each Python file under the working folder, other runs' copies too."""

    def add_config(self, config: Config, **kwargs: Any) -> None:
        """Send the settings alone."""
        self.experiment.config.update(config.to_dict(), allow_val_change=True)


@contextmanager
def open_charts(settings: Settings, name: str, folder: Path, runs: Path) -> Iterator[Charts]:
    """Open the config's ``vis_backends``. Those that write files do so in the run's folder."""
    # Copied, because a back end writes its folder into the dicts that it is given.
    backends = [_with_defaults(each, name) for each in deepcopy(settings["vis_backends"])]
    with ExitStack() as stack:
        try:
            charts = Charts(name, vis_backends=backends, save_dir=str(folder))
            config = Config(hide_paths(mask_secrets(settings), runs) if backends else {})
            stack.callback(charts.finish)
            # On closing, MLflow's uploads whatever text lies in the config's work_dir.
            stack.callback(config.update, work_dir=str(folder / "vis_data"))
            # This opens them, so that a missing library shows before the training does.
            charts.add_config(config)
        except Exception as error:
            raise CrackbenchError(
                f"The config's vis_backends cannot be opened: {mask_secrets(describe(error))}.\n"
                "Install the library, or fix the setting."
            ) from error
        yield charts


def _with_defaults(backend: Settings, name: str) -> Settings:
    if backend["type"] == "MLflowVisBackend":
        return {"run_name": name, **backend}
    if backend["type"] == "WandbVisBackend":
        kind = WandbVisBackend if backend.get("log_code_name") else _WandbWithoutCode
        options = {"name": name, **(backend.get("init_kwargs") or {})}
        return {"name": backend["type"], **backend, "type": kind, "init_kwargs": options}
    return backend


@contextmanager
def _warning_of_failure(backend: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log.warning(f"{backend} may lack some results: {mask_secrets(describe(error))}")
