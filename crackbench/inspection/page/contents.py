"""What the page shows, as plain data. The browser sets all of its words as text."""

from collections.abc import Collection
from typing import Any

import numpy as np

from crackbench.inspection import Crack, Photo
from crackbench.inspection.corrections.added import added_trace
from crackbench.inspection.limits import Verdict
from crackbench.inspection.outputs import COLOURS, words
from crackbench.inspection.outputs.pictures import worst_first
from crackbench.inspection.page.descriptions import edit_row
from crackbench.inspection.page.photos import PhotoSummary, Shown
from crackbench.inspection.page.session import PROJECT, Session
from crackbench.inspection.page.tiles import TILE_PX
from crackbench.inspection.page.tools import Clicks
from crackbench.inspection.sizes import measured
from crackbench.io.files import count, printable

Data = dict[str, Any]

# The report's colours are for white paper. These show on concrete.
OUTLINES = {
    Verdict.OVER: "#ff3b3b",
    Verdict.TOO_CLOSE: "#ffb300",
    Verdict.NOT_ASSESSABLE: "#d08bff",
    Verdict.NO_LIMIT: "#38bdf8",
    Verdict.WITHIN: "#2ee59d",
}


def survey(session: Session) -> Data:
    """Return the list of photos, and what holds for all of them."""
    options, rows = session.run.plan.options, []
    for key, each in session.photos.items():
        marks = dict(colour=COLOURS[each.verdict], reviewed=each.reviewed)
        rows.append(dict(key=key, title=each.name, detail=each.detail, **marks))
    return dict(
        name=printable(session.root.resolve().name),
        photos=rows,
        notMeasured=session.not_measured,
        failure=printable(session.failure),
        project={name: printable(getattr(options, name) or "") for name in PROJECT},
    )


def failure(photo: PhotoSummary, error: Exception) -> Data:
    """Return why a photo cannot be shown."""
    return dict(name=photo.name, verdict="cannot be shown", remarks=[printable(str(error))])


def about(shown: Shown, photos: Collection[PhotoSummary]) -> Data:
    """Return a photo's verdict, notes, cracks, quantities and edits, and what is drawn on it."""
    photo, unit = shown.photo, shown.photo.unit
    limit = f"limit {photo.limit.mm:g} mm" if photo.limit else "no limit"
    facts = words.place(photo), count(len(photo.cracks), "crack"), limit, words.scale_text(photo)
    own = [each["length"] for each in photo.totals["length_by_width"]]
    whole = np.sum([each.lengths for each in photos if each.unit == unit], axis=0)
    lengths = ([words.length(one, unit) for one in (*each, sum(each))] for each in (own, whole))
    return dict(
        name=printable(photo.name),
        verdict=photo.verdict.value,
        colour=COLOURS[photo.verdict],
        facts=printable(words.joined(*facts)),
        remarks=list(map(printable, photo.notes)),
        reviewed=photo.reviewed,
        lengths=list(zip([*photo.width_classes.labels, "All"], *lengths, strict=True)),
        edits=[edit_row(shown, entry) for entry in reversed(shown.listed)],
        cracks=[_crack_row(crack, photo) | _drawn(crack, unit) for crack in worst_first(photo)],
        rejected=[_drawn(crack, unit) for crack in photo.rejected],
        excluded=photo.excluded,
        unassessed=[(box.left, box.top, box.right, box.bottom) for box in photo.unassessed],
        unit=unit,
        tiles=dict(width=photo.width_px, height=photo.height_px, side=TILE_PX),
        homography=shown.scale.matrix.tolist(),
    )


def preview(clicks: Clicks) -> Data:
    """Return the crack that some clicks would add, as it would be measured."""
    line, unit = added_trace(clicks.shown.viewed.file, clicks.line(), []), clicks.shown.photo.unit
    crack = measured([line], clicks.shown.scale).crack
    sizes = words.size(crack.judged_width, unit), words.size(crack.length, unit)
    return _drawn(crack, unit) | dict(label="{} wide, {} long".format(*sizes))


def _crack_row(crack: Crack, photo: Photo) -> Data:
    (width, gauged), unit = words.widths(crack, photo.unit), photo.unit
    sizes = [words.interval(crack, unit), f"{words.size(crack.length, unit)} long"]
    sizes *= not crack.only_gauged
    detail = words.joined(crack.verdict.value, gauged, *sizes, words.remarks(crack, unit))
    more = dict(colour=COLOURS[crack.verdict], action="Reject" * (not crack.only_gauged))
    return dict(key=crack.id, title=f"{crack.id} · {width}", detail=printable(detail), **more)


def _drawn(crack: Crack, unit: str) -> Data:
    """Return a crack's label, and for every second point: x, y, its width in px and in units."""
    tables = (np.column_stack([b.centreline, b.widths_px, b.widths]) for b in crack.branches)
    return dict(
        outline=OUTLINES.get(crack.verdict),
        label=f"{crack.id}{'?' * crack.doubtful} · {words.widths(crack, unit)[0]}",
        at=(crack.judged_at.x, crack.judged_at.y),
        lines=[np.vstack([each[:-1:2], each[-1]]).round(3).ravel().tolist() for each in tables],
    )
