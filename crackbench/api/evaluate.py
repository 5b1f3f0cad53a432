"""``crackbench evaluate``."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from crackbench.api.leaderboard import leaderboard
from crackbench.api.models import (
    check_unexplained,
    locate_model,
    open_checkpoint,
    open_model,
    open_module,
)
from crackbench.api.paths import Paths, names, paths
from crackbench.config import Maker
from crackbench.data.dataset import Data, Dataset, Sample
from crackbench.data.load import load_data, load_set
from crackbench.engine.training.validation import Validator
from crackbench.errors import CrackbenchError
from crackbench.host import swapped
from crackbench.inference import (
    SHIPPED,
    Conventions,
    ForeignNetwork,
    LoadedModel,
    PostProcessing,
    Shipped,
    check_run_name,
)
from crackbench.io.files import name_list, spread
from crackbench.io.ledger import file_digest
from crackbench.io.records import write_json
from crackbench.parallel import map_in_order
from crackbench.progress import log
from crackbench.ranking import Leaderboard, add_split, find_seeds, has_scored
from crackbench.runs import (
    ONNX,
    RECORD,
    Ancestor,
    LabelStore,
    Run,
    RunInfo,
    RunStore,
    SeenPhotos,
    ThresholdSource,
    TrainingSet,
    check_unseen,
    exported_ancestor,
    find_ancestor,
    hash_photo,
    holds_crops,
    shipped_ancestor,
)
from crackbench.scoring import check_conditions, network_cases, under_condition

PHOTOS_COMPARED = 20  # of a set's training photos, to tell whether a model has seen the set


@dataclass(frozen=True)
class _Test:
    dataset: Dataset
    trained_on: bool
    condition: str | None = None

    def add(
        self,
        run: Path,
        labels: LabelStore,
        model: LoadedModel,
        chosen: PostProcessing,
    ) -> None:
        cases = network_cases(model.network, model.tiling, self.dataset.test)
        add_split(
            run,
            labels,
            cases,
            chosen,
            self.dataset,
            "test",
            condition=self.condition,
            trained_on=self.trained_on,
        )


def evaluate(
    run: str | Path | Maker | None = None,
    test_data: Paths = None,
    *,
    model: str | Maker | None = None,
    weights: str | Path | None = None,
    conditions: str | Sequence[str] = (),
    name: str | None = None,
    trained_on: str | Sequence[str] = (),
    val_data: str | Path | None = None,
    threshold: float | None = None,
    normalise: str | None = None,
    bgr: bool = False,
    output: str | int | None = None,
    predicted_class: int | None = None,
    prediction_kind: str | None = None,
    crack_value: str | int | None = None,
    runs: str | Path = "runs",
) -> Leaderboard:
    """Score any model on test sets, without training, and enter it on their boards.

    >>> evaluate("mobile_d_v5", "other-bridge").boards[-1].data
    'other-bridge'

    Args:
        run: A run's folder; a name in ``runs``, for all its seeds; a shipped model; an ONNX file;
            a ``torch.nn.Module`` with its weights.
        test_data: The sets.
        model: In place of ``run``, a PyTorch network: its class, or ``FILE.py:CLASS``.
        weights: Its checkpoint. Loading it never runs code.
        conditions: Augmentations to test under too, such as ``blur:sigma=3``, or ``all``.
        name: The row's name, for a model that is not a run.
        trained_on: The names of the sets that such a model was trained on.
        val_data: A set on whose validation images its post-processing is chosen.
        threshold: Its threshold. By default its own, or else 0.5.
        normalise: How an imported network takes photos: ``imagenet``, ``unit``, ``symmetric``,
            ``none``, or ``MEANS/DEVIATIONS``. For PyTorch, ImageNet's by default.
        bgr: Whether it takes BGR in place of RGB.
        output: Which of its outputs is the answer, by name or index.
        predicted_class: The crack's class, where it gives more than two.
        prediction_kind: ``logits`` or ``probabilities``, where its values do not show it.
        crack_value: The crack's value or class, where labels hold several.
        runs: The folder of runs.

    Returns:
        The boards that the model is now on.
    """
    if not paths(test_data):
        raise CrackbenchError("Name a set to score the model on, with --test-data.")
    if run is None and weights is None and isinstance(getattr(model, "training", None), bool):
        run, model = model, None  # a module, and not its class
    if (run is None) == (model is None) or (model is None) != (weights is None):
        raise CrackbenchError(
            "Name one model: a run, a shipped model or an ONNX file, or else "
            "--model FILE.py:CLASS with --weights FILE."
        )
    if name is not None:
        check_run_name(name)
    store, changes = RunStore(runs), check_conditions(names(conditions))
    found = locate_model(run, runs, quietly=True) if isinstance(run, str | PathLike) else None
    conventions = Conventions(
        normalise=normalise or (None if found else "imagenet"),
        bgr=bgr,
        output=output,
        predicted_class=predicted_class,
        prediction_kind=prediction_kind,
    )

    def read_sets() -> Sequence[Dataset]:
        return load_data((), test_data=paths(test_data), crack_value=crack_value).test_sets

    if isinstance(found, Run):
        found.metadata()  # refuses a run that has no model
        check_unexplained(found.name, conventions)
        if name or trained_on or val_data or threshold is not None:
            raise CrackbenchError(
                f"The run {found.name} keeps its name, its training sets and its threshold. "
                "Leave out --name, --trained-on, --val-data and --threshold."
            )
        seeds = [each for each in find_seeds(store, str(run)) if each.info.tiling] or [found]
        sets = read_sets()
        for seed in seeds:
            stored = open_model(seed)
            tests = list(_tests(seed.as_ancestor(), sets, changes, crack_value))
            _add_lacking(seed, stored, stored.post_processing, tests)
        return leaderboard(found.folder.resolve().parent).holding(seeds)
    with ExitStack() as stack:
        if found:
            outside = open_model(found, conventions)
            known = _origin_of_file(outside, found, store)
        elif model is None:
            outside = stack.enter_context(open_module(run, conventions))
            known = Ancestor(outside.name)
        else:
            checkpoint = Path(weights or "").expanduser()
            outside = stack.enter_context(open_checkpoint(model, checkpoint, conventions))
            known = find_ancestor([checkpoint], store) or Ancestor(outside.name)
        validation = None if val_data is None else load_set(Path(val_data), crack_value)
        origin = _origin(known, name or outside.name, names(trained_on), validation)
        tests = list(_tests(origin, read_sets(), changes, crack_value))
        entered = _enter(store, outside, origin, *_settle(outside, validation, threshold), tests)
    return leaderboard(runs).holding([entered])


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


def _origin(
    known: Ancestor, name: str, trained_on: list[str], validation: Dataset | None
) -> Ancestor:
    """Return what is known of a model's past, with what the user adds."""
    said = [Path(each).name or each for each in trained_on]
    said += [validation.name] if validation else []
    sets = {each: TrainingSet(each) for each in said} | {s.name: s for s in known.trained_on}
    seen = known.seen.after(validation.val, validation.test) if validation else known.seen
    return Ancestor(name, tuple(sets.values()), known.terms, seen)


