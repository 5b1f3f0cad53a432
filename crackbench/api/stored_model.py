"""The model behind a stored run or an exported file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crackbench.data.dataset import Dataset
from crackbench.engine.quiet import quietly
from crackbench.errors import CrackbenchError
from crackbench.inference.exported import ExportedModel
from crackbench.inference.postprocessing import PostProcessing
from crackbench.inference.tiling import Network, Tiling
from crackbench.ranking.cases import network_cases
from crackbench.ranking.entries import add_split
from crackbench.runs.photos import check_unseen
from crackbench.runs.record import ONNX, Run
from crackbench.runs.store import RunStore


@dataclass(frozen=True)
class StoredModel:
    """A network, with the settings that were chosen for it."""

    network: Network
    tiling: Tiling
    post_processing: PostProcessing


def find_model(model: str | Path, runs: str | Path) -> StoredModel:
    """Open an ONNX file, or a run by its folder or name."""
    if Path(model).is_file():
        return _exported(Path(model))
    return open_model(RunStore(runs).find(model))


def open_model(run: Run) -> StoredModel:
    """Open a run's model: on ONNX Runtime, or with torch if it could not be exported."""
    if (run.folder / ONNX).exists():
        return _exported(run.folder / ONNX)
    settings = chosen_settings(run)
    with quietly():
        from crackbench.engine.building import rebuild_model
        from crackbench.engine.hardware import Hardware
        from crackbench.engine.predictor import Predictor

        hardware = Hardware.choose(None, "float32")
        return StoredModel(Predictor(rebuild_model(run).to(hardware.device), hardware), *settings)


def add_tests(run: Run, datasets: Sequence[Dataset]) -> None:
    """Score a run's model on the test images of some sets, and add the results to it."""
    if not datasets:
        return
    model, labels = open_model(run), RunStore(run.folder.resolve().parent).labels
    for dataset in datasets:
        check_unseen(run.folder, dataset)
    for dataset in datasets:
        cases = network_cases(model.network, model.tiling, dataset.test)
        add_split(run.folder, labels, cases, model.post_processing, dataset, "test")


def chosen_settings(run: Run) -> tuple[Tiling, PostProcessing]:
    """Return how a trained run's model is applied."""
    if "tiling" not in run.record:
        raise CrackbenchError(f"{run.folder} holds predictions and no model. Name a trained run.")
    return Tiling(**run.record["tiling"]), PostProcessing(**run.record["post_processing"])


def _exported(path: Path) -> StoredModel:
    model = ExportedModel(path)
    return StoredModel(model, model.tiling, model.post_processing)
