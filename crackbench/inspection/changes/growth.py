"""From the change at each point to each crack's growth, its id and its history."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from itertools import pairwise

import numpy as np
from msgspec import UNSET, structs

from crackbench.inspection.records import (
    Change,
    Changes,
    Crack,
    Growth,
    Photo,
    Point,
    Visit,
    short,
)
from crackbench.inspection.sizes import Measured
from crackbench.inspection.tracing import Column

END_ERROR_PX = 12  # how well the end of a new stretch is known
MIN_COMPARED = 0.5  # the share of a crack's length without which it is not called unchanged
MIN_GROWTH_PX = 30
MOST_WIDENED = 0.6  # of the largest widening, which the part that widened most has
MIN_DAYS = 7  # between visits, for a rate


class PointChange(IntEnum):
    """What has happened at a point of a crack."""

    NOT_COMPARED = 0
    SAME = 1
    WIDER = 2
    NEW = 3


@dataclass(frozen=True)
class Past:
    """What a survey takes from the one before.

    Attributes:
        cracks: Each of its cracks once, as an id and a history that ends with that survey.
        numbers: For each photo's letters, the highest number that a crack has had.
        day: Of this survey, if it is known.
        digest: Of all that it was taken from.
    """

    cracks: Sequence[tuple[str, list[Visit]]]
    numbers: dict[str, int]
    day: str | None
    digest: str


def followed(cracks: Sequence[Measured], past: Past, unit: str) -> list[Measured]:
    """Return cracks with their change. Each earlier crack's id goes to the one most on it."""
    shared = Counter[tuple[int, int]]()
    for index, own in enumerate(cracks):
        lengths = np.bincount(own.table[:, Column.EARLIER].astype(int), own.lengths)
        shared.update({(index, n): lengths[n] for n in np.flatnonzero(lengths).tolist() if n})
    heirs, passed_on = dict[int, int](), set()
    for (index, number), _ in shared.most_common():
        if index not in heirs and number not in passed_on:
            heirs[index] = number
            passed_on.add(number)
    result = []
    for index, own in enumerate(cracks):
        name, history = past.cracks[heirs[index] - 1] if index in heirs else (own.crack.id, [])
        crack = structs.replace(_with_growth(own, history, past.day, unit), id=name)
        result.append(own._replace(crack=crack))
    return result


def visit_of(crack: Crack, day: str | None, unit: str) -> Visit:
    """Return a crack's line in its history."""
    growth = crack.growth if crack.change not in (UNSET, Change.NOT_COMPARED) else None
    since = (growth.widening, growth.new_length) if growth else (None, None)
    return Visit(day, unit, crack.length, crack.judged_width, *since)


def changes_of(surfaces: Sequence[Photo]) -> Changes:
    """Return the lengths that have changed on some maps and photos."""
    growths = [crack.growth for each in surfaces for crack in each.cracks if crack.growth]
    compared = sum(each.compared_length for each in growths)
    return Changes(
        compared=short(compared),
        new=short(sum(each.new_length for each in growths)),
        wider=short(sum(each.wider_length for each in growths)),
        gone=short(sum(gone.length for each in surfaces for gone in each.gone)),
        not_compared=short(max(0, sum(each.totals["length"] for each in surfaces) - compared)),
    )


def _with_growth(own: Measured, history: list[Visit], day: str | None, unit: str) -> Crack:
    crack, lengths, states = own.crack, own.lengths, own.table[:, Column.CHANGE]
    same, wider, new = (states == each for each in list(PointChange)[1:])
    changes, errors = own.table[:, [Column.WIDENING, Column.WIDENING_ERROR]].T * own.across
    compared, new_length = float(lengths @ (same | wider | new)), float(lengths @ new)
    least = min(MIN_GROWTH_PX * own.pixel, crack.length / 2)
    if new_length > lengths @ (same | wider) * 4 and new_length >= least:
        change = Change.NEW
    elif lengths @ (new | wider) >= least:
        change = Change.GROWN
    else:
        change = (
            Change.UNCHANGED if compared >= MIN_COMPARED * crack.length else Change.NOT_COMPARED
        )
    part = (
        wider & (changes >= MOST_WIDENED * np.quantile(changes[wider], 0.9))
        if wider.any()
        else same
    )
    widening = interval = None
    if part.any():
        widening, error = float(np.median(changes[part])), float(np.median(errors[part]))
        widening, interval = short(widening), (short(widening - error), short(widening + error))
    ends = END_ERROR_PX * own.pixel * max(2, int(np.abs(np.diff(new, prepend=0, append=0)).sum()))
    most = new_length + ends + crack.length - compared
    grew = np.flatnonzero(part if wider.any() else new)
    growth = Growth(
        compared_length=short(compared),
        new_length=short(new_length),
        new_length_interval=(short(max(0, new_length - ends)), short(most)),
        wider_length=short(lengths @ wider),
        widening=widening,
        widening_interval=interval,
        at=Point(*own.points[grew[len(grew) // 2]].tolist()) if len(grew) else crack.judged_at,
    )
    starts = np.cumsum([len(branch.widths) for branch in crack.branches[:-1]], dtype=int)
    parts = zip(crack.branches, np.split(states, starts), np.split(changes, starts), strict=True)
    branches = [structs.replace(b, changes=s, widenings=w.round(4)) for b, s, w in parts]
    crack = structs.replace(crack, change=change, growth=growth, branches=branches)
    growth.history = [*history, visit_of(crack, day, unit)]
    growth.widening_per_year, growth.new_length_per_year = _rates(growth.history)
    return crack


def _rates(history: Sequence[Visit]) -> tuple[float | None, float | None]:
    """Return the widening and the new length in a year, over the visits that were compared."""

    def rate(field: str) -> float | None:
        steps = [
            (
                getattr(now, field),
                (date.fromisoformat(now.date) - date.fromisoformat(then.date)).days,
            )
            for then, now in pairwise(history)
            if then.date and now.date and now.unit == history[-1].unit
            if getattr(now, field) is not None
        ]
        days = sum(days for _, days in steps)
        return short(sum(grown for grown, _ in steps) / days * 365.25) if days >= MIN_DAYS else None

    return rate("widening"), rate("new_length")
