"""A model that is to be tested, whatever kind it is, with what it has learned from."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from crackbench.api.models import (
    check_unexplained,
    locate_model,
    open_checkpoint,
    open_model,
    open_module,
)
from crackbench.api.paths import names
from crackbench.config import Maker
from crackbench.data.dataset import Data, Dataset
from crackbench.data.load import load_set
from crackbench.engine.training.validation import Validator
from crackbench.errors import CrackbenchError
from crackbench.inference import (
    SHIPPED,
    Conventions,
    ForeignNetwork,
    LoadedModel,
    PostProcessing,
    Shipped,
    check_run_name,
)
from crackbench.io.files import name_list
from crackbench.io.ledger import file_digest
from crackbench.progress import log
from crackbench.ranking import find_seeds
from crackbench.runs import (
    ONNX,
    Ancestor,
    Run,
    RunInfo,
    RunStore,
    SeenPhotos,
    ThresholdSource,
    TrainingSet,
    exported_ancestor,
    find_ancestor,
    shipped_ancestor,
)


@dataclass(frozen=True)
class Candidate:
    """A model, or one seed of it, that is ready to be tested.

    Attributes:
        model: What predicts.
        origin: The sets and photos that it has learned from.
        info: Its record, with the post-processing to use.
        run: Its run, if it is one.
    """

    model: LoadedModel
    origin: Ancestor
    info: RunInfo
    run: Run | None = None


@contextmanager
def open_candidates(
    run: str | Path | Maker | None,
    conventions: Conventions,
    store: RunStore,
    *,
    model: str | Maker | None,
    weights: str | Path | None,
    name: str | None,
    trained_on: str | Sequence[str],
    val_data: str | Path | None,
    threshold: float | None,
    crack_value: str | int | None,
) -> Iterator[list[Candidate]]:
    """Yield a run's seeds, or else the one model. The arguments are those of ``evaluate``."""
    if run is None and weights is None and isinstance(getattr(model, "training", None), bool):
        run, model = model, None  # a module, and not its class
    if (run is None) == (model is None) or (model is None) != (weights is None):
        raise CrackbenchError(
            "Name one model: a run, a shipped model or an ONNX file, or else "
            "--model FILE.py:CLASS with --weights FILE."
        )
    if name is not None:
        check_run_name(name)
    found = locate_model(run, store.root, quietly=True) if isinstance(run, str | PathLike) else None
    if isinstance(found, Run):
        found.metadata()  # refuses a run that has no model
        check_unexplained(found.name, conventions)
        if name or trained_on or val_data or threshold is not None:
            raise CrackbenchError(
                f"The run {found.name} keeps its name, its training sets and its threshold. "
                "Leave out --name, --trained-on, --val-data and --threshold."
            )
        seeds = [each for each in find_seeds(store, str(run)) if each.info.tiling] or [found]
        yield [Candidate(open_model(each), each.as_ancestor(), each.info, each) for each in seeds]
        return
    with ExitStack() as stack:
        for_torch = replace(conventions, normalise=conventions.normalise or "imagenet")
        if found:
            outside = open_model(found, conventions)
            known = _origin_of_file(outside, found, store)
        elif model is None:
            outside = stack.enter_context(open_module(run, for_torch))
            known = Ancestor(outside.name)
        else:
            checkpoint = Path(weights or "").expanduser()
            outside = stack.enter_context(open_checkpoint(model, checkpoint, for_torch))
            known = find_ancestor([checkpoint], store) or Ancestor(outside.name)
        validation = None if val_data is None else load_set(Path(val_data), crack_value)
        origin = declared_origin(known, name or outside.name, names(trained_on), validation)
        info = outside_record(outside.key, origin, *_settle(outside, validation, threshold))
        yield [Candidate(outside, origin, info)]


def outside_record(
    key: str, origin: Ancestor, post_processing: PostProcessing, threshold_from: ThresholdSource
) -> RunInfo:
    """Return the record of a model that is not a run. ``key`` changes when its weights do."""
    about = origin.name, sorted(each.name for each in origin.trained_on), post_processing
    return RunInfo(
        name=origin.name,
        kind="outside",
        job=hashlib.sha256(repr((key, *about)).encode()).hexdigest()[:16],
        ancestor=structs.replace(origin, seen=SeenPhotos()),
        post_processing=post_processing,
        threshold_from=threshold_from,
    )


def _origin_of_file(model: LoadedModel, file: Shipped | Path, store: RunStore) -> Ancestor:
    """Return what an ONNX file has learned from. A copy has seen what its original has."""
    if isinstance(file, Shipped):
        return shipped_ancestor(file)
    for shipped in SHIPPED.values():
        if file_digest(shipped.file) == model.sha256:
            return shipped_ancestor(shipped)
    for run in store.read_all()[0]:
        if (own := run.folder / ONNX).is_file() and file_digest(own) == model.sha256:
            return run.as_ancestor()
    if ancestor := exported_ancestor(file):
        return ancestor
    if model.trained_on:
        log.warning(
            f"{file} names its training sets, {name_list(model.trained_on)}, but not their photos. "
            "Make sure that the test photos are not among them, or give its run with --runs."
        )
    return Ancestor(model.name, tuple(map(TrainingSet, model.trained_on)), model.terms)


def declared_origin(
    known: Ancestor, name: str, trained_on: list[str], validation: Dataset | None
) -> Ancestor:
    """Return what is known of a model's past, with what the user adds."""
    said = [TrainingSet(Path(each).name or each) for each in trained_on]
    if validation and validation.name not in (each.name for each in said):
        said.append(TrainingSet(validation.name, val=len(validation.val)))
    sets = {each.name: each for each in (*said, *known.trained_on)}
    seen = known.seen.after(validation.val, validation.test) if validation else known.seen
    return Ancestor(name, tuple(sets.values()), known.terms, seen)


def _settle(
    model: LoadedModel, validation: Dataset | None, threshold: float | None
) -> tuple[PostProcessing, ThresholdSource]:
    """Return the post-processing, and where its threshold comes from."""
    own = model.post_processing
    own = own if threshold is None else replace(own, threshold=threshold)
    if validation is None:
        if threshold is None and isinstance(model.network, ForeignNetwork):
            log.info("The threshold is 0.5. To choose one as trained runs do, give --val-data")
            return own, "default"
        return own, "model" if threshold is None else "given"
    if not any(sample.crack_pixels for sample in validation.val):
        raise CrackbenchError(
            f"{validation.root} has no validation image with a crack. "
            "Give --val-data another set, or give --threshold."
        )
    settings = {"select_by": "crack_error", "post_processing": {"threshold": threshold}}
    validator = Validator(Data((validation,), (), (), ""), settings, model.tiling)
    with TemporaryDirectory() as scratch:
        chosen = validator.settle(model.network, Path(scratch))[0]
    log.info(f"Chosen on the validation images of {validation.name}: {chosen.post_processing}")
    return chosen.post_processing, "validation" if threshold is None else "given"
