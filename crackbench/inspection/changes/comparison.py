"""One photo against the earlier photos of its surface, along the cracks of both."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

from crackbench import arrays
from crackbench.arrays import Floats, Mask
from crackbench.inspection.calibration import frame
from crackbench.inspection.changes.growth import PointChange
from crackbench.inspection.changes.reading import Reading, read_strips, shown_and_absent, tone_ratio
from crackbench.inspection.changes.strips import Strips, cut_strips, laid
from crackbench.inspection.corrections import REACH_PX, Course, Edit, Reject
from crackbench.inspection.corrections.polylines import tangents
from crackbench.inspection.maps import Link, carried_edit, view_cost
from crackbench.inspection.maps.planes import inverse, margins, moved, shifting, zoom_at
from crackbench.inspection.records import Branch, Crack, Photo
from crackbench.inspection.tracing import Column, Trace, group_traces
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import Box

STRETCH_POINTS = 48
POOLED = 3  # stretches, over which a width is compared
MIN_NEW_POINTS = 15  # in a row
MIN_WIDENING_PX = 0.2
LIGHT_SHARE, UNLIKE_SHARE = 0.04, 0.45
"""Other light changes a crack's darkness by the first share, and by as much of the second as the
surface beside it looks different."""
WALL_SHARES = (3, 5), (0, 0.06)  # by width in px: a wider crack shows its walls from some sides
DEPTH_SHARE = 0.1  # by which the darkness of a px of crack is unknown
OPENING_ERROR_PX, OPENING_SHARE = 0.5, 0.1  # of two sides that have moved apart
COLUMNS = [Column.CHANGE, Column.EARLIER, Column.WIDENING, Column.WIDENING_ERROR]


@dataclass(frozen=True)
class EarlierPhoto:
    """A photo of the earlier survey that shows some of a later one's surface.

    Attributes:
        link: From the later photo to it.
        numbers: Each of its cracks' place in that survey's list of cracks, from 1.
    """

    record: Photo
    path: Path
    link: Link
    numbers: tuple[int, ...]


class Comparison:
    """Reads each line of a photo once, however often the photo is edited."""

    def __init__(
        self,
        file: PhotoFile,
        earlier: Sequence[EarlierPhoto],
        opened: Callable[[Path], PhotoFile],
        found: Sequence[Trace],
    ) -> None:
        self._file, self._earlier = file, earlier
        self._opened = cache(lambda index: opened(earlier[index].path))
        self._tree = cache(lambda index: _crack_points(earlier[index]))
        self._powers: dict[int, float] = {}
        self._rows = np.zeros((0, len(Column)))
        self.annotated(found)

    def annotated(self, traces: Sequence[Trace]) -> list[Trace]:
        """Return traces with their columns of change."""
        known = KDTree(self._rows[:, :2])
        unread = [each for each in traces if np.median(known.query(each.points)[0]) > 1]
        if lines := [line for crack in group_traces(unread) for line in crack]:
            self._rows = np.vstack([self._rows, *self._read(lines)])
            known = KDTree(self._rows[:, :2])
        tables = [trace.table.copy() for trace in traces]
        for table in tables if len(self._rows) else ():
            table[:, COLUMNS] = self._rows[known.query(table[:, :2])[1]][:, COLUMNS]
        return [Trace(table, trace.ends) for table, trace in zip(tables, traces, strict=True)]

    @cached_property
    def rejections(self) -> list[Edit]:
        """The earlier rejections in this photo's px, less those of lines that have widened."""
        wider = KDTree(self._rows[self._rows[:, Column.CHANGE] == PointChange.WIDER, :2])
        edits: list[Edit] = []
        for each in self._earlier:
            carry = each.link.reversed().carry
            for crack in each.record.rejected:
                points = carry(np.vstack([branch.centreline for branch in crack.branches]))
                if (wider.query(points)[0] <= REACH_PX).sum() < STRETCH_POINTS / 2:
                    edits += carried_edit(Reject(Course.of(crack).lines), carry, self._file.size)
        return edits

    @cached_property
    def gone(self) -> list[tuple[int, Floats]]:
        """The stretches of earlier cracks that it could show and does not, each with its crack."""
        gone, found = [], KDTree(self._rows[:, :2])
        for index, each in enumerate(self._earlier):
            certain = (
                pair
                for pair in zip(each.numbers, each.record.cracks, strict=True)
                if pair[1].is_certain
            )
            branches = [
                (n, b) for n, crack in certain if not crack.only_gauged for b in crack.branches
            ]
            cut = [self._cut_earlier(index, branch, found) for _, branch in branches]
            power = tone_ratio([strips for own in cut for _, strips in own])
            for (number, branch), own in zip(branches, cut, strict=True):
                lines, places = _unread(len(branch.widths)), np.zeros_like(branch.centreline)
                for part, strips in own:
                    lines[:, part], places[part] = read_strips(strips, power).lines, strips.places
                absent = shown_and_absent(lines)[1] & (found.query(places)[0] > REACH_PX)
                runs = (places[run][absent[run]] for run in _long_runs(absent))
                gone += [(number, run) for run in runs if len(run) > 1]
        return gone

    def _cut_earlier(self, index: int, branch: Branch, found: KDTree) -> list[tuple[slice, Strips]]:
        """Return the stretches of an earlier branch that lie here, with no crack found on them."""
        back, cut = self._earlier[index].link.reversed(), []
        here, normals = back.carry(branch.centreline), _normals(branch.centreline)
        lacking = found.query(here)[0] > REACH_PX + branch.widths_px.max()
        lacking &= (margins(here, self._file.size) > 0) & (_best(self._earlier, here) == index)
        for part in (part for part in _stretches(len(here)) if lacking[part].mean() > 0.5):
            at = branch.centreline[part], normals[part], float(np.median(branch.widths_px[part]))
            if strips := cut_strips(self._opened(index), self._file, back, *at):
                cut.append((part, strips))
        return cut

    def _read(self, lines: Sequence[Trace]) -> list[Floats]:
        cut = [self._cut(line) for line in lines]
        for index in {index for own in cut for _, index, _ in own} - self._powers.keys():
            self._powers[index] = tone_ratio([s for own in cut for _, i, s in own if i == index])
        return [self._judged(line, own) for line, own in zip(lines, cut, strict=True)]

    def _cut(self, line: Trace) -> list[tuple[slice, int, Strips]]:
        """Return a line's stretches that an earlier photo shows, each with that photo."""
        cut, normals, best = [], _normals(line.points), _best(self._earlier, line.points)
        for part in _stretches(len(best)):
            if (index := int(best[part][(part.stop - part.start) // 2])) >= 0:
                width = float(np.quantile(line.table[part, Column.WIDTH], 0.8))
                photos = self._file, self._opened(index), self._earlier[index].link
                if strips := cut_strips(*photos, line.points[part], normals[part], width):
                    cut.append((part, index, strips))
        return cut

    def _judged(self, line: Trace, cut: Sequence[tuple[slice, int, Strips]]) -> Floats:
        table, readings = line.table.copy(), []
        was_traced, lines = np.zeros(len(table), bool), _unread(len(table))
        for part, index, strips in cut:
            readings.append(reading := read_strips(strips, self._powers[index]))
            tree, numbers = self._tree(index)
            gaps, at = tree.query(strips.places)
            zoom = zoom_at(self._earlier[index].link.matrix, table[part][:1, :2])
            was_traced[part] = gaps <= REACH_PX + zoom * strips.width_px / 2
            table[part, Column.EARLIER], lines[:, part] = (
                numbers[at] * was_traced[part],
                reading.lines,
            )
        is_shown, is_absent = shown_and_absent(lines)
        was_there = was_traced | is_shown
        is_new = np.zeros(len(table), bool)
        for run in _long_runs(is_absent & ~was_there):
            is_new[run] = True
        old = [k for k, (part, *_) in enumerate(cut) if was_there[part].mean() > 0.5]
        for place, k in enumerate(old):
            first = int(np.clip(place - POOLED // 2, 0, max(0, len(old) - POOLED)))
            near = [j for j in old[first : first + POOLED] if abs(j - k) < POOLED]
            widths = [float(table[cut[j][0], Column.WIDTH].mean()) for j in near]
            change, error = _widening([readings[j] for j in near], float(np.mean(widths)))
            part, _, strips = cut[k]
            is_wider = change > max(error, MIN_WIDENING_PX * strips.pixel)
            # Sides that have moved apart tell the opening best, unless the view has moved them.
            opening = 0 if strips.opening is None else float(strips.opening.mean())
            own_error = OPENING_ERROR_PX * strips.pixel + OPENING_SHARE * opening
            if opening > 2 * own_error and change > min(error, opening / 2):
                change, error, is_wider = opening, own_error, True
            state = PointChange.WIDER if is_wider else PointChange.SAME
            table[part, Column.CHANGE] = state * ~is_new[part]
            table[part, Column.WIDENING], table[part, Column.WIDENING_ERROR] = change, error
        table[is_new, Column.CHANGE] = PointChange.NEW
        return table


def earlier_view(
    earlier: Sequence[EarlierPhoto],
    opened: Callable[[Path], PhotoFile],
    to_photo: Floats,
    box: Box,
) -> arrays.Photo | None:
    """Return a window as the best earlier photo shows it. A homography takes it to their photo."""
    size = box[0].stop - box[0].start, box[1].stop - box[1].start
    matrix = to_photo @ shifting(box[1].start, box[0].start)
    middle = moved(matrix, frame(size).mean(axis=0, keepdims=True))
    if (index := _best(earlier, middle)[0]) < 0:
        return None
    file, matrix = opened(earlier[index].path), earlier[index].link.near(middle[0]) @ matrix
    photo, valid = laid(file, matrix, size)
    return np.where(valid[..., None], photo, np.uint8(255))


def _best(earlier: Sequence[EarlierPhoto], points: Floats) -> np.ndarray:
    """Return the earlier photo that shows each point best, or -1."""
    costs = [np.full(len(points), np.inf)]
    for each in earlier:
        there, back = moved(each.link.matrix, points), inverse(each.link.matrix)
        costs.append(view_cost(back, there, each.record.size))
    return np.asarray(np.argmin(costs, axis=0) - 1)


def _widening(readings: Sequence[Reading], width_px: float) -> tuple[float, float]:
    """Return by how many px some stretches have widened, and half the interval of that."""
    now, before = np.mean([each.darkness for each in readings], axis=0).tolist()
    noise = np.linalg.norm([each.noise for each in readings]) / len(readings)
    unlike = 1 - max(0, float(np.mean([each.likeness for each in readings])))
    per_px = np.clip(now / width_px, 0.2, 1)  # a crack is not quite black
    share = LIGHT_SHARE + UNLIKE_SHARE * unlike + np.interp(width_px, *WALL_SHARES)
    share *= max(1, STRETCH_POINTS * 2 / sum(len(each.line) for each in readings))  # as at a fork
    error = 2 * math.hypot(noise, share * max(before, now / 2), DEPTH_SHARE * (now - before))
    return float((now - before) / per_px), float(error / per_px)


def _crack_points(photo: EarlierPhoto) -> tuple[KDTree, np.ndarray]:
    """Return the points of all that was traced in a photo, and their cracks' numbers or 0."""
    cracks: list[Crack] = [*photo.record.cracks, *photo.record.rejected]
    lines = [np.vstack([branch.centreline for branch in each.branches]) for each in cracks]
    numbers = [*photo.numbers, *[0] * len(photo.record.rejected)]
    of_points = np.repeat(np.array(numbers, int), [len(line) for line in lines])
    return KDTree(np.vstack([np.zeros((0, 2)), *lines])), np.append(of_points, 0)


def _unread(points: int) -> Floats:
    return np.repeat([[0], [0], [np.inf]], points, axis=1)


def _normals(points: Floats) -> Floats:
    return np.asarray(tangents(points, 8) @ [(0, 1), (-1, 0)])


def _stretches(points: int) -> list[slice]:
    edges = np.linspace(0, points, 1 + max(1, round(points / STRETCH_POINTS))).astype(int)
    return [slice(*pair) for pair in pairwise(edges.tolist())]


def _long_runs(flags: Mask) -> list[slice]:
    """Return the stretches in which most points are flagged."""
    most = uniform_filter1d(flags.astype(float), MIN_NEW_POINTS) > 0.5
    edges = np.flatnonzero(np.diff(most, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [slice(*run) for run in edges if run[1] - run[0] >= min(MIN_NEW_POINTS, len(flags))]
