"""The edit that each of the page's tools makes of its clicks and answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.inspection import Crack
from crackbench.inspection import corrections as edits
from crackbench.inspection.corrections import Place, stored_points
from crackbench.inspection.inputs.sheets import may_be_thousands, parse_number
from crackbench.inspection.page.photos import Shown


class Clicks(NamedTuple):
    """Where the engineer has clicked on a photo.

    Attributes:
        reach_px: How far off a click may be at their zoom. A click on a pin has none.
        snaps: Whether an added crack follows the dark line between the clicks.
    """

    shown: Shown
    places: Sequence[Place]
    reach_px: float
    snaps: bool

    def crack_at(self, place: Place) -> Crack | None:
        """Return the standing crack that a click means, if any."""
        traced = (crack for crack in self.shown.photo.cracks if not crack.only_gauged)
        return edits.nearest_crack(traced, *place, self.reach_px) if self.reach_px else None

    def cracks(self) -> list[Crack]:
        """Return the crack of each click."""
        found = [crack for place in self.places if (crack := self.crack_at(place))]
        if len(found) < len(self.places):
            raise CrackbenchError("There is no crack there. Click on an outlined one.")
        return found

    def place(self) -> Place:
        """Return the first click, moved onto its crack if it has one."""
        x, y = place = self.places[0]
        if crack := self.crack_at(place):
            x, y = (points := _points(crack))[np.hypot(*(points - place).T).argmin()].tolist()
        return round(x, 2), round(y, 2)

    def line(self) -> Floats:
        """Return the crack through all of them: x, y and its rough width."""
        if not self.shown.viewed.has_photo:
            raise CrackbenchError("There is only a mask, so an added crack could not be measured.")
        reach_px = self.reach_px / 2  # a click that traces is aimed better than one that picks
        return edits.snap(self.shown.viewed.file, self.places, reach_px, follow=self.snaps)


def rejection(crack: Crack) -> edits.Reject:
    """Return the edit that rejects a whole crack."""
    return edits.Reject(edits.Course.of(crack).lines)


def _reject_part(clicks: Clicks) -> edits.Reject:
    """Reject the shortest way along a crack between two clicks."""
    crack, other = clicks.cracks()
    if crack is not other:
        raise CrackbenchError("Those are two cracks. Click both ends of a part of one.")
    points, starts = _points(crack), np.cumsum([0, *(len(b.widths) for b in crack.branches)])
    tree, lasts = KDTree(points), starts[1:] - 1
    pairs = [(at, at + 1) for at in np.setdiff1d(np.arange(len(points)), lasts).tolist()]
    widths = np.concatenate([branch.widths_px for branch in crack.branches])
    for end in (*starts[:-1], *lasts):  # where a branch leaves another
        pairs += [(end, near) for near in tree.query_ball_point(points[end], 2 + widths[end] / 2)]
    one, two = np.array(pairs, np.int32).T
    steps = np.hypot(*(points[one] - points[two]).T) + 1e-6
    first, last = tree.query(clicks.places)[1]
    graph = coo_array((steps, (one, two)), shape=(len(points),) * 2)
    before, way = dijkstra(graph, False, first, return_predecessors=True)[1], [last]
    while before[way[-1]] >= 0:
        way.append(before[way[-1]])
    if len(way) < 4:
        raise CrackbenchError("Click two places that are apart, at both ends of the part.")
    return edits.Reject(edits.stored_lines([points[way]]))


def _join(clicks: Clicks) -> edits.Join:
    """Join two cracks where they come closest."""
    crack, other = clicks.cracks()
    if crack is other:
        raise CrackbenchError("That is one crack already. Click two.")
    own, others = _points(crack), _points(other)
    gaps, nearest = KDTree(others).query(own)
    return edits.Join(stored_points(np.array([own[gaps.argmin()], others[nearest[gaps.argmin()]]])))


def _gauge(clicks: Clicks, reading: str) -> edits.Gauge:
    sign = next((sign for sign in edits.BOUNDS if reading.startswith(sign)), "")
    if (mm := _millimetres(reading.removeprefix(sign), "0.25 or <0.1")) > edits.MAX_GAUGE_MM:
        raise CrackbenchError(f"A crack is not {mm:g} mm wide. Give its width in mm.")
    return edits.Gauge(clicks.place(), mm, edits.BOUNDS.get(sign, ""))


def _note(clicks: Clicks, text: str) -> edits.Note:
    if not text.strip():
        raise CrackbenchError("The note is empty. Write one, or cancel.")
    return edits.Note(clicks.place(), text)


def _scale(clicks: Clicks, *lengths: str) -> edits.SetScale:
    if doubtful := [length for length in lengths if may_be_thousands(length, "mm")]:
        raise CrackbenchError(f"{doubtful[0]} may be read in two ways. Write it as 1250 or 1.25.")
    return edits.SetScale(stored_points(np.array(clicks.places)), tuple(map(_millimetres, lengths)))


def _millimetres(text: str, examples: str = "80 or 1250") -> float:
    if not (mm := parse_number(text, "mm")) or mm < 0:
        raise CrackbenchError(f"{text!r} is not a size in mm. Give one such as {examples}.")
    return mm


def _points(crack: Crack) -> Floats:
    return np.vstack([branch.centreline for branch in crack.branches])


TOOLS: dict[str, Callable[..., edits.Edit]] = dict(
    Reject=lambda clicks: rejection(clicks.cracks()[0]),
    Part=_reject_part,
    Add=lambda clicks: edits.Add(stored_points(clicks.line())),
    Join=_join,
    Split=lambda clicks: clicks.cracks() and edits.Split(clicks.place()),
    Exclude=lambda clicks: edits.Exclude(stored_points(np.array(clicks.places))),
    Gauge=_gauge,
    Note=_note,
    Scale=_scale,
    Corners=_scale,
)
