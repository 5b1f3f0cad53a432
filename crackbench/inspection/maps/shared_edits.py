"""A correction holds for its place: in every photo that shows it, and from a map to a photo."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby

import numpy as np
from msgspec import structs

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.inspection import corrections as edits
from crackbench.inspection.calibration import Size
from crackbench.inspection.corrections import Edit, Entry, resampled, stored_lines, stored_points
from crackbench.inspection.maps.layout import Layout
from crackbench.inspection.maps.planes import margins, moved

Move = Callable[[Floats], Floats]


def borrowed_entries(layout: Layout, entries: Sequence[Sequence[Entry]]) -> list[list[Entry]]:
    """Return, for each photo, the other photos' entries that lie in it, in its own px."""
    borrowed: list[list[Entry]] = [[] for _ in entries]
    for source, own in enumerate(entries):
        for entry in edits.in_force(own):
            if isinstance(entry.edit, edits.SetScale) or not len(places := _places(entry.edit)):
                continue
            for target in layout.near(moved(layout.matrices[source], places)):
                move, size = partial(layout.carry, source, target), layout.members[target].size
                carried = carried_edit(entry.edit, move, size) if target != source else []
                borrowed[target] += [structs.replace(entry, edit=edit) for edit in carried]
    return borrowed


def on_map(layout: Layout, photo: int, edit: Edit) -> Edit:
    """Return a photo's edit in the map's px."""
    return _moved_edit(edit, partial(moved, layout.matrices[photo]))


def in_photos(layout: Layout, edit: Edit) -> list[tuple[int, Edit]]:
    """Return an edit that was made on the map, as edits of the photos that show its places."""
    places, parts = _places(edit), []
    if isinstance(edit, edits.Reject | edits.Add):
        for line in edit.lines if isinstance(edit, edits.Reject) else [edit.line]:
            owners = layout.owners((points := resampled(np.array(line)))[:, :2])
            for photo, part in _runs(points, owners):
                piece = _with_lines(edit, [part])
                parts.append((photo, _moved_edit(piece, partial(layout.to_photo, photo))))
        return [(photo, piece) for photo, piece in parts if photo >= 0]

    best = photo_at(layout, places, whole=not isinstance(edit, edits.Exclude))
    return [(best, _moved_edit(edit, partial(layout.to_photo, best)))]


def photo_at(layout: Layout, places: Floats, *, whole: bool = True) -> int:
    """Return the best photo of some places on the map. If ``whole``, it must show them all."""

    def room(photo: int) -> float:
        return float(margins(layout.to_photo(photo, places), layout.members[photo].size).min())

    best = int(layout.owners(places)[0])
    if best < 0 or room(best) < 0:
        best = max(layout.near(places), key=room, default=-1)
    if best < 0 or (whole and room(best) < 0):
        raise CrackbenchError("No one photo shows all of that. Click places that lie in one.")
    return best


def carried_edit(edit: Edit, move: Move, size: Size) -> list[Edit]:
    """Return what lies of an edit in another photo."""
    there = _moved_edit(edit, move)
    if isinstance(there, edits.Reject | edits.Add):
        lines = map(np.array, there.lines if isinstance(there, edits.Reject) else [there.line])
        runs = (_runs(p, margins(p[:, :2], size) > 0) for p in map(resampled, lines))
        parts = [part for own in runs for is_inside, part in own if is_inside]
        groups = [parts] if isinstance(there, edits.Reject) else [[part] for part in parts]
        return [_with_lines(there, group) for group in groups if group]
    is_inside = isinstance(there, edits.Exclude) or (margins(_places(there), size) > 0).all()
    return [there] if is_inside else []


def _runs(points: Floats, keys: np.ndarray) -> Iterator[tuple[int, Floats]]:
    """Yield each stretch of a line that has one key, with the next stretch's first point."""
    start = 0
    for key, run in groupby(keys.tolist()):
        stop = start + len(list(run))
        if stop - start > 1:
            yield key, points[start : stop + 1]
        start = stop


def _with_lines(edit: Edit, lines: Sequence[Floats]) -> Edit:
    is_added = isinstance(edit, edits.Add)
    return edits.Add(stored_points(lines[0])) if is_added else edits.Reject(stored_lines(lines))


def _places(edit: Edit) -> Floats:
    """Return the points of an edit that concerns a place of the surface."""
    found: list[Floats] = [np.zeros((0, 2))]

    def note(points: Floats) -> Floats:
        found.append(points)
        return points

    _moved_edit(edit, note)
    return np.vstack(found)


def _moved_edit(edit: Edit, move: Move) -> Edit:
    def there(points: object) -> Floats:
        return move(np.reshape(np.array(points, float), (-1, 2)))

    match edit:
        case edits.Reject(lines):
            return edits.Reject(tuple(stored_points(there(line)) for line in lines))
        case edits.Add(line):
            points = there((old := np.array(line))[:, :2])
            zoom = np.ptp(points, axis=0).sum() / max(1e-9, np.ptp(old[:, :2], axis=0).sum())
            widths = (zoom * old[:, 2]).clip(0.1, edits.MAX_WIDTH_PX)
            return edits.Add(stored_points(np.column_stack([points, widths])))
        case edits.Join(places):
            return edits.Join(stored_points(there(places)))
        case edits.SetScale(points, lengths_mm):
            return edits.SetScale(stored_points(there(points)), lengths_mm)
        case edits.Exclude(corners):
            return edits.Exclude(stored_points(there(corners)))
        case edits.Split(place) | edits.Gauge(place) | edits.Note(place):
            return structs.replace(edit, place=stored_points(there(place))[0])
    return edit
