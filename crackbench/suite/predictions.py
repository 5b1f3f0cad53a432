"""Another framework's predictions of the suite, with a folder for each set."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from crackbench.data.dataset import Dataset
from crackbench.data.prediction_sets import Item, pair_with_spec
from crackbench.errors import CrackbenchError
from crackbench.io.files import must_exist, name_list
from crackbench.io.masks import ScoreScale
from crackbench.suite.sets import SuiteSet


def check_prediction_folders(folder: Path, sets: Sequence[SuiteSet]) -> None:
    """Refuse predictions that lack a whole set, before anything is downloaded."""
    must_exist(folder)
    if lacking := [each.name for each in sets if not (folder / each.name).is_dir()]:
        raise CrackbenchError(
            f"{folder} has no folder for {name_list(lacking, len(lacking))}. Save each set's "
            f"predictions in a folder of its name, such as {folder / lacking[0]}, or choose the "
            "sets with --sets. `crackbench benchmark --photos DIR` writes the photos to predict."
        )


def predicted_cases(
    folder: Path,
    sets: Sequence[tuple[SuiteSet, Dataset]],
    *,
    predicted_class: str | int | None,
    kind: str | None,
    default_threshold: bool,
) -> list[tuple[Item, ...]]:
    """Return each set's predictions with their labels, in the suite's order of images."""
    cases, scale = [], None
    for suite_set, dataset in sets:
        spec = suite_set.spec(dataset.root)
        if not suite_set.has_cracks:  # scores that are all faint do not show their own scale
            spec = structs.replace(spec, predictions=scale)
        spec, items = pair_with_spec(
            folder / suite_set.name,
            spec,
            dataset.root,
            predicted_class=predicted_class,
            kind=kind,
            default_threshold=default_threshold,
        )
        scale = spec.predictions if isinstance(spec.predictions, ScoreScale) else scale
        cases.append(items)
    return cases
