"""What the page shows, as plain data. The browser sets all of its words as text."""

from collections.abc import Collection
from typing import Any

import numpy as np

from crackbench.inspection import Crack, Photo
from crackbench.inspection.changes import changes_of
from crackbench.inspection.corrections.added import added_trace
from crackbench.inspection.limits import Verdict
from crackbench.inspection.outputs import COLOURS, words
from crackbench.inspection.outputs.outlines import growth_lines
from crackbench.inspection.outputs.pictures import before_and_after, worst_first
from crackbench.inspection.outputs.report import image_address
from crackbench.inspection.page.descriptions import edit_row
from crackbench.inspection.page.photos import PhotoSummary, Shown, ViewedMap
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
    Verdict.GROWING: "#ff5fc8",
    Verdict.NO_LIMIT: "#38bdf8",
    Verdict.WITHIN: "#2ee59d",
}


def survey(session: Session) -> Data:
    """Return the list of photos, and what holds for all of them."""
    options, rows = session.run.plan.options, []
    for key, each in session.photos.items():
        marks = dict(colour=COLOURS[each.verdict], reviewed=each.reviewed, isMap=each.is_map)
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
    cracks = sorted(worst_first(photo), key=lambda c: not (c.has_grown and c.is_certain))
    viewed, growth = shown.viewed, growth_lines(photo)
    limit = f"limit {photo.limit.mm:g} mm" if photo.limit else "no limit"
    facts = words.place(photo), count(len(photo.cracks), "crack"), limit, words.scale_text(photo)
    own = [each["length"] for each in photo.totals["length_by_width"]]
    whole = np.sum(
        [each.lengths for each in photos if each.unit == unit and each.counted] or [own], axis=0
    )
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
        cracks=[_crack_row(crack, photo) | _drawn(crack, unit) for crack in cracks],
        change=_change(photo),
        growth=[
            (colour, line.round(1).tolist()) for colour, lines in growth.values() for line in lines
        ],
        outlines=viewed.group.layout.outlines.tolist() if isinstance(viewed, ViewedMap) else [],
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


def pair(shown: Shown, crack_id: str) -> Data:
    """Return the place where a crack has changed most, at both visits, and its history."""
    photo, viewed = shown.photo, shown.viewed
    for crack in (each for each in photo.cracks if each.id == crack_id):
        views = before_and_after(photo, viewed.file, crack, viewed.before).items()
        text = words.joined(words.growth(crack, photo.unit), words.rate(crack, photo.unit))
        images = {name: image_address(image) for name, image in views}
        return dict(images=images, text=text, history=words.history(crack))
    return {}


def _change(photo: Photo) -> str:
    changes = changes_of([photo])
    lengths = (words.length(changes[key], photo.unit) for key in ("new", "wider", "gone"))
    return "Since the previous survey: {} new, {} wider, {} gone".format(*lengths) * bool(
        photo.earlier
    )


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
