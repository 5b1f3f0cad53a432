"""Results ranked among the stored ones, and where a model trails them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from msgspec import structs

from crackbench.metrics import Metric
from crackbench.ranking import (
    ALPHA,
    ModelRow,
    Row,
    SetTable,
    across_sets,
    difference,
    rank_entries,
)
from crackbench.runs import RunInfo
from crackbench.scoring import badness
from crackbench.suite.results import Result, entries_of, identity
from crackbench.suite.sets import VERSION, SuiteSet
from crackbench.tabular import short_repr

FALSE_ALARMS = "false_length"
ERROR_KINDS = {
    "missed": "length_found", "invented": "length_invented", "width": "ecwi", "tips": "tcre",
}  # fmt: skip
"""Each kind of error, and the metric that shows it."""
METRICS = (
    "crack_error", "ecwi", "tcre", "weighted", "width_bias", "dice", "f1", "iou", "precision",
    "recall", "pixel_accuracy", "cliou", "length_found", "length_invented", FALSE_ALARMS,
    "tips_found", "paired_tips",
)  # fmt: skip
"""Those that every result holds."""
TRACKS = ("deepcrack", "open")
DEEPCRACK_IMAGES = 300


@dataclass(frozen=True)
class Shortfall:
    """A set on which a model is significantly worse than the best stored result of its track.

    Attributes:
        set: The set's name.
        surface: What its photos show.
        rival: The stored result.
        metric: What they are compared by.
        scores: The model's score, and the rival's.
        errors: The same for each kind of error in which the model is significantly worse:
            ``missed``, ``invented``, ``width`` or ``tips``, by the metrics ``length_found``,
            ``length_invented``, ``ecwi`` and ``tcre``.
    """

    set: str
    surface: str
    rival: str
    metric: str
    scores: tuple[float, float]
    errors: dict[str, tuple[float, float]]


@dataclass(frozen=True, repr=False)
class Benchmark(SetTable):
    """A model among the stored results, as ``benchmark`` returns it.

    >>> from crackbench import benchmark
    >>> benchmark(sets="deepcrack", track="open")
    Benchmark(suite=1, model=None, rank=None)

    Attributes:
        own: The row of the model that was scored, if one was.
        shortfalls: Where that model trails.
    """

    own: ModelRow | None = None
    shortfalls: list[Shortfall] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        """Return what ``benchmark --json`` prints: that of ``leaderboard --across``, and more."""
        table = super().to_json()
        for row, line in zip(self.rows, table["rows"], strict=True):
            line["track"] = track_of(row.first.info)
        shortfalls = [asdict(each) for each in self.shortfalls]
        model = self.own.label if self.own else None
        return table | {"suite": VERSION, "model": model, "shortfalls": shortfalls}

    def __repr__(self) -> str:
        model, rank = (self.own.label, self.own.rank) if self.own else (None, None)
        return short_repr(self, suite=VERSION, model=model, rank=rank)


def track_of(model: RunInfo) -> str:
    """Return ``deepcrack`` for a model that learned from its training images alone, or ``open``."""
    if len(sets := model.training_sets) != 1 or sets[0].name.casefold() != "deepcrack":
        return "open"
    only_validated = sets[0].val and not sets[0].train  # and so trained on something unsaid
    # Crack-free photos are in no set, and show only in the number of images.
    within = (model.training_images or 0) <= sets[0].train <= DEEPCRACK_IMAGES
    return "deepcrack" if within and not only_validated else "open"


def rank_results(
    own: Sequence[Result],
    others: Sequence[Result],
    sets: Sequence[SuiteSet],
    metrics: Sequence[Metric],
) -> Benchmark:
    """Rank the seeds of one model among other results, by the first of the metrics."""
    scored = {identity(result.model) for result in own}
    # Weights that were scored before are listed once.
    rivals = {key: each for each in others if (key := identity(each.model)) not in scored}
    taken = {result.model.name for result in rivals.values()}
    names = [each.name for each in sets]
    entries = [
        entry
        for result in (*rivals.values(), *(_apart(each, taken) for each in own))
        for entry in entries_of(result, metrics, names)
    ]
    table = across_sets(rank_entries(entries, metrics[0]))
    mine = next((row for row in table.rows if identity(row.first.info) in scored), None)
    return Benchmark(
        table.by,
        {name: table.sets[name] for name in names if name in table.sets},
        [name for name in names if name in table.averaged],
        table.rows,
        table.problems,
        mine,
        list(_shortfalls(mine, table, sets)) if mine else [],
    )


def _apart(result: Result, taken: Collection[str]) -> Result:
    """Return a result that will not be taken for another one of its name, or for a seed of it."""
    model = result.model
    name = f"{model.name} (yours)" if model.name in taken else model.name
    model = structs.replace(model, name=name, recipe=model.recipe and f"own {model.recipe}")
    return structs.replace(result, model=model)


def _shortfalls(mine: ModelRow, table: SetTable, sets: Sequence[SuiteSet]) -> Iterator[Shortfall]:
    # A model of the open track may have learned from anything, so it meets both tracks.
    tracks = {track_of(mine.first.info), TRACKS[0]}
    rivals = [row for row in table.rows if row is not mine and track_of(row.first.info) in tracks]
    for each in sets:
        cell = mine.cells[each.name]
        by = table.by if each.has_cracks else cell.records[FALSE_ALARMS]
        scored = [row for row in rivals if each.name in row.cells]
        if not scored:
            continue
        best = min(scored, key=lambda row: badness(by, row.cells[each.name].metrics[by.name]))
        if scores := _if_worse(cell, theirs := best.cells[each.name], by.name):
            kinds = ERROR_KINDS if each.has_cracks else {}
            errors = {k: both for k, m in kinds.items() if (both := _if_worse(cell, theirs, m))}
            yield Shortfall(each.name, each.surface, best.label, by.name, scores, errors)


def _if_worse(own: Row, other: Row, name: str) -> tuple[float, float] | None:
    """Return two rows' scores if the first is significantly worse."""
    ours, theirs, metric = own.estimate(name), other.estimate(name), own.records[name]
    if not (ours and theirs and (test := difference(ours, theirs)) and test.p < ALPHA):
        return None
    worse = badness(metric, ours.value) > badness(metric, theirs.value)
    return (ours.value, theirs.value) if worse else None
