"""What each edit did, in words, and where it was made."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from crackbench.inspection import Crack
from crackbench.inspection import corrections as edits
from crackbench.inspection.outputs import words
from crackbench.inspection.page.photos import Shown
from crackbench.io.files import printable


def edit_row(shown: Shown, entry: edits.Entry) -> dict[str, Any]:
    """Return an edit's row in the list, its places, and the ``mark`` that it has on the photo."""
    edit, photo, mark = entry.edit, shown.photo, ""
    places: Sequence[Sequence[float]] = []
    is_idle = any(edit is each for each in shown.idle)
    last = [each for each in shown.listed if type(each.edit) is type(edit)][-1]

    def length(line: Sequence[Sequence[float]]) -> float:
        return float(np.hypot(*np.diff(shown.scale.apply(np.array(line)), axis=0).T).sum())

    match edit:
        case edits.Reject(lines):
            places, size = [p for line in lines for p in line], sum(map(length, lines))
            middle = (along := edits.resampled(np.array(lines[0])))[len(along) // 2]
            crack = edits.nearest_crack(photo.rejected, *middle)
            beside = _ids(photo.cracks, [lines[0][0], lines[0][-1]])
            title = f"Rejected {crack.id if crack else 'a crack'}"
            detail = f"{words.size(crack.length if crack else size, photo.unit)} long"
            detail += f", next to {beside}" * bool(beside)
        case edits.Add(line):
            places = [point[:2] for point in line]
            title = f"Added {_ids(photo.cracks, [places[len(places) // 2]]) or 'a crack'}"
            detail = f"{words.size(length(places), photo.unit)} drawn"
        case edits.Join(places):
            title, mark = f"Joined into {_ids(photo.cracks, places) or 'one crack'}", "join"
            detail = f"across {words.size(length(places), photo.unit)}"
        case edits.Split(place):
            places, mark, detail = [place], "split", "at x {:.0f}, y {:.0f}".format(*place)
            title = f"Split {_ids(photo.cracks, places) or 'a crack'}"
        case edits.Exclude(places):
            title, detail = "Excluded a region", "from x {:.0f}, y {:.0f}".format(*places[0])
        case edits.Gauge(place) | edits.Note(place):
            places, crack = [place], edits.nearest_crack(photo.cracks + photo.rejected, *place)
            mark = detail = edit.text if isinstance(edit, edits.Note) else f"{edit.reading} mm"
            title = "Note" if isinstance(edit, edits.Note) else "Reading"
            title += f" on {crack.id if crack else 'the photo'}"
        case edits.SetScale(places, lengths_mm):
            mark = " × ".join(f"{each:g}" for each in lengths_mm) + " mm"
            title, is_idle = f"Set the scale by {mark}", entry is not last
            detail = "" if is_idle else f"{photo.mm_per_px:.3g} mm per px"
        case edits.Overlap(matched):
            title, detail = "Joined to another photo", f"at {len(matched)} places"
        case edits.Apart():
            title, detail = "Taken off its map", "it joins other photos only by Match"
        case edits.Paint():
            title, detail, is_idle = "Painted the mask", "", entry is not last
        case _:
            title, detail, is_idle = "Marked as reviewed", "", not photo.reviewed
    elsewhere = entry.pixels not in ("", photo.pixels) and f"in {entry.photo}"
    detail = words.joined(
        detail, entry.cell and "from the table", elsewhere, is_idle and "has no effect now"
    )
    texts = dict(title=title, detail=printable(detail), mark=printable(mark))
    return dict(key=entry.id, kind=type(edit).__name__, action="Undo", places=places, **texts)


def _ids(cracks: Iterable[Crack], places: Sequence[Sequence[float]]) -> str:
    """Return the ids of the cracks at some places."""
    near = (c.id for c in cracks if any(c.distance_to(*at) <= edits.REACH_PX for at in places))
    return " and ".join(near)
