"""The one way from a name or a file to a model, which every command takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from msgspec import structs

from crackbench.config import Maker
from crackbench.engine.runtime import quietly
from crackbench.errors import CrackbenchError
from crackbench.inference import (
    DEFAULT,
    SHIPPED,
    Conventions,
    ForeignNetwork,
    Graph,
    LoadedModel,
    OnnxFile,
    Shipped,
    exported_model,
    is_exported,
    onnx_graph,
)
from crackbench.io.files import must_exist, name_list
from crackbench.io.ledger import file_digest
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.runs import ONNX, WEIGHTS, NoSuchRunError, Run, RunStore

Source: TypeAlias = Shipped | Run | Path
"""Where a model is kept: in the package, in a run, or in an ONNX file."""


def load_model(
    name: str | Path | None = None,
    *,
    runs: str | Path = "runs",
    normalise: str | None = None,
    bgr: bool = False,
    output: str | int | None = None,
    predicted_class: int | None = None,
    prediction_kind: str | None = None,
) -> LoadedModel:
    """Open a shipped model, a run or an ONNX file, to predict photos in memory.

    The arguments from `normalise` on are only for an ONNX file that crackbench did not export.
    Its threshold is 0.5.

    >>> import numpy as np
    >>> mask = load_model("hairline").predict(np.full((48, 64, 3), 150, np.uint8))
    >>> mask.shape, mask.dtype.name
    ((48, 64), 'bool')

    Args:
        name: `hairline` (the default), `hairline_tiny.open`, a run's name or folder, or an ONNX
            file.
        runs: The folder of runs.
        normalise: How the network's input is scaled: `imagenet`, `unit` (0 to 1), `symmetric`
            (-1 to 1), `none` (0 to 255), or `MEANS/DEVIATIONS` in grey levels.
        bgr: Whether the network takes BGR. `predict` is given RGB either way.
        output: Which of several outputs is the answer, by name or index.
        predicted_class: The crack's class, if the network has more than two.
        prediction_kind: `logits` or `probabilities`, if the output's values do not show it.

    Raises:
        CrackbenchError: There is no such model, or it is damaged.
    """
    conventions = Conventions(normalise, bgr, output, predicted_class, prediction_kind)
    return open_model(locate_model(name, runs), conventions)


def locate_model(model: str | Path | None, runs: str | Path, *, quietly: bool = False) -> Source:
    """Return what a user means by a model. A shipped name never means anything else."""
    if model is None or (isinstance(model, str) and model in SHIPPED):
        return SHIPPED[model or DEFAULT]
    if isinstance(model, str) and "." in model and model in registry().weights:
        return registry().weights[model]
    if Path(model).is_file() or Path(model).suffix.lower() == ".onnx":
        must_exist(Path(model))
        return Path(model)
    try:
        run = (store := RunStore(runs)).find(model, quietly=quietly)
    except NoSuchRunError as error:
        known = name_list([*SHIPPED, *registry().weights], 12)
        raise CrackbenchError(f"{error}\nThe shipped models are {known}.") from error
    if run.info.tiling is None and run.name == str(model):
        # Scores that were entered under a model's name must not hide the model.
        named = (each for each in reversed(store.read_all()[0]) if each.name == run.name)
        return next((each for each in named if each.info.tiling), run)
    return run


def open_model(source: Source, conventions: Conventions | None = None) -> LoadedModel:
    """Open a model. The conventions explain a file from another program, and nothing else."""
    conventions = conventions or Conventions()
    if isinstance(source, Run):
        model = _of_run(source)
    elif isinstance(source, Shipped):
        model = exported_model(OnnxFile(source.file))
    elif is_exported(file := OnnxFile(source)):
        model = exported_model(file)
    else:
        return _foreign(source.stem, onnx_graph(file), conventions, file.sha256, file.sha256)
    check_unexplained(model.name, conventions)
    return model


@contextmanager
def open_checkpoint(
    network: str | Maker, weights: Path, conventions: Conventions
) -> Iterator[LoadedModel]:
    """Yield ``FILE.py:CLASS`` with its weights, while its modules are loaded."""
    from crackbench.api.configs import find_network

    name, setting = find_network(network)
    must_exist(weights)
    with quietly():
        from crackbench.engine.foreign_checkpoint import checkpoint_graph
    with checkpoint_graph(setting["model.backbone.source"], weights) as (graph, code):
        sha256 = file_digest(weights)
        yield _foreign(name, graph, conventions, sha256, f"{name} {code} {sha256}")


@contextmanager
def open_module(module: object, conventions: Conventions) -> Iterator[LoadedModel]:
    """Yield a PyTorch module that the caller has built, while it is in evaluation mode."""
    with quietly():
        from crackbench.engine.foreign_checkpoint import module_graph
    with module_graph(module) as (graph, digest):
        yield _foreign(graph.name, graph, conventions, digest, digest)


def check_unexplained(name: str, conventions: Conventions) -> None:
    """Refuse options that would be passed over, since the model brings its own."""
    given = [key for key, v in vars(conventions).items() if v is not None and v is not False]
    if given:
        option = given[0].replace("_", "-")
        raise CrackbenchError(f"{name} defines its own input and output. Leave out --{option}.")


def _of_run(run: Run) -> LoadedModel:
    """Open a run's model on ONNX Runtime, or with torch if it could not be exported."""
    about = run.metadata()
    if (file := run.folder / ONNX).exists():
        try:  # the file has its own tiling if the network could be exported for one size only
            model = exported_model(OnnxFile(file))
        except CrackbenchError as error:
            raise CrackbenchError(
                f"{file} is damaged. Write it again with: crackbench export {run.folder}"
            ) from error
        return replace(model, name=run.name, trained_on=about.trained_on, terms=about.terms)
    with quietly():
        from crackbench.engine import Predictor, rebuild_model
        from crackbench.engine.runtime import Hardware

        hardware = Hardware.choose(None, "float32")
        network = Predictor(rebuild_model(run).to(hardware.device), hardware)
    return LoadedModel(
        run.name, network, file_digest(run.folder / WEIGHTS), **structs.asdict(about)
    )


def _foreign(
    name: str, graph: Graph, conventions: Conventions, sha256: str, identity: str
) -> LoadedModel:
    network = ForeignNetwork(graph, conventions)
    order = "BGR" if conventions.bgr else "RGB"
    log.info(
        f"{name} is given {order} with normalisation {conventions.normalise or 'none'}, "
        f"and its output is read as {network.prediction_kind}"
    )
    return LoadedModel(name, network, sha256, network.tiling, identity=f"{identity} {conventions}")