def _tests(
    origin: Ancestor, sets: Sequence[Dataset], conditions: list[str], crack_value: str | int | None
) -> Iterator[_Test]:
    """Yield what to score. Of a set that the model trained on, that is the test split."""
    # Folds move photos between training and validation, and a filter sees only the latter.
    seen, sizes = origin.seen, {n for s in origin.trained_on for n in (s.train + s.val, s.val)}

    def as_run_splits(dataset: Dataset) -> Dataset:
        with swapped(log, "disabled", True):  # this split may well not be the one that is scored
            return load_set(dataset.root, crack_value)

    for dataset in sets:
        named = [s for s in origin.trained_on if s.name.casefold() == dataset.name.casefold()]
        leaked, learned = bool(seen.among(dataset.test)), False
        if leaked or (named and not (seen.pixels or seen.files)):
            # It may be the model's own set, which has no split but the one that `run` gave it.
            own = as_run_splits(dataset)
            size = len(seen.among(own.train)) + len(own.val)
            as_trained = size in sizes or any(not each.train for each in named)  # sizes unknown
            if learned := bool(as_trained and own.test and not seen.among(own.test)):
                log.info(
                    f"{origin.name} was trained on {own.name}, so only its test split is scored: "
                    f"{len(own.test)} of those {len(dataset.test)} images"
                )
                dataset = replace(own, name=dataset.name)
        elif not named and _was_held_out(seen, dataset.test):
            others = as_run_splits(dataset).train
            learned = bool(seen.among(spread(others, PHOTOS_COMPARED)))
        check_unseen(origin.name, seen, dataset)
        learned = learned or (not named and holds_crops(origin.name, seen, dataset))
        yield _Test(dataset, learned)
        yield from (_Test(under_condition(dataset, each), learned, each) for each in conditions)


def _was_held_out(seen: SeenPhotos, samples: Sequence[Sample]) -> bool:
    own = {each.pixels for each in map_in_order(hash_photo, samples)}
    return not own.isdisjoint(seen.tested)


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


def _enter(
    store: RunStore,
    model: LoadedModel,
    origin: Ancestor,
    post_processing: PostProcessing,
    threshold_from: ThresholdSource,
    tests: list[_Test],
) -> Run:
    """Add the scores to the run of this model and these settings, making one if need be."""
    about = origin.name, sorted(each.name for each in origin.trained_on), post_processing
    job = hashlib.sha256(repr((model.key, *about)).encode()).hexdigest()[:16]
    run = next((each for each in store.read_all()[0] if each.info.job == job), None)
    if run is None:
        with store.working(origin.name) as folder:
            tests[0].add(folder, store.labels, model, post_processing)
            info = RunInfo(
                name=origin.name,
                kind="outside",
                job=job,
                ancestor=structs.replace(origin, seen=SeenPhotos()),
                post_processing=post_processing,
                threshold_from=threshold_from,
            )
            write_json(folder / RECORD, info)
            run = store.publish(folder)
    _add_lacking(run, model, post_processing, tests)
    return run


def _add_lacking(run: Run, model: LoadedModel, chosen: PostProcessing, tests: list[_Test]) -> None:
    labels = LabelStore(run.folder.resolve().parent)
    for test in tests:
        if not has_scored(run, test.dataset.test, grey=True):
            test.add(run.folder, labels, model, chosen)
