"""A model's values on each image of the suite, in one file that any machine can rank."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, structs

from crackbench.errors import CrackbenchError
from crackbench.io.records import FORMAT, damaged, read_record
from crackbench.io.writing import replacing
from crackbench.metrics import Metric, Value
from crackbench.ranking import Entry
from crackbench.runs import Evaluation, Run, RunInfo
from crackbench.scoring import Scores
from crackbench.suite.sets import VERSION, suite_sets

STORED = Path(__file__).with_name("results")
COSTS = STORED.with_name("costs.json")  # the size and speed of the configs that have no result
DIGITS = 5  # significant ones, of a value that is not a count
NOUN = "benchmark result"


class SetValues(Struct, frozen=True):
    """A model's values on one set.

    Attributes:
        seen: Whether it is known to have learned from other photos of these surfaces.
        values: By ``METRIC.vVERSION``, one value or vector of counts for each image.
    """

    seen: bool
    values: Annotated[dict[str, list[float | list[float] | None]], Meta(min_length=1)]

    @classmethod
    def of(cls, scores: Scores, *, seen: bool) -> "SetValues":
        """Return the values of some scores, rounded as the file keeps them."""
        columns = scores.values.items()
        return cls(seen, {_key(scores.records[n]): list(map(_rounded, own)) for n, own in columns})


class Result(Struct, frozen=True):
    """How one seed of a model was made, and its values by the name of their set."""

    model: RunInfo
    sets: Annotated[dict[str, SetValues], Meta(min_length=1)]


class _File(Struct, kw_only=True):
    kind: Literal["crackbench benchmark"]
    format: int
    suite: int
    results: Annotated[tuple[Result, ...], Meta(min_length=1)]


def check_can_write(path: Path) -> None:
    """Refuse to write results over anything but earlier results."""
    if path.exists():
        try:
            read_results(path)
        except CrackbenchError as error:
            raise CrackbenchError(
                f"{path} exists and is not a {NOUN}. Give --out another file."
            ) from error


def write_results(path: Path, results: Sequence[Result]) -> None:
    """Write the results of a model's seeds."""
    record = _File(
        kind="crackbench benchmark", format=FORMAT, suite=VERSION, results=tuple(results)
    )
    text = json.dumps(msgspec.to_builtins(record), separators=(",", ":"), allow_nan=False)
    with replacing(path) as draft:
        draft.write_text(f"{text}\n", "utf-8")


def read_results(path: Path) -> tuple[Result, ...]:
    """Return what :func:`write_results` wrote."""
    record = read_record(path, _File, path, NOUN)
    if record.suite != VERSION:
        raise CrackbenchError(
            f"{path} is of suite {record.suite}, and this crackbench has suite {VERSION}. "
            "Upgrade crackbench to open it."
        )
    sizes = {each.name: len(each.images) for each in suite_sets()}
    for name, own in (item for result in record.results for item in result.sets.items()):
        if not all(_fits(column, sizes.get(name)) for column in own.values.values()):
            raise damaged(path, f"its values do not fit the images of {name}", NOUN)
    return record.results


def _fits(column: Sequence[Value], images: int | None) -> bool:
    """Return whether a column has a value for each image, all of them of one shape."""
    shapes = {
        len(value) if isinstance(value, list) else None for value in column if value is not None
    }
    return len(column) == images and len(shapes) < 2


def stored_results() -> list[Result]:
    """Return the results that come with the package."""
    return [result for path in sorted(STORED.glob("*.json")) for result in read_results(path)]


def identity(model: RunInfo) -> str:
    """Return a name that the results of the same weights share. A repeated training has another."""
    trained_at = "" if model.steps is None else model.created
    return hashlib.sha256(f"{model.job} {trained_at}".encode()).hexdigest()[:8]


def entries_of(result: Result, metrics: Sequence[Metric], sets: Sequence[str] = ()) -> list[Entry]:
    """Return a result as a leaderboard's entries. A metric that it lacks is undefined."""
    # It has no folder. The name tells it from other results, and "outside" that it has no files.
    info = structs.replace(result.model, kind="outside")
    stem = re.sub(r"[^\w.]+", "_", info.name, flags=re.ASCII)
    run, entries = Run(Path(f"{stem}-{identity(info)}"), info), []
    for suite_set in (each for each in suite_sets(sets) if each.name in result.sets):
        own = result.sets[suite_set.name]
        scored = structs.asdict(suite_set.scored(trained_on=own.seen))
        evaluation = Evaluation(
            run.folder, **scored, has_masks=False, crack_free=not suite_set.has_cracks
        )
        names, sources = zip(*((each.name, each.source) for each in suite_set.images), strict=True)
        values = _columns(own.values, metrics, len(names))
        entries.append(Entry(run, evaluation, Scores(metrics, names, values, sources)))
    return entries


def _columns(
    values: Mapping[str, Sequence[Value]], metrics: Sequence[Metric], images: int
) -> dict[str, Sequence[Value]]:
    return {metric.name: values.get(_key(metric), [None] * images) for metric in metrics}


def _key(metric: Metric) -> str:
    return f"{metric.name}.v{metric.version}"


def _rounded(value: Value) -> float | list[float] | None:
    def number(exact: float) -> float:
        return int(exact) if float(exact).is_integer() else float(f"{exact:.{DIGITS}g}")

    if value is None:
        return None
    return number(value) if isinstance(value, float | int) else list(map(number, value))
