"""The page's tools: how many clicks each takes, what it asks, and the edit that it makes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.inspection import corrections as edits
from crackbench.inspection.cracks import Crack
from crackbench.inspection.inputs.review import BOUNDS, MOST_GAUGE_MM
from crackbench.inspection.inputs.sheets import may_be_thousands, parse_number
from crackbench.inspection.page.session import Shown
from crackbench.inspection.tracing import Place

SIMPLIFIED_PX = 0.5


@dataclass(frozen=True)
class Clicks:
    """Where the engineer has clicked on a photo, and how far off that may be at their zoom."""

    shown: Shown
    places: tuple[Place, ...] = ()
    reach_px: float = 5
    stretches: dict[object, Floats] = field(default_factory=dict)

    def crack_at(self, place: Place) -> Crack | None:
        """Return the standing crack that a click means, if any."""
        cracks = [each.crack for each in self.shown.survey.findings if not each.crack.only_gauged]
        nearest = min(cracks, key=lambda crack: crack.distance_to(*place), default=None)
        return nearest if nearest and nearest.distance_to(*place) <= self.reach_px else None

    @property
    def cracks(self) -> list[Crack]:
        """The crack of each click."""
        found = [crack for place in self.places if (crack := self.crack_at(place))]
        if len(found) < len(self.places):
            raise CrackbenchError("There is no crack there. Click on an outlined one.")
        return found

    @property
    def place(self) -> Place:
        """The first click, moved onto its crack if it has one."""
        place = np.array(self.places[0])
        if crack := self.crack_at(self.places[0]):
            place = (points := _points(crack))[np.hypot(*(points - place).T).argmin()]
        x, y = place.round(1).tolist()
        return x, y

    @cached_property
    def snapped(self) -> Floats:
        """The dark line through all of them."""
        return edits.snap(self.shown.photo.file, self.places, self.reach_px, self.stretches)


@dataclass(frozen=True)
class Tool:
    """A way to edit.

    Attributes:
        icon: Its name among the Material icons.
        clicks: How many it needs. If ``open_ended``, it takes more until Enter.
        questions: What it then asks.
        make: Gives the edit, from the clicks and the answers.
        on_cracks: Whether each click must be on a crack.
    """

    label: str
    key: str
    icon: str
    hint: str
    make: Callable[..., edits.Edit] | None = None
    clicks: int = 1
    open_ended: bool = False
    questions: Sequence[str] = ()
    on_cracks: bool = False


def rejection(crack: Crack) -> edits.Reject:
    """Return the edit that rejects a whole crack."""
    return _rejection([branch.points for branch in crack.branches])


def _rejection(lines: Sequence[Floats]) -> edits.Reject:
    return edits.Reject(tuple(_plain(edits.simplified(line, SIMPLIFIED_PX)) for line in lines))


def _reject_part(clicks: Clicks) -> edits.Reject:
    """Reject the shortest way along a crack between two clicks."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import dijkstra

    crack, other = clicks.cracks
    if crack is not other:
        raise CrackbenchError("Those are two cracks. Click both ends of a part of one.")
    points, starts = _points(crack), np.cumsum([0, *(len(b.points) for b in crack.branches)])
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
    return _rejection([points[way]])


def _join(clicks: Clicks) -> edits.Join:
    """Join two cracks where they come closest."""
    crack, other = clicks.cracks
    if crack is other:
        raise CrackbenchError("That is one crack already. Click two.")
    own, others = _points(crack), _points(other)
    gaps, nearest = KDTree(others).query(own)
    return edits.Join(_plain(np.array([own[gaps.argmin()], others[nearest[gaps.argmin()]]])))


def _gauge(clicks: Clicks, reading: str) -> edits.Gauge:
    sign = next((sign for sign in BOUNDS if reading.startswith(sign)), "")
    if (mm := _millimetres(reading.removeprefix(sign))) > MOST_GAUGE_MM:
        raise CrackbenchError(f"A crack is not {mm:g} mm wide. Give its width in mm.")
    bound: Any = BOUNDS.get(sign, "")
    return edits.Gauge(clicks.place, mm, bound)


def _note(clicks: Clicks, text: str) -> edits.Note:
    if not text:
        raise CrackbenchError("The note is empty. Write one, or cancel.")
    return edits.Note(clicks.place, text)


def _scale(clicks: Clicks, *lengths: str) -> edits.SetScale:
    if doubtful := [length for length in lengths if may_be_thousands(length, "mm")]:
        raise CrackbenchError(f"{doubtful[0]} may be read in two ways. Write it as 1250 or 1.25.")
    return edits.SetScale(_plain(np.array(clicks.places)), tuple(map(_millimetres, lengths)))


def _millimetres(text: str) -> float:
    if not (mm := parse_number(text, "mm")) or mm < 0:
        raise CrackbenchError(f"{text!r} is no length. Give one in mm, such as 0.25 or 1250.")
    return mm


def _points(crack: Crack) -> Floats:
    return np.vstack([branch.points for branch in crack.branches])


def _plain(points: Floats) -> Any:
    return tuple(map(tuple, points.round(2).tolist()))


SELECT = Tool("Select", "v", "near_me", "Click a crack to select it. Drag to move, scroll to zoom.")
ADD = Tool(
    "Add", "a", "gesture", "Click a few points from one end of a missed crack to the other.",
    lambda clicks: edits.Add(_plain(clicks.snapped)), clicks=2, open_ended=True,
)  # fmt: skip
TOOLS = (
    SELECT,
    Tool(
        "Reject", "x", "block", "Click what is no crack.",
        lambda clicks: rejection(clicks.cracks[0]), on_cracks=True,
    ),
    Tool(
        "Part", "p", "auto_fix_normal", "Click both ends of the part of a crack to reject.",
        _reject_part, clicks=2, on_cracks=True,
    ),
    ADD,
    Tool("Join", "j", "link", "Click two cracks that are one.", _join, clicks=2, on_cracks=True),
    Tool(
        "Split", "s", "content_cut", "Click where a crack is to be split.",
        lambda clicks: edits.Split(clicks.place), on_cracks=True,
    ),
    Tool(
        "Exclude", "e", "hide_image", "Click round a region that is not part of the surface.",
        lambda clicks: edits.Exclude(_plain(np.array(clicks.places))), clicks=3, open_ended=True,
    ),
    Tool(
        "Gauge", "g", "speed", "Click where you read the gauge.",
        _gauge, questions=["Reading in mm, such as 0.25 or <0.1"],
    ),
    Tool(
        "Note", "t", "chat_bubble_outline", "Click a crack or a place to write a note on it.",
        _note, questions=["Note for the report"],
    ),
    Tool(
        "Scale", "c", "straighten", "Click two points whose distance you know.",
        _scale, clicks=2, questions=["Distance in mm"],
    ),
    Tool(
        "Corners", "k", "crop_free", "Click a rectangle's corners in turn, from the top left.",
        _scale, clicks=4, questions=["Width in mm", "Height in mm"],
    ),
)  # fmt: skip
