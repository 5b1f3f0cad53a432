"""``crackbench evaluate``."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crackbench.api.candidates import Candidate, open_candidates
from crackbench.api.leaderboard import leaderboard
from crackbench.api.paths import Paths, names, paths
from crackbench.config import Maker
from crackbench.data.dataset import Dataset, Sample
from crackbench.data.load import load_data, load_set
from crackbench.errors import CrackbenchError
from crackbench.host import swapped
from crackbench.inference import (
    Conventions,
    LoadedModel,
    PostProcessing,
)
from crackbench.io.files import spread
from crackbench.io.records import write_json
from crackbench.parallel import map_in_order
from crackbench.progress import log
from crackbench.ranking import Leaderboard, add_split, has_scored
from crackbench.runs import (
    RECORD,
    Ancestor,
    LabelStore,
    Run,
    RunStore,
    SeenPhotos,
    check_unseen,
    hash_photo,
    holds_crops,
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
    store, changes, entered = RunStore(runs), check_conditions(names(conditions)), []
    with open_candidates(
        run,
        Conventions(normalise, bgr, output, predicted_class, prediction_kind),
        store,
        model=model,
        weights=weights,
        name=name,
        trained_on=trained_on,
        val_data=val_data,
        threshold=threshold,
        crack_value=crack_value,
    ) as candidates:
        sets = load_data((), test_data=paths(test_data), crack_value=crack_value).test_sets
        for each in candidates:
            tests = list(_tests(each.origin, sets, changes, crack_value))
            entered.append(each.run or _enter(store, each, tests[0]))
            _add_lacking(entered[-1], each.model, each.info.post_processing, tests)
    return leaderboard(entered[-1].folder.resolve().parent).holding(entered)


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


def _enter(store: RunStore, candidate: Candidate, first: _Test) -> Run:
    """Return the run of a model and its settings, making one with a first test if need be."""
    info = candidate.info
    if run := next((each for each in store.read_all()[0] if each.info.job == info.job), None):
        return run
    with store.working(info.name) as folder:
        first.add(folder, store.labels, candidate.model, info.post_processing)
        write_json(folder / RECORD, info)
        return store.publish(folder)


def _add_lacking(run: Run, model: LoadedModel, chosen: PostProcessing, tests: list[_Test]) -> None:
    labels = LabelStore(run.folder.resolve().parent)
    for test in tests:
        if not has_scored(run, test.dataset.test, grey=True):
            test.add(run.folder, labels, model, chosen)
